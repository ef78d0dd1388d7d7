#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tuner/import/template_text.hpp"
#include "tuner/language/parse.hpp"

namespace tuner::init {

// The remark on a line that cannot stay as it is.
inline constexpr std::string_view not_filled = "write its value, which the file does not show";

struct FirstTemplate {
  TemplateText written{"CONFIRM"};
  std::string kernel;
  std::vector<std::string> other_kernels;
  bool has_main = false;
};

// A template round a kernel of the file at `source`, to be saved in `folder`. With no `kernel`, it
// is the first. Throws InputError.
FirstTemplate first_template(const std::filesystem::path& source, const std::string& kernel,
                             const std::filesystem::path& folder, const SourceFlags& flags);

}  // namespace tuner::init
