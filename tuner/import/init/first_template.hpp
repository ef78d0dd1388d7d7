#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tuner::init {

struct FirstTemplate {
  struct Guess {
    int line;
    std::string directive;
    std::string question;
  };

  std::string text;
  std::string kernel;
  std::vector<std::string> other_kernels;
  std::vector<Guess> to_confirm;
};

// A template round a kernel of the file at `source`, to be saved in `folder`. With no `kernel`, it
// is the first. Throws InputError.
FirstTemplate first_template(const std::filesystem::path& source, const std::string& kernel,
                             const std::filesystem::path& folder);

}  // namespace tuner::init
