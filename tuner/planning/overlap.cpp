#include "tuner/planning/overlap.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tuner {

std::vector<launch::DisjointPair> disjoint_pairs(const Template& kt) {
  const std::size_t count = kt.buffers.size();
  const bool has_workspace =
      std::ranges::count(kt.buffers, Buffer::Role::scratch, &Buffer::role) != 0;
  std::vector<launch::DisjointPair> pairs;
  for (std::size_t other = 0; other < count; ++other) {
    const bool is_input = kt.buffers[other].role == Buffer::Role::in;
    if (!is_input && !kt.buffers[other].is_output()) continue;
    for (std::size_t one = 0; one < (is_input ? count : other); ++one) {
      if (!kt.buffers[one].is_output()) continue;
      const auto declares_it = [&](const InPlace& line) {
        return line.output == one && line.input == other;
      };
      pairs.push_back({one, other, std::ranges::any_of(kt.in_place, declares_it)});
    }
    if (has_workspace) pairs.push_back({count, other, false});
  }
  return pairs;
}

OverlapText overlap_text(const Template& kt, const launch::DisjointPair& pair) {
  const Buffer& other = kt.buffers.at(pair.other);
  if (pair.one == kt.buffers.size())
    return {fmt::format("the workspace overlaps '{}'", other.name), "give it memory of its own"};
  const Buffer& one = kt.buffers.at(pair.one);
  const std::string line = fmt::format("`#pragma tuner inplace {} = {}`", one.name, other.name);
  if (pair.in_place) {
    return {fmt::format("'{}' overlaps '{}' at another address", one.name, other.name),
            line + " allows only the same address for both"};
  }
  const bool could_be_declared = one.role == Buffer::Role::out && other.role == Buffer::Role::in;
  return {fmt::format("'{}' overlaps '{}', and the code was checked only on separate buffers",
                      one.name, other.name),
          could_be_declared
              ? "if it is right with one address for both, add " + line + " and tune again"
              : "give each its own memory, since an `inplace` line pairs only an `out` with an "
                "`in`"};
}

}  // namespace tuner
