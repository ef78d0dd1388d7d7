#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace tuner::cpu {

// A mistake in the program; what() is the log of its Binary.
class CompileFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The errors in what g++, clang++ or the linker printed, each at a line of the user's.
std::string tidy_log(std::string_view output);

// Whether a file that the compiler names is the emulation's or the system's.
bool is_internal_file(std::string_view file);

}  // namespace tuner::cpu
