#include "tuner/language/arrays/npy.hpp"

#include <doctest/doctest.h>

#include <random>

#include "tests/language/templates.hpp"

using namespace tuner;
using namespace tuner::testing;
using namespace std::string_literals;

namespace {

template <class Item>
std::string bytes(std::initializer_list<Item> items) {
  return {reinterpret_cast<const char*>(items.begin()), items.size() * sizeof(Item)};
}

std::string npy(const std::string& descr, const std::string& shape, const std::string& data,
                const std::string& fortran = "False", char version = 1) {
  const std::string header =
      "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }   \n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

// A `type` that is not built in is a struct of 8 bytes.
std::string read_as(const std::string& contents, std::string_view type, std::size_t length) {
  const FileData file{"x.npy", std::make_shared<std::string>(contents), {"t.kt", 3, 9}};
  const auto builtin = builtin_type(type);
  return read_npy(file, builtin, builtin ? builtin->size() : 8, length);
}

std::string refusal(const std::string& contents, std::string_view type, std::size_t length) {
  return error_of([&] { read_as(contents, type, length); });
}

}  // namespace

TEST_CASE("arrays of every version, byte order and layout come out in C order") {
  const std::string floats = bytes({1.F, 2.F, 3.F, 4.F, 5.F, 6.F});
  for (const char version : {1, 2, 3}) {
    CHECK(read_as(npy("'<f4'", "(2, 3)", floats, "False", version), "float", 6) == floats);
  }
  CHECK(read_as(npy("'<f4'", "(2, 3)", floats, "True"), "float", 6) ==
        bytes({1.F, 3.F, 5.F, 2.F, 4.F, 6.F}));
  CHECK(read_as(npy("'|u1'", "(2, 2, 2)", "aebfcgdh", "True"), "uint8_t", 8) == "acbdegfh");
  CHECK(read_as(npy("'>i2'", "(2L,)", "\x01\x02\xff\xfe"), "int", 2) == bytes({258, -2}));
  CHECK(read_as(npy("'>c8'", "()", "\x3f\x80\0\0\x40\0\0\0"s), "double2", 1) == bytes({1.0, 2.0}));
  CHECK(read_as(npy("'<f4'", "(2, 3)", floats), "float3", 2) == floats);
  CHECK(read_as(npy("'<f4'", "(0, 3)", "", "True"), "float", 0).empty());
}

TEST_CASE("numbers are converted, and structs are taken as they are") {
  CHECK(read_as(npy("'<f8'", "(1,)", bytes({0.1})), "float", 1) == bytes({0.1F}));
  CHECK(read_as(npy("'<f2'", "(1,)", "\0\x3c"s), "float", 1) == bytes({1.F}));
  CHECK(read_as(npy("'|b1'", "(2,)", "\0\1"s), "int", 2) == bytes({0, 1}));
  CHECK(read_as(npy("'|V2'", "(1,)", "ab"), "__nv_bfloat16", 1) == "ab");
  CHECK(read_as(npy("[('a', '<i2', (2,)), ('', '|V3'), ('b', [('c', '|u1')])]", "(1,)", "12345678"),
                "Pair", 1) == "12345678");
}

TEST_CASE("a file that cannot give the buffer is refused at its directive") {
  const std::string pair = npy("'<i4'", "(2,)", bytes({1, 300}));
  CHECK(refusal(pair, "int", 3)
            .starts_with("t.kt:3:9: error: 'x.npy' holds 2 numbers, but the buffer has 3"));
  CHECK(holds(refusal(pair, "uint8_t", 2), "300 at index 1"));
  CHECK(holds(refusal(pair, "Pair", 2), "2 items of 4 bytes"));
  CHECK(holds(refusal(npy("'<f8'", "(1,)", bytes({0.5})), "int", 1), "does not fit"));
  CHECK(holds(refusal(npy("'<f8'", "(1,)", bytes({1e6})), "__half", 1), "does not fit"));
  CHECK(holds(refusal(npy("'<c8'", "(1,)", "12345678"), "float", 2), "float2"));
  CHECK(holds(refusal(npy("'|O'", "(1,)", ""), "int", 1), "pickled"));
  CHECK(holds(refusal(npy("'<U3'", "(1,)", ""), "int", 1), "dtype '<U3'"));
  CHECK(holds(refusal(npy("'<f4'", "(4294967296, 4294967296)", ""), "int", 0), "damaged"));
  CHECK(holds(refusal("\x80\x04", "int", 1), "pickle"));
  CHECK(holds(refusal("PK\3\4", "int", 1), ".npz"));
  for (std::size_t length = 6; length < pair.size(); ++length) {
    CHECK(holds(refusal(pair.substr(0, length), "int", 2), "truncated"));
  }
}

TEST_CASE("a file damaged at random gives the whole buffer or an error") {
  const std::string whole = npy("'>f4'", "(2, 2)", std::string(16, '\1'), "True");
  std::mt19937 random(4);
  for (int round = 0; round < 2000; ++round) {
    std::string damaged = whole;
    damaged[random() % whole.size()] = whole[random() % whole.size()];
    std::size_t size = 0;
    const std::string error = error_of([&] { size = read_as(damaged, "double", 4).size(); });
    CHECK((size == 32 || error.starts_with("t.kt:3:9")));
  }
}
