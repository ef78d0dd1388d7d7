#pragma once

#include <string>

#include "tuner/export/selection.hpp"

namespace tuner {

// Each gives the whole text of an export, which depends on nothing but its argument.

std::string config_header(const Export& exported);

// The CPU's verdicts must have been through compile_defaults().
std::string launcher_header(const Export& exported);

// Whether `text` is one of those two, "config" or "launcher", as some version of tuner wrote it.
bool is_unedited_header(std::string_view text, std::string_view format);

std::string results_json(const Export& exported);

// One line for a shell. It warns where -D cannot do what the template's own lines did.
std::string defines_line(const Instance& instance, const DeviceInfo& device, const Warn& warn);

// The same, unquoted.
std::vector<std::string> compiler_flags(const Instance& instance, const DeviceInfo& device);

}  // namespace tuner
