#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "tuner/backend/compiler.hpp"

namespace tuner {

// A Program as nvcc takes it. nvcc hands its arguments on through a shell, so of the user's text
// only plain flags are among them; all else is in the files.
struct NvccInput {
  static constexpr const char* main_file = "program.cu";
  // Variables with this and a number for a name point at the kernels, the variables and a stand-in
  // for each type, in that order, so that the PTX shows their symbols.
  static constexpr std::string_view pointer_prefix = "tuner_nvcc_pointer_";

  std::vector<SourceFile> files;
  std::vector<std::string> flags;
};

// What it says is a compiler's log.
class NvccRefusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws NvccRefusal.
NvccInput nvcc_input(const Program& program);

}  // namespace tuner
