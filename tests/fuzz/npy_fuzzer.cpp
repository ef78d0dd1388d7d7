#include <cstdlib>

#include "tests/fuzz/fuzzer.hpp"
#include "tuner/language/arrays/npy.hpp"

using namespace tuner;

// The first two bytes choose the buffer's type and length; the rest is the file.
void fuzz(std::string_view input) {
  if (input.size() < 2) return;
  const auto choice = static_cast<unsigned char>(input[0]);
  const auto length = static_cast<unsigned char>(input[1]);
  std::optional<BuiltinType> type;
  if (choice % 16 <= static_cast<int>(Scalar::f64)) {
    type = BuiltinType{static_cast<Scalar>(choice % 16), choice / 16 % 4 + 1};
  }
  const std::size_t element_bytes = type ? type->size() : choice / 16 + 1;
  const FileData file{"x.npy", std::make_shared<std::string>(input.substr(2))};
  if (read_npy(file, type, element_bytes, length).size() != element_bytes * length) std::abort();
}
