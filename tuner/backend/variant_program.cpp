#include "tuner/backend/variant_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "tuner/backend/cuda/without_host_code.hpp"
#include "tuner/backend/device_code.hpp"
#include "tuner/backend/implied_includes.hpp"
#include "tuner/language/compile_log.hpp"
#include "tuner/language/directives/nvcc_flags.hpp"
#include "tuner/language/directives/options.hpp"
#include "tuner/language/source/host_code.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

std::string parameter_guess(const Instance& instance, const Argument& argument,
                            std::string_view integer, bool inputs_are_const) {
  if (const auto* of_buffer = std::get_if<Argument::OfBuffer>(&argument.source)) {
    const Buffer& buffer = instance.kt.buffers[of_buffer->index];
    const bool is_input = buffer.role == Buffer::Role::in || buffer.role == Buffer::Role::constant;
    return instance.expand(buffer.type.text) + (is_input && inputs_are_const ? " const*" : "*");
  }
  if (const auto* of_value = std::get_if<Argument::OfValue>(&argument.source)) {
    return instance.expand(instance.kt.values[of_value->index].type.text);
  }
  if (std::holds_alternative<Expression>(argument.source)) return std::string(integer);
  return "decltype(" + instance.expand(argument.text) + ")";
}

// Declares `name`, a function that returns the launch's kernel. A kernel that is overloaded, or
// whose template arguments are to be deduced, is matched against likely signatures in turn.
std::string kernel_getter(const Instance& instance, const Launch& launch, const std::string& name) {
  constexpr std::array integers = {"int",  "unsigned long", "unsigned",
                                   "long", "long long",     "unsigned long long"};
  constexpr int top_rank = 2 * integers.size();
  std::string code = fmt::format(
      "template <class... tuner_Types> __device__ auto {}_among(void (*tuner_f)(tuner_Types...), "
      "tuner_rank<{}>) -> decltype(tuner_f); ",
      name, top_rank);
  int rank = top_rank;
  for (const char* integer : integers) {
    for (const bool inputs_are_const : {true, false}) {
      std::vector<std::string> parameters;
      parameters.reserve(launch.arguments.size());
      for (const Argument& argument : launch.arguments) {
        parameters.push_back(parameter_guess(instance, argument, integer, inputs_are_const));
      }
      code += fmt::format(
          "__device__ auto {}_among(void (*tuner_f)({}), tuner_rank<{}>) -> decltype(tuner_f); ",
          name, join(parameters, ", "), --rank);
    }
  }
  const std::string kernel = placed({instance.expand(launch.kernel.text), launch.kernel.position});
  const std::string here = "\n" + line_mark(launch.kernel.position);
  return fmt::format(
      "{3}{0}{3}using {1}_type = decltype({1}_among({2}{3}, tuner_rank<{4}>{{}}));"
      "{3}__device__ constexpr {1}_type {1}() {{ return {2}; }}\n",
      code, name, kernel, here, top_rank);
}

// The types of buffers and values, then the operands of sizeof.
std::vector<Snippet> named_types(const Instance& instance) {
  std::vector<Snippet> types;
  types.reserve(instance.kt.buffers.size());
  for (const Buffer& buffer : instance.kt.buffers) types.push_back(buffer.type);
  for (const Value& value : instance.kt.values) types.push_back(value.type);
  types.insert(types.end(), instance.kt.sized_types.begin(), instance.kt.sized_types.end());
  for (Snippet& type : types) type.text = instance.expand(type.text);
  return types;
}

bool needs_no_runtime_api(const Template& kt) {
  const auto is_light = [](const std::string& include) {
    static const std::set<std::string_view> light = {
        "cuda_fp16.h", "cuda_bf16.h", "cuda_runtime.h", "math_constants.h", "cstdint", "stdint.h",
        "cmath",       "math.h",      "cfloat",         "float.h",          "climits", "limits.h",
        "cstdio",      "stdio.h",     "cassert",        "assert.h",         "cstddef", "stddef.h"};
    return light.contains(std::string_view(include).substr(1, include.size() - 2));
  };
  const auto is_runtime_name = [](std::string_view name) {
    return (name.starts_with("cuda") && !name.starts_with("cuda_")) || name.starts_with("CUDART") ||
           name.starts_with("tex") || name.starts_with("surf");
  };
  return std::ranges::all_of(kt.code.system_includes, is_light) &&
         std::ranges::none_of(kt.code.identifiers, is_runtime_name);
}

// PyTorch turns the operators and conversions of half types off, to make room for its own. Code
// with none of its own means the same with them, and the directives may need them.
bool only_forbids(const Template& kt, const std::string& flag) {
  const auto is_used = [&](const std::string& name) {
    return std::ranges::binary_search(kt.code.identifiers, name);
  };
  return (flag.starts_with("-D__CUDA_NO_HALF") || flag.starts_with("-D__CUDA_NO_BFLOAT16")) &&
         !is_used("operator") && !is_used(flag.substr(2, flag.find('=') - 2));
}

std::string scope_name(std::size_t index) { return fmt::format("tuner_v{}", index); }

// Only the first `extern "C"` kernel could have its name, so all are given C++ linkage.
std::string without_c_linkage(std::string text) {
  return replace_all(std::move(text), "extern \"C\"", "extern \"C++\"");
}

}  // namespace

std::string placed(const Snippet& snippet) {
  return "\n" + line_mark(snippet.position) + std::string(snippet.position.column - 1, ' ') +
         snippet.text;
}

Program empty_program(const Instance& instance, std::string_view arch, std::string_view more_code) {
  Program program{.source = implied_includes(instance, more_code),
                  .headers = instance.kt.code.headers,
                  .options = instance.options(),
                  .needs_no_runtime_api = needs_no_runtime_api(instance.kt)};
  std::erase_if(program.options, [&](const std::string& flag) {
    return defines_common_name(flag) || only_forbids(instance.kt, flag);
  });
  for (std::string& flag : program.options) {
    if (flag.ends_with("std=c++03")) flag = "-std=c++11";  // The code that we add needs it.
  }
  program.source += embedded_text(compile_device_code(), "probe.cuh");
  if (!arch.empty()) program.options.push_back(fmt::format("--gpu-architecture={}", arch));
  return program;
}

void request_interface(Program& program, const Instance& instance, std::span<const Launch> launches,
                       std::string_view scope, bool has_source) {
  // What the source leaves open shows here, and not in the code that follows.
  program.source += "\n" + line_mark({std::string(end_of_source)}) + "namespace tuner_end {}\n";
  std::size_t aliases = 0;
  const auto request_type = [&](const Snippet& type) {
    const std::string alias = fmt::format("tuner_type_{}", aliases++);
    program.source += fmt::format("\nusing {} ={};\n", alias, placed(type));
    program.types.push_back(fmt::format("tuner_describe<{}{}>", scope, alias));
  };
  for (const Launch& launch : launches) {
    const std::string name = fmt::format("tuner_kernel_{}", &launch - launches.data());
    program.source += kernel_getter(instance, launch, name);
    program.kernels.push_back(fmt::format("{}{}()", scope, name));
    program.types.push_back(fmt::format("tuner_parameters<{}{}_type>", scope, name));
  }
  for (const Snippet& type : named_types(instance)) {
    if (!builtin_type(type.text)) request_type(type);
  }
  for (const Buffer& buffer : instance.kt.buffers) {
    if (buffer.role != Buffer::Role::constant || !has_source) continue;
    request_type({"decltype(" + buffer.name + ")", buffer.position});
    program.variables.push_back(std::string(scope) + buffer.name);
  }
}

std::string usual_arch(const Template& kt) { return kt.archs.empty() ? "sm_90" : kt.archs.front(); }

void provide_for_host_code(Program& program, const Template& kt, std::string_view arch) {
  const bool wants_nvcc = std::erase_if(program.options, asks_for_nvcc) != 0;
  // What a file hides from NVRTC alone, the host's compiler would see.
  const bool knows_nvrtc = std::ranges::binary_search(kt.code.identifiers, "__CUDACC_RTC__");
  if (arch.empty() && (kt.code.host_code || knows_nvrtc)) {
    remove_host_code(program);
    // nvcc lets device code call their constexpr functions.
    for (const std::string header :
         {"<bitset>", "<iterator>", "<numeric>", "<optional>", "<string_view>", "<variant>"}) {
      if (std::ranges::count(kt.code.system_includes, header) != 0)
        program.source.insert(0, "#include " + header + "\n");
    }
  }
  const auto is_of_arch = [](std::string_view name) { return name.starts_with("__CUDA_ARCH_"); };
  if (arch.empty() && std::ranges::any_of(kt.code.identifiers, is_of_arch))
    program.options.push_back("--gpu-architecture=" + usual_arch(kt));
  // Any program that holds the source may go to nvcc, which must then find its host compiler.
  for (const Snippet& flag : kt.options) {
    if (use_of_flag(flag.text) == FlagUse::nvcc_only && placeholders(flag.text).empty() &&
        std::ranges::count(program.options, flag.text) == 0)
      program.options.push_back(flag.text);
  }
  if (!arch.empty() && wants_nvcc) program.options.emplace_back(nvcc_flag);
  program.holds_users_source = true;
  program.has_host_code = kt.code.host_code.has_value();
}

Program program_alone(const Instance& instance, std::string_view arch) {
  Program program = empty_program(instance, arch);
  program.source += instance.source();
  request_interface(program, instance, instance.kt.launches);
  provide_for_host_code(program, instance.kt, arch);
  return program;
}

bool has_heavy_includes(const Template& kt) {
  return std::ranges::any_of(kt.code.system_includes, [](std::string_view include) {
    include.remove_prefix(1);
    return include.starts_with("cub/") || include.starts_with("thrust/") ||
           include.starts_with("cuda/") || include.starts_with("cooperative_groups") ||
           include.starts_with("type_traits");
  });
}

Program shared_program(std::span<const Instance> instances, std::string_view arch) {
  const Template& kt = instances.front().kt;
  std::string values;  // Any instance's values may imply a header.
  for (const Instance& instance : instances) {
    for (const Literal& value : instance.configuration) values += " " + value.text;
  }
  Program program = empty_program(instances.front(), arch, values);
  std::string preamble;
  for (const std::string& include : kt.code.system_includes) {
    if (!kt.code.host_code || !is_host_header(include.substr(1, include.size() - 2)))
      preamble += "#include " + include + "\n";
  }
  if (has_heavy_includes(kt)) {
    preamble += "#pragma nv_hdrstop\n";
    program.preamble_bytes = preamble.size();
  }
  if (instances.size() == 1) {
    program.source += instances.front().source();
    request_interface(program, instances.front(), kt.launches);
    if (kt.code.host_code) remove_host_code(program);
  }
  program.source.insert(0, preamble);
  if (instances.size() == 1) return program;
  for (SourceFile& header : program.headers) header.text = without_c_linkage(header.text);
  for (const Instance& instance : instances) {
    const std::string scope = scope_name(&instance - instances.data());
    program.source += "namespace " + scope + " {\n" + without_c_linkage(instance.source());
    request_interface(program, instance, kt.launches, scope + "::");
    program.source += "\n}\n";
    for (const auto& names : {instance.macro_names(), kt.code.defined_macros}) {
      for (const std::string& name : names) program.source += "#undef " + name + "\n";
    }
  }
  return program;
}

std::vector<Interface> interfaces_in(const Binary& binary, std::span<const Instance> instances,
                                     std::span<const Launch> launches) {
  std::size_t kernel = 0;
  std::size_t type = 0;
  std::size_t variable = 0;
  std::vector<Interface> interfaces;
  for (const Instance& instance : instances) {
    const std::string scope = scope_name(interfaces.size()) + "::";
    const auto next_types = [&] {
      return parse_probed_types(replace_all(binary.types.at(type++), scope, ""));
    };
    const Template& kt = instance.kt;
    Interface& interface = interfaces.emplace_back();
    for (std::size_t count = 0; count < launches.size(); ++count) {
      interface.kernels.push_back({binary.kernels.at(kernel++), next_types()});
    }
    for (const Snippet& named : named_types(instance)) {
      auto& list = interface.buffers.size() < kt.buffers.size() ? interface.buffers
                   : interface.values.size() < kt.values.size() ? interface.values
                                                                : interface.sized_types;
      const auto builtin = builtin_type(named.text);
      list.push_back(builtin ? probed(*builtin, named.text) : next_types().at(0));
    }
    for (const Buffer& buffer : kt.buffers) {
      if (buffer.role != Buffer::Role::constant || binary.variables.empty()) continue;
      interface.symbols.push_back({binary.variables.at(variable++), next_types().at(0)});
    }
  }
  return interfaces;
}

}  // namespace tuner
