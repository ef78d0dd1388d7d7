#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tuner {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string join(std::span<const std::string> parts, std::string_view separator);
// Leaves out the empty pieces.
std::vector<std::string_view> split(std::string_view text, char separator);
std::vector<std::string_view> split_lines(std::string_view text);
std::string_view trim(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
// Of ASCII letters only.
std::string lowercase(std::string_view text);

// "1 variant", "1,024 variants".
std::string count_of(std::int64_t count, std::string_view noun);
std::string with_commas(std::int64_t number);
// Three or four significant digits and a unit: "30.4 us", "1.25 s", "41.0 MB".
std::string duration_text(double microseconds);
std::string bytes_text(double bytes);

// The variable's value, or nothing.
std::string environment(const char* name);

}  // namespace tuner
