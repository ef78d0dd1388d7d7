#pragma once

// What the config header and the launcher have in common.

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/export/cpp_text.hpp"
#include "tuner/export/selection.hpp"
#include "tuner/support/embedded_file.hpp"

namespace tuner {

std::span<const EmbeddedFile> export_runtime();

struct HeaderParts {
  std::string_view format;
  std::vector<std::string_view> runtime;  // Files of launch/, each after those it includes.
  std::string prologue;                   // At global scope.
  std::string shared;                     // In the template's namespace.
  std::function<std::string(const Specialization&)> write_specialization;
  // A function of each specialization whose parameters' types tell the specializations apart, if
  // they do.
  std::string_view overloaded;
};

// Generated code calls the runtime's namespace `rt`.
std::string write_header(const Export& exported, std::span<const Specialization> specializations,
                         const HeaderParts& parts);

// The sizes as a function's first parameters.
struct SizeParameters {
  std::vector<std::string> declarations;
  std::string list;  // "{rows, cols}".
};
SizeParameters size_parameters(const Template& kt, Identifiers& names);

}  // namespace tuner
