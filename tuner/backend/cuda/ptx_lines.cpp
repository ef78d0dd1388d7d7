#include "tuner/backend/cuda/ptx_lines.hpp"

#include <array>
#include <iomanip>
#include <map>
#include <optional>
#include <sstream>

#include "tuner/support/text.hpp"

namespace tuner {
namespace {

using PtxPlace = std::array<int, 3>;  // The file's number, the line and the column.

std::optional<PtxPlace> place_after(std::string_view line, std::string_view label) {
  const std::size_t at = line.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  std::istringstream numbers(std::string(line.substr(at + label.size())));
  PtxPlace place{};
  return numbers >> place[0] >> place[1] >> place[2] ? std::optional(place) : std::nullopt;
}

std::map<int, std::string> files_of_ptx(const std::vector<std::string_view>& lines,
                                        const std::filesystem::path& folder) {
  const std::string prefix = folder.string() + "/";
  std::map<int, std::string> files;
  for (const std::string_view line : lines) {
    std::istringstream words{std::string(trim(line).starts_with(".file") ? line : "")};
    std::string name;
    int number = 0;
    if (!(words >> name >> number >> std::quoted(name))) continue;
    files[number] = name.substr(name.starts_with(prefix) ? prefix.size() : 0);
  }
  return files;
}

}  // namespace

std::vector<Position> source_of_ptx_line(std::string_view ptx, std::size_t line,
                                         const std::filesystem::path& folder) {
  const std::vector<std::string_view> lines = split_lines(ptx);
  std::map<int, std::string> files = files_of_ptx(lines, folder);
  std::vector<Position> places;
  std::optional<PtxPlace> wanted;  // A caller's own .loc comes before that of its callee.
  // Not the line itself: an error at a .loc is that of the statement above it.
  for (std::size_t at = std::min(line - 1, lines.size()); at-- > 0;) {
    if (!trim(lines[at]).starts_with(".loc")) continue;
    const auto place = place_after(lines[at], ".loc");
    if (!place || (wanted && place != wanted)) continue;
    places.push_back({files[(*place)[0]], (*place)[1], std::max((*place)[2], 1)});
    wanted = place_after(lines[at], "inlined_at");
    if (!wanted) break;
  }
  return places;
}

}  // namespace tuner
