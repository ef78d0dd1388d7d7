#pragma once

#include <filesystem>

namespace tuner {

// `chosen` unless that is empty, else $TUNER_PROGRAM, else the program that was built or installed
// with this library. Throws Unavailable if it cannot be run.
std::filesystem::path worker_program(const std::filesystem::path& chosen);

}  // namespace tuner
