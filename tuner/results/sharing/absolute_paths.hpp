#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace tuner {

// Whether a path could start there: at the start of a word, in quotes or brackets, or after -I.
bool may_start_path(std::string_view text, std::size_t at);

// `text` with each absolute path replaced. In code, only a quoted one cannot be a division.
enum class PathsIn { prose, code };
std::string replace_absolute_paths(
    std::string_view text, PathsIn kind,
    const std::function<std::string(const std::string&)>& replacement);

}  // namespace tuner
