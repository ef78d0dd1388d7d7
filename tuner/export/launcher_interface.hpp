#pragma once

#include <set>
#include <string>

#include "tuner/export/selection.hpp"

namespace tuner {

// The typed functions of a launcher. They call `launcher_detail::Launcher`.
// With `builds_values`, there is also a launch() that leaves out the values computed from the
// sizes.
std::string launcher_functions(const Template& kt, const Interface& interface, bool builds_values);

// Declarations of the CUDA structs, such as float4, that those functions name.
std::set<std::string> cuda_declarations(const Interface& interface);

}  // namespace tuner
