#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tuner/language/template.hpp"
#include "tuner/planning/device_info.hpp"
#include "tuner/planning/target_arch.hpp"
#include "tuner/workers/compile/compile_pool.hpp"

namespace tuner {

struct CompileOptions {
  std::filesystem::path worker_program;  // A `tuner` executable.
  std::size_t jobs = 0;                  // 0 for one on each core.
  double timeout_s = 60;
};

// What the user should know of the template's host code, if it has any.
std::optional<std::string> host_code_notice(const Template& kt, const Backend& backend);

// --jobs, or what it defaults to when `sharers` processes have the same `cores`.
std::size_t compile_jobs(const CompileOptions& options, std::size_t cores, std::size_t sharers = 1);
CompilePool::Settings pool_settings(const CompileOptions& options, const Backend& backend);

// A Scope::size_of that compiles the template on first use, with each param at its `default` or its
// first value, and each `fixed` at its value in `problem`, or at its first.
std::function<std::int64_t(std::size_t)> compiled_sizes(const Template& kt,
                                                        std::optional<Problem> problem,
                                                        std::string arch, CompilePool& pool);

}  // namespace tuner
