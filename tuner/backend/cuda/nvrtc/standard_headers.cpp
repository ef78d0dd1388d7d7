#include "tuner/backend/cuda/nvrtc/standard_headers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "tuner/backend/cuda/nvrtc/toolkit.hpp"
#include "tuner/backend/device_code.hpp"

namespace tuner {
namespace {

// The very types that libcu++ declares under NVRTC, since CUB and <type_traits> bring those in too.
std::string integer_types() {
  struct Width {
    int bits;
    std::string_view type;
    std::string_view limit;
    std::string_view suffix;
  };
  constexpr std::array<Width, 4> widths = {{{8, "char", "CHAR", ""},
                                            {16, "short", "SHRT", ""},
                                            {32, "int", "INT", ""},
                                            {64, "long long", "LLONG", "LL"}}};
  std::string text = "#pragma once\n#include <climits>\n";
  const auto declare = [&](const std::string& stem, std::string_view type) {
    text += fmt::format(
        "typedef signed {1} {0}_t; typedef unsigned {1} u{0}_t;\n"
        "namespace std {{ using ::{0}_t; using ::u{0}_t; }}\n",
        stem, type);
  };
  for (const auto& [bits, type, limit, suffix] : widths) {
    declare(fmt::format("int{}", bits), type);
    declare(fmt::format("int_least{}", bits), type);
    declare(fmt::format("int_fast{}", bits), type);
    const std::string signed_limit = (bits == 8 ? "S" : "") + std::string(limit);
    text += fmt::format(
        "#define INT{0}_MIN {1}_MIN\n#define INT{0}_MAX {1}_MAX\n#define UINT{0}_MAX U{2}_MAX\n"
        "#define INT{0}_C(number) number{3}\n#define UINT{0}_C(number) number##U{4}\n",
        bits, signed_limit, limit, suffix.empty() ? "" : "##LL", suffix);
  }
  declare("intptr", "long long");
  declare("intmax", "long long");
  for (const char* stem : {"INTPTR", "INTMAX"}) {
    text += fmt::format(
        "#define {0}_MIN LLONG_MIN\n#define {0}_MAX LLONG_MAX\n#define U{0}_MAX ULLONG_MAX\n",
        stem);
  }
  return text +
         "#define SIZE_MAX ULONG_MAX\n#define PTRDIFF_MIN LONG_MIN\n#define PTRDIFF_MAX LONG_MAX\n";
}

// <cuda/std/algorithm> is not in every toolkit, and these are what kernels want of it.
constexpr std::string_view algorithm = R"(#pragma once
namespace std {
template <class _Tp>
constexpr const _Tp& min(const _Tp& __a, const _Tp& __b) { return __b < __a ? __b : __a; }
template <class _Tp>
constexpr const _Tp& max(const _Tp& __a, const _Tp& __b) { return __a < __b ? __b : __a; }
template <class _Tp>
constexpr const _Tp& clamp(const _Tp& __v, const _Tp& __lo, const _Tp& __hi) {
  return __v < __lo ? __lo : __hi < __v ? __hi : __v;
}
}
)";

// A name that <cmath> declares in std hides those that the using-directive brings in. These
// overloads are less specialized than libcu++'s, which win where both are found.
std::string complex_overloads() {
  std::string text = "#ifndef _TUNER_COMPLEX\n#define _TUNER_COMPLEX\nnamespace std {\n";
  for (const char* name : {"abs", "acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh",
                           "exp", "log", "log10", "pow", "sin", "sinh", "sqrt", "tan", "tanh"}) {
    text += fmt::format(
        "template <class _Zp, class... _Rest, class = typename _Zp::value_type>\n"
        "auto {0}(const _Zp& __z, const _Rest&... __r) {{ return ::cuda::std::{0}(__z, __r...); "
        "}}\n",
        name);
  }
  return text + "}\n#endif\n";
}

std::string from_libcudacxx(std::string_view name) {
  return fmt::format("#include <cuda/std/{}>\nnamespace std {{ using namespace ::cuda::std; }}\n",
                     name);
}

// The real <cub/cub.cuh> also has the device-wide algorithms, which are host code.
std::string cub_for_kernels() {
  // Up to CUDA 12.6, this one asks for Thrust's host code if any part of Thrust came before it.
  std::string text = "#include <cub/warp/warp_load.cuh>\n";
  for (const char* name : {"adjacent_difference", "discontinuity", "exchange", "histogram", "load",
                           "merge_sort", "radix_rank", "radix_sort", "reduce", "scan", "store"}) {
    text += fmt::format("#include <cub/block/block_{}.cuh>\n", name);
  }
  for (const char* name : {"exchange", "merge_sort", "reduce", "scan", "store"}) {
    text += fmt::format("#include <cub/warp/warp_{}.cuh>\n", name);
  }
  return text;
}

// Before CUDA 12.6, libcu++ asks for its own headers as "climits" and so on, and NVRTC answers with
// ours. So ours bring its in, once libcu++ is in use. Before 12.2 it asks before that can be told.
void stand_aside_for_libcudacxx(std::vector<SourceFile>& headers, int minor) {
  for (const char* name : {"climits", "cmath", "cstddef", "cstdint", "cstdlib"}) {
    std::ranges::find(headers, name, &SourceFile::name)
        ->text.insert(0, fmt::format("#if {1}\n"
                                     "#if __has_include(<cuda/std/{0}>)\n"
                                     "#include <cuda/std/{0}>\n"
                                     "#elif defined(_LIBCUDACXX_VERSION)\n"
                                     "#include <cuda/std/detail/libcxx/include/{0}>\n"
                                     "#endif\n#endif\n",
                                     name, minor < 2 ? "1" : "defined(_LIBCUDACXX_VERSION)"));
  }
}

// Before CUDA 12.6, CUB's block and warp algorithms include host code that they do not use.
void add_what_old_cub_includes(std::vector<SourceFile>& headers) {
  headers.push_back({"iostream", "namespace std { struct ostream; }\n"});
  headers.push_back({"iterator", from_libcudacxx("iterator")});
  headers.push_back({"../util_device.cuh", ""});
}

std::vector<SourceFile> make_headers(const Toolkit& toolkit) {
  std::vector<SourceFile> headers = {
      {"tuner_c_library.h", std::string(embedded_text(compile_device_code(), "c_library.cuh"))},
      {"stdint.h", integer_types()},
      {"cstdint", "#include <stdint.h>\n"},
      {"inttypes.h", "#include <stdint.h>\n"},
      {"sys/types.h",
       "typedef unsigned short ushort; typedef unsigned uint; typedef unsigned long ulong;\n"},
      {"algorithm", std::string(algorithm)},
      {"complex", from_libcudacxx("complex") + "#include <cmath>\n" + complex_overloads()},
      {"cub/cub.cuh", cub_for_kernels()},
      {"cinttypes", "#include <stdint.h>\n"}};
  // The language itself has what these give.
  for (const char* name :
       {"cstdbool", "initializer_list", "iso646.h", "new", "stdalign.h", "stdbool.h"})
    headers.push_back({name, ""});
  for (const std::string name :
       {"assert", "float", "limits", "math", "stddef", "stdio", "stdlib", "string"}) {
    headers.push_back({name + ".h", "#include <tuner_c_library.h>\n"});
    headers.push_back({"c" + name, "#include <tuner_c_library.h>\n"});
  }
  for (const char* name :
       {"array", "bit", "functional", "limits", "tuple", "type_traits", "utility"})
    headers.push_back({name, from_libcudacxx(name)});
  if (toolkit.major == 12 && toolkit.minor < 6) {
    stand_aside_for_libcudacxx(headers, toolkit.minor);
    add_what_old_cub_includes(headers);
  }
  return headers;
}

}  // namespace

const std::vector<SourceFile>& standard_headers() {
  static std::mutex mutex;
  static std::map<std::string, std::vector<SourceFile>> by_version;
  const Toolkit toolkit = find_toolkit();
  const std::scoped_lock lock(mutex);
  std::vector<SourceFile>& headers = by_version[toolkit.version];
  if (headers.empty()) headers = make_headers(toolkit);
  return headers;
}

}  // namespace tuner
