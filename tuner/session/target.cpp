#include "tuner/session/target.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "tuner/compile/installed_headers.hpp"
#include "tuner/compile/nvcc/nvcc.hpp"
#include "tuner/compile/variant_program.hpp"
#include "tuner/device/cpu/host_compiler.hpp"
#include "tuner/measure/oracle.hpp"
#include "tuner/support/cores.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// Machine code runs on later minor versions, unless it is for one architecture alone.
bool runs_on(const std::string& arch, std::int64_t device_arch) {
  const std::int64_t number = std::stoi(arch.substr(std::size("sm_") - 1));
  return number == device_arch ||
         (!arch.ends_with('a') && number / 10 == device_arch / 10 && number < device_arch);
}

}  // namespace

std::string arch_for(const Template& kt, const DeviceInfo& device) {
  if (device.is_cpu()) return {};
  if (kt.archs.empty()) return fmt::format("sm_{}", device.arch);
  std::string newest;
  for (const std::string& arch : kt.archs) {
    if (runs_on(arch, device.arch)) newest = std::max(newest, arch);
  }
  if (newest.empty()) {
    throw Unavailable(
        fmt::format("{} runs only on {}, not on sm_{}", kt.path, join(kt.archs, ", "), device.arch),
        "that is what its `arch` line says");
  }
  return newest;
}

std::string toolchain_of(const Template& kt, const DeviceInfo& device) {
  const std::string headers = installed_headers_note(kt, device.is_cpu());
  if (device.is_cpu()) return host_compiler_version() + headers;
  return fmt::format("driver {}, {}{}", device.driver, gpu_compiler_version(kt), headers);
}

CompilerKind compiler_for(std::string_view device) {
  return device == "cpu" ? CompilerKind::host : CompilerKind::nvrtc;
}

std::size_t compile_jobs(const CompileOptions& options, std::size_t cores, std::size_t sharers) {
  constexpr std::size_t most_by_default = 64;  // Each process holds its own copy of the compiler.
  if (options.jobs != 0) return options.jobs;
  return std::max<std::size_t>(std::min(cores, most_by_default) / sharers, 1);
}

CompilePool::Settings pool_settings(const CompileOptions& options, CompilerKind compiler) {
  return {options.worker_program, compiler, compile_jobs(options, allowed_cores().size()),
          options.timeout_s};
}

std::function<std::int64_t(std::size_t)> compiled_sizes(const Template& kt,
                                                        std::optional<Problem> problem,
                                                        std::string arch, CompilePool& pool) {
  if (!problem) {
    problem.emplace();
    for (const Macro& fixed : kt.fixed) problem->fixed.push_back(fixed.values.front());
  }
  const auto types = std::make_shared<std::vector<ProbedType>>();
  return [&kt, &pool, types, problem = std::move(*problem),
          arch = std::move(arch)](std::size_t index) {
    if (types->empty()) {
      Configuration nominal;
      for (const Macro& param : kt.params)
        nominal.push_back(param.values[param.default_index.value_or(0)]);
      const Instance instance{kt, problem, nominal};
      const Binary binary = pool.compile(program_alone(instance, arch)).binary;
      if (!binary.ok) throw compile_error(kt, binary.log);
      *types = interfaces_in(binary, {&instance, 1}, kt.launches).front().sized_types;
    }
    return types->at(index).bytes;
  };
}

}  // namespace tuner
