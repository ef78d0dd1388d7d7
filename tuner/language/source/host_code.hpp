#pragma once

// Real .cu files hold more than kernels: main(), launches, and the host's headers.

#include <optional>
#include <string_view>

#include "tuner/language/syntax/token.hpp"
#include "tuner/language/template.hpp"

namespace tuner {

struct Sources;

// Defined only where the host functions of `baseline` and `reference` lines are compiled.
inline constexpr std::string_view host_macro = "TUNER_HOST";

// Among the options of a Program, it has nvcc compile that.
inline constexpr std::string_view nvcc_flag = "-x=cu";
// Whether a flag of an `options` line is `-x cu`.
bool asks_for_nvcc(std::string_view flag);
bool needs_nvcc(const Template& kt);

// For Code::host_code. What an #if keeps from NVRTC does not count.
std::optional<Snippet> find_host_code(const Sources& sources);

// Of a name without its brackets: whether only the host has a use for that header.
bool is_host_header(std::string_view name);

// Whether the token at `index` can only be part of host code.
bool is_host_sign(Tokens tokens, std::size_t index);

}  // namespace tuner
