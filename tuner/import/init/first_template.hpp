#pragma once

#include <filesystem>
#include <string>
#include <vector>
#include "tuner/import/template_text.hpp"

namespace tuner::init {

struct FirstTemplate {
  TemplateText written{"CONFIRM"};
  std::string kernel;
  std::vector<std::string> other_kernels;
  bool has_main = false;
};

// A template round a kernel of the file at `source`, to be saved in `folder`. With no `kernel`, it
// is the first. Throws InputError.
FirstTemplate first_template(const std::filesystem::path& source, const std::string& kernel,
                             const std::filesystem::path& folder);

}  // namespace tuner::init
