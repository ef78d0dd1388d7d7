#include <fmt/core.h>

#include <set>

#include "tuner/language/expression/macro_value.hpp"
#include "tuner/language/source/branches.hpp"
#include "tuner/language/source/code.hpp"
#include "tuner/language/syntax/cpp_names.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

[[noreturn]] void fail_redefined(const Position& where, const Name& name, std::string_view macro,
                                 std::string_view verb, std::string_view hint) {
  throw InputError(where, fmt::format("the source {} {} '{}'", verb, kind_name(name.kind), macro),
                   hint);
}

std::string guard_hint(std::string_view name) {
  return fmt::format(
      "remove it, or keep it as a default: below the directive, between "
      "`#ifndef {}` and `#endif`",
      name);
}

// Reads the source in the order that the preprocessor will.
class TrapFinder {
 public:
  TrapFinder(const Names& names, Template& kt) : names_(names), kt_(kt) {}

  void add_options(const CompilerOptions& options) {
    for (const Snippet& flag : options.flags) {
      if (!flag.text.starts_with("-D") && !flag.text.starts_with("-U")) continue;
      const std::string macro = flag.text.substr(2, flag.text.find_first_of("=(") - 2);
      if (const Name* name = macro_named(macro)) {
        throw InputError(flag.position,
                         fmt::format("an option redefines {} '{}'", kind_name(name->kind), macro),
                         "remove the option: the directive already makes it a macro");
      }
    }
    for (const Definition& definition : options.definitions) {
      branches_.define(definition.name);
      definitions_.emplace(definition.name, definition);
    }
  }

  void read(const SourceLine& line) {
    if (line.declares_macro()) declare(line.operands[1].text);
    if ((line.opens_condition() || line.continues_condition()) && branches_.could_evaluate(line)) {
      check_condition(line);
    }
    branches_.read(line);
    if (line.keyword.empty() && branches_.is_certain()) check_declarations(line);
    if (branches_.is_dead() || line.operands.empty()) return;
    if (line.keyword == "define" || line.keyword == "undef") define_or_undefine(line);
  }

 private:
  // Of a param, a `fixed` or one of their flags.
  [[nodiscard]] const Name* macro_named(std::string_view word) const {
    const Name* name = names_.find_macro_or_flag(word);
    if (name == nullptr || names_.macro(*name).name == word) return name;
    const std::vector<std::string> flags = flag_names(names_.macro(*name));
    return std::ranges::find(flags, word) == flags.end() ? nullptr : name;
  }

  [[nodiscard]] bool is_declared(const Name& name) const {
    return declared_.contains(names_.macro(name).name);
  }

  void declare(std::string_view macro) {
    const Name& name = *names_.find(macro);
    std::vector<std::string> words = flag_names(names_.macro(name));
    words.emplace_back(macro);
    for (const std::string& word : words) {
      if (const auto found = definitions_.find(word); found != definitions_.end()) {
        fail_redefined(found->second.position, name, word, "redefines", guard_hint(word));
      }
      branches_.define(word);
    }
    declared_.insert(macro);
  }

  void define_or_undefine(const SourceLine& line) {
    const Token& word = line.operands.front();
    const Position where = line.file->position(word);
    const bool defines = line.keyword == "define";
    if (const Name* name = macro_named(word.text); name != nullptr && is_declared(*name)) {
      fail_redefined(where, *name, word.text, defines ? "redefines" : "undefines",
                     defines ? guard_hint(word.text) : "remove it, or no variant would differ");
    }
    if (defines) {
      definitions_.emplace(word.text, read_definition(line.operands, where));
    } else {
      definitions_.erase(std::string(word.text));
    }
  }

  // `constexpr int P = 8;` and `template <typename P>` would have the value put in place of P.
  void check_declarations(const SourceLine& line) const {
    for (std::size_t index = 1; index < line.tokens.size(); ++index) {
      const Token& word = line.tokens[index];
      if (!word.is_identifier() || !declared_.contains(word.text)) continue;
      const Token& before = line.tokens[index - 1];
      const Name& name = *names_.find(word.text);
      const bool is_variable =
          (is_type_keyword(before.text) || before.is("size_t")) && all_integers(names_.macro(name));
      const bool is_type = before.is_any({"typename", "class"}) &&
                           token_at(line.tokens, index - 2).is_any({"<", ","});
      if ((is_variable || is_type) &&
          token_at(line.tokens, index + 1).is_any({"=", ",", ">", ";"})) {
        fail_redefined(line.file->position(word), name, word.text, "redefines",
                       "it is a macro here: rename one of the two, or move the directive below "
                       "this code");
      }
    }
  }

  void check_condition(const SourceLine& line) {
    const Tokens words = line.operands;
    std::set<std::string> expanded;
    for (std::size_t index = 0; index < words.size(); ++index) {
      if (!words[index].is_identifier()) continue;
      const Position where = line.file->position(words[index]);
      if (line.tests_existence(index)) {
        check_existence_test(std::string(words[index].text), where);
        continue;
      }
      for (const std::string& word : expand(words[index].text, expanded)) {
        check_value_test(word, where, expanded.contains("##"));
      }
    }
  }

  // The words that `start` could expand through, but for those already `seen`.
  std::vector<std::string> expand(std::string_view start, std::set<std::string>& seen) const {
    std::vector<std::string> words;
    if (seen.emplace(start).second) words.emplace_back(start);
    for (std::size_t next = 0; next < words.size(); ++next) {
      const auto [first, last] = definitions_.equal_range(words[next]);
      for (auto entry = first; entry != last; ++entry) {
        for (const std::string& use : entry->second.uses) {
          if (seen.insert(use).second) words.push_back(use);
        }
      }
    }
    return words;
  }

  void check_existence_test(const std::string& word, const Position& where) const {
    const Name* name = names_.find_macro_or_flag(word);
    if (name == nullptr || names_.macro(*name).name == word || !is_declared(*name)) return;
    if (definitions_.contains(word)) return;
    check_flag(word, names_.macro(*name), where);
    throw InputError(where, quote(word) + " is always defined, as 1 or 0",
                     "test its value: `#if " + word + "`");
  }

  void check_value_test(const std::string& word, const Position& where, bool pastes) {
    const Name* name = names_.find_macro_or_flag(word);
    if (name == nullptr || definitions_.contains(word)) return;
    Macro& macro = (name->kind == Name::Kind::fixed ? kt_.fixed : kt_.params)[name->index];
    if (!is_declared(*name)) {
      throw InputError(where,
                       fmt::format("#if uses '{}' above the line that declares it", macro.name),
                       fmt::format("it is a macro only from line {} on; move that directive up",
                                   macro.position.line));
    }
    if (word != macro.name) return check_flag(word, macro, where);
    for (const Literal& value : macro.values) {
      if (!is_number_to_preprocessor(value, pastes)) fail_not_integer(macro, value, where);
    }
    if (!macro.first_test) macro.first_test = where;
  }

  static void check_flag(const std::string& word, const Macro& macro, const Position& where) {
    const std::vector<std::string> flags = flag_names(macro);
    const auto count = std::ranges::count(flags, word);
    if (count == 1) return;
    if (count > 1) {
      throw InputError(where, quote(word) + " stands for more than one value of " + macro.name,
                       "give the types names of their own with `using`");
    }
    throw InputError(where, fmt::format("{} matches no value of '{}'", quote(word), macro.name),
                     flags.empty() ? "compare numbers directly: `#if " + macro.name + " == 1`"
                                   : suggest(word, flags, "the flags are " + listing(flags)));
  }

  [[nodiscard]] bool is_number_to_preprocessor(const Literal& value, bool pastes) const {
    if (value.kind != Literal::Kind::name) return is_integer(value);
    if (pastes && std::ranges::any_of(definitions_, [&](const auto& entry) {
          return entry.first.starts_with(value.text) || entry.first.ends_with(value.text);
        })) {
      return true;
    }
    std::set<std::string> seen;
    return std::ranges::all_of(expand(value.text, seen), [&](const std::string& word) {
      if (declared_.contains(word)) return all_integers(names_.macro(*names_.find(word)));
      const auto found = definitions_.find(word);
      return found != definitions_.end() ? !found->second.is_empty
                                         : word == "true" || word == "false";
    });
  }

  [[noreturn]] static void fail_not_integer(const Macro& macro, const Literal& value,
                                            const Position& where) {
    if (value.kind == Literal::Kind::real) {
      throw InputError(where,
                       fmt::format("#if cannot test '{}': its value {} is not an integer",
                                   macro.name, value.text),
                       "use `if constexpr`, or a plain `if`");
    }
    throw InputError(
        where,
        fmt::format("#if cannot compare '{}': it takes {}, like any identifier, for 0", macro.name,
                    quote(value.text)),
        fmt::format("use `#if {}`, which is defined for each value", flag_name(macro, value)));
  }

  const Names& names_;
  Template& kt_;
  Branches branches_;
  std::set<std::string_view> declared_;
  std::multimap<std::string, Definition> definitions_;  // Those that may be in force.
};

}  // namespace

void check_param_misuse(const Sources& sources, const Names& names, Template& kt) {
  TrapFinder finder(names, kt);
  finder.add_options(sources.options);
  for (const SourceLine& line : sources.lines) finder.read(line);
}

}  // namespace tuner
