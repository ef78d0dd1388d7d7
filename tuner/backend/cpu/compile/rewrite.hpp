#pragma once

#include <string>
#include <string_view>

// The little of CUDA that macros cannot express. It is rewritten after preprocessing, so that
// only active code counts, however it is spelled.
namespace tuner::cpu {

// The rewriter leaves notes: constants that a function refers to, and that so show in the object
// file among what a kernel uses. These are parts of their symbols.
inline constexpr std::string_view launch_bound_note = "tuner_cpu_launch_bound";  // A long long.
inline constexpr std::string_view error_note = "tuner_cpu_error";  // A line of the log.

bool may_need_rewriting(std::string_view users_text);

// Turns __launch_bounds__ and inline PTX into notes. Throws CompileFailure at a name that the cpu
// device cannot run.
std::string rewrite(std::string_view preprocessed);

}  // namespace tuner::cpu
