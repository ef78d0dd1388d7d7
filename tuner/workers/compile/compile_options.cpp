#include "tuner/workers/compile/compile_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "tuner/backend/variant_program.hpp"
#include "tuner/language/compile_log.hpp"
#include "tuner/language/source/host_code.hpp"
#include "tuner/support/cores.hpp"
#include "tuner/workers/device/oracle.hpp"

namespace tuner {

std::optional<std::string> host_code_notice(const Template& kt, const Backend& backend) {
  if (!kt.code.host_code || (needs_nvcc(kt) && &backend == &cuda_backend())) return std::nullopt;
  const auto& [what, where] = *kt.code.host_code;
  return fmt::format("{}:{} has host code ({}), {}", where.file, where.line, what,
                     backend.host_code_treatment());
}

std::size_t compile_jobs(const CompileOptions& options, std::size_t cores, std::size_t sharers) {
  constexpr std::size_t most_by_default = 64;  // Each process holds its own copy of the compiler.
  if (options.jobs != 0) return options.jobs;
  return std::max<std::size_t>(std::min(cores, most_by_default) / sharers, 1);
}

CompilePool::Settings pool_settings(const CompileOptions& options, const Backend& backend) {
  return {options.worker_program, &backend, compile_jobs(options, allowed_cores().size()),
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
      if (!binary.ok) throw compile_error(kt, final_log(instance, binary.log));
      *types = interfaces_in(binary, {&instance, 1}, kt.launches).front().sized_types;
    }
    return types->at(index).bytes;
  };
}

}  // namespace tuner
