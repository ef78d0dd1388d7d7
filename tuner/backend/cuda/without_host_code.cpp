#include "tuner/backend/cuda/without_host_code.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "tuner/language/source/host_code.hpp"
#include "tuner/language/source/source_line.hpp"
#include "tuner/language/source/top_level.hpp"
#include "tuner/language/syntax/cpp_names.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

using Words = std::set<std::string_view>;

// What a declaration could declare; errs towards too much.
Words names_declared_by(const TopLevel& declaration) {
  const Tokens tokens = declaration.tokens;
  const bool is_enum = find_outside_brackets(declaration.head, "enum") < declaration.head.size();
  const bool is_template = token_at(tokens, 0).is("template");
  // A library's own code may be all that names such a trait, so it stays with its arguments.
  const bool is_specialization =
      is_template && token_at(tokens, 2).is(">") && !declaration.is_function;
  Words names;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const Token& token = tokens[index];
    const Token& next = token_at(tokens, index + 1);
    const bool is_class = token_at(tokens, index - 1).is_any({"struct", "class", "union"});
    if (token.is_identifier() && !is_specifier(token.text) &&
        (is_class || next.is_any({"(", ")", "=", "[", ";", ",", "{", "}", ":"}) ||
         (next.is("<") && index != 0 && (declaration.is_function || is_template)))) {
      names.insert(token.text);
    }
    if (is_specialization && token.is("<") && !token_at(tokens, index - 1).is("hash")) {
      for (std::size_t at = index; at < find_closing(tokens, index); ++at) {
        if (tokens[at].is_identifier()) names.insert(tokens[at].text);
      }
    }
    if ((token.is("(") && next.is_any({"*", "&"})) || (is_enum && token.is("{"))) continue;
    if (token.opens() || token.is("<")) index = find_closing(tokens, index);
  }
  return names;
}

// The source or a header of a program.
struct Unit {
  explicit Unit(std::string& original) : target(original), file("source", original) {}

  void blank(Tokens tokens) {
    for (const Token& token : tokens) {
      std::replace_if(
          text.begin() + token.begin, text.begin() + token.end,
          [](char character) { return character != '\n'; }, ' ');
    }
  }

  std::string& target;
  LexedFile file;
  std::string text = file.text();
  std::vector<Token> code;
};

class HostCodeRemover {
 public:
  void add(std::string& text) {
    Unit& unit = units_.emplace_back(text);
    for (const SourceLine& line : split_lines(unit.file, false)) {
      const Tokens operands = line.operands;
      if (line.keyword.empty()) {
        unit.code.insert(unit.code.end(), line.tokens.begin(), line.tokens.end());
      } else if (line.keyword == "define" && !operands.empty()) {
        macros_.emplace(operands[0].text, operands.subspan(1));
      } else if (line.keyword == "include") {
        const std::string name = as_written(operands);
        // Device code uses the `uint` of that one.
        if (name.size() > 2 && name != "<sys/types.h>" &&
            is_host_header(name.substr(1, name.size() - 2))) {
          unit.blank(line.tokens);
        }
        for (const std::string_view library : {"thrust", "cub"}) {
          if (name.substr(std::min<std::size_t>(name.size(), 1))
                  .starts_with(std::string(library) + "/"))
            libraries_.push_back({&unit, line.tokens, library});
        }
      }
    }
  }

  bool remove() {
    std::vector<Candidate> candidates = sort_declarations();
    const auto keep_if_needed = [this](const Candidate& candidate) {
      const auto is_needed = [this](std::string_view name) { return needed_.contains(name); };
      if (std::ranges::none_of(candidate.names, is_needed)) return false;
      keep(*candidate.unit, candidate.declaration);
      return true;
    };
    while (std::erase_if(candidates, keep_if_needed) != 0) continue;
    for (const Candidate& candidate : candidates)
      candidate.unit->blank(candidate.declaration.tokens);
    for (const auto& [unit, include, name] : libraries_) {
      const auto is_its_macro = [&](std::string_view word) {
        return lowercase(word).starts_with(std::string(name) + "_");
      };
      if (!needed_.contains(name) && std::ranges::none_of(needed_, is_its_macro))
        unit->blank(include);
    }
    bool has_changed = false;
    for (Unit& unit : units_) {
      has_changed = has_changed || unit.text != unit.file.text();
      unit.target = std::move(unit.text);
    }
    return has_changed;
  }

 private:
  // A declaration that stays only if one that stays names it.
  struct Candidate {
    Unit* unit;
    TopLevel declaration;
    Words names;
  };

  // An #include of a library that serves the host as well as the device.
  struct Library {
    Unit* unit;
    Tokens include;
    std::string_view name;
  };

  std::vector<Candidate> sort_declarations() {
    std::vector<Candidate> candidates;
    for (Unit& unit : units_) {
      for (const TopLevel& each : split_top_level(unit.code)) {
        Words names = names_declared_by(each);
        const bool for_device = is_for_device(each);
        if (!for_device && is_for_host(each)) {
          unit.blank(each.tokens);
        } else if (for_device || acts_unnamed(each, names)) {
          keep(unit, each);
        } else {
          candidates.push_back({&unit, each, std::move(names)});
        }
      }
    }
    return candidates;
  }

  // Whether `test` holds for a token of `tokens`, or of a macro that they use. Fills in `seen`.
  template <class Test>
  bool expands_to(Tokens tokens, const Test& test, Words& seen) const {
    for (std::vector<Tokens> pending = {tokens}; !pending.empty();) {
      const Tokens next = pending.back();
      pending.pop_back();
      for (std::size_t index = 0; index < next.size(); ++index) {
        if (test(next, index)) return true;
        if (!next[index].is_identifier() || !seen.insert(next[index].text).second) continue;
        const auto [first, last] = macros_.equal_range(next[index].text);
        for (auto macro = first; macro != last; ++macro) pending.push_back(macro->second);
      }
    }
    return false;
  }

  // Ours are the names with which a program asks about the source.
  [[nodiscard]] bool is_for_device(const TopLevel& declaration) const {
    const auto is_mark = [](Tokens tokens, std::size_t index) {
      return tokens[index].text.starts_with("tuner_") ||
             tokens[index].is_any({"__global__", "__device__", "__constant__", "__shared__"});
    };
    Words seen;
    return declaration.scope.starts_with("tuner_") ||
           expands_to(declaration.is_function ? declaration.head : declaration.tokens, is_mark,
                      seen);
  }

  // Of a class, only the members may be.
  [[nodiscard]] bool is_for_host(const TopLevel& declaration) const {
    Words seen;
    return expands_to(declaration.is_function ? declaration.tokens : declaration.head, is_host_sign,
                      seen);
  }

  // An operator, an assertion, a `using namespace`, or what a macro declares.
  [[nodiscard]] bool acts_unnamed(const TopLevel& declaration, const Words& names) const {
    const Tokens head = declaration.head;
    const auto has = [&](std::string_view word) {
      return std::ranges::find(head, word, &Token::text) != head.end();
    };
    if (head.size() > 2 && head[0].is("using") && head[1].is("namespace")) {
      return !has("thrust") && !has("torch") && !has("at") && !(has("std") && head.size() > 4);
    }
    return (has("operator") && !has("ostream")) || has("static_assert") ||
           std::ranges::any_of(names, [this](auto name) { return macros_.contains(name); });
  }

  void keep(Unit& unit, const TopLevel& declaration) {
    expands_to(declaration.tokens, [](Tokens, std::size_t) { return false; }, needed_);
    if (declaration.is_function) return;
    for (const TopLevel& member : split_top_level(declaration.body)) {
      if (is_for_device(member) || !member.is_function || !is_for_host(member)) continue;
      const bool has_label = token_at(member.tokens, 1).is(":");  // `public:` stays.
      unit.blank(member.tokens.subspan(has_label ? 2 : 0));
    }
  }

  std::deque<Unit> units_;
  std::multimap<std::string_view, Tokens> macros_;
  std::vector<Library> libraries_;
  Words needed_;
};

}  // namespace

bool may_be_about_host_code(std::string_view log) {
  const std::string_view first = log.substr(0, log.find('\n'));
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{
          "JIT mode", "is undefined", "has no member", "must be a class or namespace",
          "dynamic initialization", "not declared", "not been declared", "undeclared",
          "not a member", "no member named", "does not name a", "unknown type",
          "cannot open source", "No such file", "file not found", "cannot run"},
      [&](std::string_view words) { return first.find(words) != std::string_view::npos; });
}

bool remove_host_code(Program& program) {
  HostCodeRemover remover;
  remover.add(program.source);
  for (SourceFile& header : program.headers) remover.add(header.text);
  const bool had_any = remover.remove();
  program.source.insert(0, "namespace std {}\n");  // For a `using` whose headers have gone.
  return had_any;
}

}  // namespace tuner
