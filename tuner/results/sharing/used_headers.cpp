#include "tuner/results/sharing/used_headers.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <set>

#include "tuner/language/source/sources.hpp"
#include "tuner/language/syntax/cpp_names.hpp"

namespace tuner {
namespace {

// Empty where it depends on a param, the compiler or a system header.
using KnownNumber = std::optional<std::int64_t>;

KnownNumber plain_number(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const bool is_octal = text.size() > 1 && text.front() == '0';
  return error == std::errc() && end == text.end() && !is_octal ? KnownNumber(number)
                                                                : std::nullopt;
}

bool may_be_predefined(std::string_view name) {
  const auto starts = [&](auto... beginnings) { return (name.starts_with(beginnings) || ...); };
  const auto ends = [&](auto... endings) { return (name.ends_with(endings) || ...); };
  if (starts("_WIN", "_MSC_", "__APPLE__", "__HIP", "__MINGW")) return false;
  return is_library_name(name) || ends("_MAX", "_MIN", "_EPSILON", "_VERSION", "_H") ||
         starts("_", "NDEBUG", "CU", "CCCL", "THRUST_", "LIBCU", "NV", "M_", "FLT_", "DBL_", "INT",
                "UINT", "TUNER_", "linux", "unix");
}

// Tells what an #if comes to, where that is the same for every compile.
class Conditions {
 public:
  explicit Conditions(const Sources& sources) {
    for (const Definition& macro : sources.definitions) ++changes_[macro.name];
    for (const Definition& macro : sources.options.definitions) ++changes_[macro.name];
    for (const SourceLine& line : sources.lines) {
      if (line.keyword == "undef") changes_[std::string(token_at(line.operands, 0).text)] += 2;
      if (line.declares_macro()) params_.emplace_back(token_at(line.operands, 1).text);
    }
    for (const Snippet& flag : sources.options.flags) {
      if (flag.text.starts_with("-U")) changes_[flag.text.substr(2)] += 2;
    }
    for (const Snippet& flag : sources.options.flags) {
      if (!flag.text.starts_with("-D")) continue;
      const std::size_t equals = std::min(flag.text.find('='), flag.text.size());
      define(flag.text.substr(2, equals - 2),
             equals == flag.text.size() ? 1 : plain_number(flag.text.substr(equals + 1)));
    }
  }

  // For a #define that every compile has passed by now.
  void define(const std::string& name, KnownNumber value) {
    if (changes_[name] == 1 && !is_param(name)) settled_[name] = value;
  }

  [[nodiscard]] KnownNumber value_of(const SourceLine& line) const {
    constexpr std::size_t longest = 256;
    if (line.keyword == "else") return 1;
    const std::string_view name = token_at(line.operands, 0).text;
    if (line.keyword.ends_with("ndef")) return negated(is_defined(name));
    if (line.keyword.ends_with("def")) return is_defined(name);
    return line.operands.size() <= longest ? expression(line.operands) : std::nullopt;
  }

 private:
  static KnownNumber negated(KnownNumber value) {
    return value ? KnownNumber(*value == 0) : std::nullopt;
  }

  [[nodiscard]] bool is_param(std::string_view name) const {
    return std::ranges::any_of(params_, [&](const std::string& param) {
      return name == param || name.starts_with(param + "_IS_");
    });
  }

  [[nodiscard]] KnownNumber is_defined(std::string_view name) const {
    if (settled_.contains(name)) return 1;
    if (changes_.contains(name) || is_param(name) || may_be_predefined(name)) return std::nullopt;
    return 0;
  }

  [[nodiscard]] KnownNumber operand(Tokens tokens) const {
    if (tokens.empty()) return std::nullopt;
    const Token& first = tokens.front();
    if (first.is("!")) return negated(operand(tokens.subspan(1)));
    if (first.is("defined") && tokens.size() == 2) return is_defined(tokens[1].text);
    if (first.is("defined") && tokens.size() == 4 && tokens[1].is("("))
      return is_defined(tokens[2].text);
    if (first.is("(") && find_closing(tokens, 0) + 1 == tokens.size())
      return expression(tokens.subspan(1, tokens.size() - 2));
    if (tokens.size() != 1) return std::nullopt;
    if (first.is_any({"true", "false"})) return first.is("true");
    if (!first.is_identifier()) return plain_number(first.text);
    if (const auto found = settled_.find(first.text); found != settled_.end()) return found->second;
    return is_defined(first.text);
  }

  [[nodiscard]] KnownNumber comparison(Tokens tokens) const {
    for (const std::string_view sign : {"==", "!=", "<=", ">=", "<", ">"}) {
      const std::size_t at = find_outside_brackets(tokens, sign);
      if (at == tokens.size()) continue;
      const KnownNumber left = operand(tokens.first(at));
      const KnownNumber right = operand(tokens.subspan(at + 1));
      if (!left || !right) return std::nullopt;
      if (sign == "!=") return *left != *right;
      const char order = *left < *right ? '<' : *left > *right ? '>' : '=';
      return sign.find(order) != std::string_view::npos;
    }
    return operand(tokens);
  }

  [[nodiscard]] KnownNumber expression(Tokens tokens) const {
    if (find_outside_brackets(tokens, "?") != tokens.size()) return std::nullopt;
    for (const std::string_view sign : {"||", "&&"}) {
      const std::size_t at = find_outside_brackets(tokens, sign);
      if (at == tokens.size()) continue;
      const KnownNumber left = expression(tokens.first(at));
      const KnownNumber right = expression(tokens.subspan(at + 1));
      const bool deciding = sign == "||";
      const auto decides = [&](KnownNumber side) { return side && (*side != 0) == deciding; };
      if (decides(left) || decides(right)) return deciding;
      return left && right ? KnownNumber(!deciding) : std::nullopt;
    }
    return comparison(tokens);
  }

  std::map<std::string, int, std::less<>> changes_;
  std::map<std::string, KnownNumber, std::less<>> settled_;
  std::vector<std::string> params_;
};

// The #ifs that are open at a line of one file.
class Branches {
 public:
  // Returns whether the preprocessor could act on the line.
  bool pass(const SourceLine& line, const Conditions& conditions) {
    if (line.opens_condition()) open_.emplace_back();
    const bool tests = line.opens_condition() || line.continues_condition();
    const bool is_reached = std::none_of(open_.begin(), open_.end() - (tests ? 1 : 0),
                                         [](const Branch& each) { return each.is_skipped; });
    if (line.closes_condition()) open_.pop_back();
    if (!tests) return is_reached;
    const KnownNumber value = conditions.value_of(line);
    Branch& branch = open_.back();
    branch.is_skipped = branch.one_was_taken || value == 0;
    branch.one_was_taken = branch.one_was_taken || value.value_or(0) != 0;
    return is_reached;
  }

 private:
  struct Branch {
    bool is_skipped = false;
    bool one_was_taken = false;
  };
  std::vector<Branch> open_;
};

struct HeaderUses {
  std::vector<std::string> included;  // By their flat names, in quotes.
  std::vector<std::string> probed;
};

std::map<const LexedFile*, HeaderUses> uses_in(const Sources& sources) {
  Conditions conditions(sources);
  std::map<const LexedFile*, Branches> branches;
  std::map<const LexedFile*, HeaderUses> uses;
  for (const SourceLine& line : sources.lines) {
    if (!branches[line.file].pass(line, conditions) || line.keyword.empty()) continue;
    const Tokens operands = line.operands;
    if (line.keyword == "define" && !line.is_conditional && !line.is_guard && !operands.empty()) {
      conditions.define(std::string(operands[0].text),
                        operands.size() == 2 ? plain_number(operands[1].text) : std::nullopt);
    }
    const bool probes = line.opens_condition() || line.continues_condition();
    for (const Token& token : operands) {
      const auto rewrite = sources.rewrites.find(&token);
      if (rewrite == sources.rewrites.end()) continue;
      (probes ? uses[line.file].probed : uses[line.file].included).push_back(rewrite->second.text);
    }
  }
  return uses;
}

}  // namespace

std::vector<SourceFile> without_unused_headers(const std::vector<SourceFile>& files) {
  if (files.size() < 2) return files;
  const Sources sources = load_sources(files.front(), FileStore(files));
  std::map<std::string, const LexedFile*> by_flat_name;
  for (std::size_t index = 1; index < sources.files.size(); ++index)
    by_flat_name['"' + flat_name(index) + '"'] = &sources.files[index];
  std::map<const LexedFile*, HeaderUses> uses = uses_in(sources);

  std::set<std::string> read = {files.front().name};
  std::set<std::string> probed;
  std::vector pending = {&sources.files.front()};
  for (const LexedFile& file : sources.forced) pending.push_back(&file);
  while (!pending.empty()) {
    const HeaderUses& own = uses[pending.back()];
    pending.pop_back();
    for (const std::string& name : own.probed) probed.insert(by_flat_name.at(name)->name());
    for (const std::string& name : own.included) {
      const LexedFile* header = by_flat_name.at(name);
      if (read.insert(header->name()).second) pending.push_back(header);
    }
  }
  std::vector<SourceFile> used;
  for (const SourceFile& file : files) {
    if (read.contains(file.name)) {
      used.push_back(file);
    } else if (probed.contains(file.name)) {
      used.push_back({file.name, ""});
    }
  }
  return used;
}

}  // namespace tuner
