#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "search/space.hpp"
#include "tuner/support/source_file.hpp"

// T1 is the JSON in which Kernel Tuner and KTT take a tuning problem.
namespace tuner::t1 {

struct Import {
  std::string text;                    // Of the template.
  std::vector<SourceFile> data_files;  // To be put beside it.
  std::filesystem::path kernel_file;
  search::Count space;
  std::vector<std::string> run_options;  // For what the file says of the search.
  std::vector<std::string> left_out;     // What was not carried over, and why.
};

// `output` is where the template will be. Throws InputError, as when the space would differ.
Import import_problem(const std::filesystem::path& input, const std::filesystem::path& output);

}  // namespace tuner::t1
