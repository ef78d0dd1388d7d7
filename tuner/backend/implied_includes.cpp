#include "tuner/backend/implied_includes.hpp"

#include <algorithm>
#include <vector>

#include "tuner/support/text.hpp"

namespace tuner {
namespace {

struct Provider {
  std::string header;
  std::vector<std::string> names;
};

const std::vector<Provider>& providers() {
  static const std::vector<Provider> table = {
      {"<cuda_fp16.h>", {"__half", "__half2", "__float2half", "__half2float"}},
      {"<cuda_bf16.h>", {"__nv_bfloat16", "__nv_bfloat162", "nv_bfloat16", "__float2bfloat16"}},
      {"<cstdint>",
       {"int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t",
        "uintptr_t", "INT32_MAX", "INT32_MIN", "UINT32_MAX", "INT64_MAX", "INT64_MIN",
        "UINT64_MAX"}},
      {"<sys/types.h>", {"uint", "ushort", "ulong"}},
      {"<cstddef>", {"std"}},
      {"<cmath>",
       {"std", "INFINITY", "NAN", "HUGE_VAL", "HUGE_VALF", "M_PI", "M_E", "M_SQRT2", "M_LN2"}},
      {"<cfloat>", {"FLT_MAX", "FLT_MIN", "FLT_EPSILON", "DBL_MAX", "DBL_MIN", "DBL_EPSILON"}},
      {"<climits>", {"INT_MAX", "INT_MIN", "UINT_MAX", "LLONG_MAX", "LLONG_MIN", "ULLONG_MAX"}}};
  return table;
}

// Code written for NVRTC often makes up for a missing header itself, and would clash with it.
bool defines(const Template& kt, const std::string& name) {
  if (std::ranges::count(kt.code.defined_macros, name) != 0) return true;
  return std::ranges::any_of(kt.files, [&](const SourceFile& file) {
    const std::vector<std::string_view> lines = split_lines(file.text);
    return std::ranges::any_of(lines, [&](std::string_view line) {
      const auto has = [&](const std::string& part) {
        return line.find(part) != std::string::npos;
      };
      return (has("typedef") && has(" " + name + ";")) || has("using " + name + " =");
    });
  });
}

bool brings_half_types(std::string_view include) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"cublas", "cusparse", "torch/", "ATen/", "c10/"},
      [&](std::string_view start) { return include.substr(1).starts_with(start); });
}

}  // namespace

std::string implied_includes(const Instance& instance, std::string_view more_code) {
  const Template& kt = instance.kt;
  std::string directives(more_code);
  for (const Literal& value : instance.problem.fixed) directives += " " + value.text;
  for (const Literal& value : instance.configuration) directives += " " + value.text;
  for (const Buffer& buffer : kt.buffers) directives += " " + buffer.type.text;
  for (const Value& value : kt.values) directives += " " + value.type.text;

  const auto in_directives = [&](const std::string& name) {
    return directives.find(name) != std::string::npos && mentions(directives, name);
  };
  const auto used = [&](const std::string& name) {
    return std::ranges::binary_search(kt.code.identifiers, name) || in_directives(name);
  };
  std::string lines;
  for (const auto& [header, names] : providers()) {
    const auto own = [&](const std::string& name) { return used(name) && defines(kt, name); };
    if (std::ranges::any_of(names, used) && std::ranges::none_of(names, own)) {
      lines += "#include " + header + "\n";
    }
  }
  // `half` alone is too common a variable's name to go by in the source.
  // A host's header that is left out, such as cuBLAS's, may have brought it.
  const bool may_mean_type = kt.code.host_code && (used("half") || used("half2")) &&
                             std::ranges::any_of(kt.code.system_includes, brings_half_types);
  if (may_mean_type || in_directives("half") || in_directives("half2"))
    lines += "#include <cuda_fp16.h>\n";
  if (mentions(more_code, "std"))
    lines += "#include <algorithm>\n#include <cmath>\n#include <cstdint>\n";
  return lines;
}

}  // namespace tuner
