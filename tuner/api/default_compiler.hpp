#pragma once

#include <filesystem>

#include "tuner/api/build.hpp"
#include "tuner/language/template.hpp"
#include "tuner/planning/device_info.hpp"

namespace tuner {

// Both compile in a worker, started from worker_program(program), and throw InputError or
// Unavailable.

Build compile_build(const Instance& instance, const DeviceInfo& device,
                    const std::filesystem::path& program);

// The sizes of Template::sized_types at the `fixed` values of `problem`.
std::vector<std::int64_t> compile_type_sizes(const Template& kt, const Problem& problem,
                                             const DeviceInfo& device,
                                             const std::filesystem::path& program);

}  // namespace tuner
