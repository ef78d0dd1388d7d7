#pragma once

#include <optional>
#include <string>
#include <string_view>

// The parts of CUDA that the cpu device cannot run. Each function gives the text of an error.
namespace tuner::cpu {

inline constexpr std::string_view refusal_opening = "the cpu device cannot run";

std::string refusal(std::string_view feature, std::string_view spelling);
std::optional<std::string> refusal_of_header(std::string_view header);
std::optional<std::string> refusal_of_name(std::string_view identifier);

// Whether refusal_of_name() might refuse a word of `text`.
bool mentions_refused_name(std::string_view text);

}  // namespace tuner::cpu
