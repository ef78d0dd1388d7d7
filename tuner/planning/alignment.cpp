#include "tuner/planning/alignment.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <vector>

#include "tuner/support/text.hpp"

namespace tuner {
namespace {

constexpr std::int64_t as_verified = 256;
constexpr auto npos = std::string_view::npos;

// "ld", "global", "v2" and "f64" of the statement "@%p1 ld.global.v2.f64 {…}, [%rd1]".
std::vector<std::string_view> opcode_of(std::string_view statement) {
  const auto skip = [&](std::size_t count) {
    statement.remove_prefix(std::min(count, statement.size()));
  };
  for (skip(statement.find_first_not_of("{} \t"));; skip(statement.find_first_not_of("{} \t"))) {
    const std::string_view word = statement.substr(0, statement.find_first_of(" \t["));
    if (!word.starts_with('@') && !word.ends_with(':')) break;
    skip(word.size());
  }
  statement = statement.substr(0, statement.find_first_of(" \t["));
  std::vector<std::string_view> words;
  for (; !statement.empty(); skip(words.back().size() + 1))
    words.push_back(statement.substr(0, statement.find('.')));
  return words;
}

// What a word of an opcode multiplies the bits of an access by: 4 for "v4", 32 for "f16x2".
std::int64_t factor_of(std::string_view word) {
  const std::size_t digits = word.find_first_not_of("bfsuv");
  if (digits == 0 || digits == npos) return 1;
  std::int64_t factor = 1;
  std::from_chars(word.begin() + digits, word.end(), factor);
  return word.ends_with("x2") ? 2 * factor : factor;
}

bool is_other_memory(std::string_view word) {
  return word.starts_with("param") || word.starts_with("shared") || word == "local" ||
         word == "const";
}

// The compiler then believes in an alignment that no access shows.
bool assumes_alignment(const Template& kt) {
  return std::ranges::any_of(kt.code.identifiers, [](std::string_view name) {
    return name == "wmma" || name.ends_with("assume_aligned") || name == "aligned_size_t";
  });
}

// In bytes, of those that could be to global memory. Empty if the PTX reaches it in a way whose
// needs are not known.
std::optional<std::int64_t> widest_access(std::string_view ptx) {
  std::int64_t widest = 1;
  const std::string statements = replace_all(std::string(ptx), ";", "\n");
  for (const std::string_view statement : split_lines(statements)) {
    if (statement.find('[') == npos) continue;  // It has no address.
    const std::vector<std::string_view> words = opcode_of(statement);
    if (words.empty()) return std::nullopt;
    const std::string_view name = words.front();
    if (name.empty() || name.starts_with("//")) continue;  // A declaration or a comment.
    if (name != "ld" && name != "ldu" && name != "st" && name != "atom" && name != "red")
      return std::nullopt;
    if (std::ranges::any_of(words, is_other_memory)) continue;
    std::int64_t bits = 1;
    for (const std::string_view word : words) bits *= factor_of(word);
    widest = std::max(widest, bits / 8);
  }
  return widest;
}

}  // namespace

std::size_t alignment_for(const Template& kt, std::int64_t arch, std::string_view ptx) {
  const auto is_texture = [](const Value& value) {
    return value.descriptor && value.descriptor->is_texture;
  };
  if (std::ranges::any_of(kt.values, is_texture)) return launch::texture_alignment;
  if (assumes_alignment(kt)) return as_verified;
  // A kernel may cast any pointer to a vector, so allow for the widest access of the device.
  const std::int64_t of_device = arch >= 100 ? 32 : 16;
  return ptx.empty() ? of_device : widest_access(ptx).value_or(of_device);
}

}  // namespace tuner
