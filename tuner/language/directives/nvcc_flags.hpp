#pragma once

// A project's nvcc flags also steer the host's compiler, the linker and the build itself.

#include <string_view>

namespace tuner {

enum class FlagUse {
  device,     // It may change device code. So may any flag that is not known.
  nvcc_only,  // Other compilers do without it.
  none,
};

// Of a flag with its dashes, and with or without an `=VALUE`.
FlagUse use_of_flag(std::string_view flag);

// Whether the flag's value is itself flags, for another tool.
bool passes_flags_on(std::string_view flag);

bool names_targets(std::string_view flag);

// Whether it has nvcc hand the flags that it does not know to the host's compiler, as CMake does.
bool forwards_unknown_flags(std::string_view flag);
// Whether it is then one of those.
bool is_for_host_compiler(std::string_view flag);

}  // namespace tuner
