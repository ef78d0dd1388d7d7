#pragma once

#include <string>

#include "tuner/export/shipment.hpp"

namespace tuner {

// Each gives the whole text of an export, which depends on nothing but the shipment.

std::string config_header(const Shipment& shipment);

// A shipment of the CPU's verdicts must have been through compile_defaults().
std::string launcher_header(const Shipment& shipment);

// Whether `text` is one of those two, "config" or "launcher", as some version of tuner wrote it.
bool is_unedited_header(std::string_view text, std::string_view format);

std::string results_json(const Shipment& shipment);

// One line for a shell. It warns where -D cannot do what the template's own lines did.
std::string defines_line(const Instance& instance, const DeviceInfo& device, const Warn& warn);

// The same, unquoted.
std::vector<std::string> compiler_flags(const Instance& instance, const DeviceInfo& device);

}  // namespace tuner
