#include "tuner/language/instance.hpp"

#include <fmt/core.h>

#include <deque>
#include <map>

#include "tuner/language/directives/options.hpp"
#include "tuner/language/expression/macro_value.hpp"
#include "tuner/language/expression/names.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/cpp_names.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

// The bodies of macros, by name.
using Definitions = std::map<std::string, std::string, std::less<>>;

Definitions definitions_of(const Macro& macro, const Literal& value) {
  Definitions definitions = {{macro.name, replacement(value)}};
  for (std::string& flag : flag_names(macro)) definitions.emplace(std::move(flag), "0");
  if (definitions.size() > 1 || has_flags({.values = {value}})) {
    definitions[flag_name(macro, value)] = "1";
  }
  return definitions;
}

std::string define_lines(const Macro& macro, const Literal& value) {
  std::string lines;
  for (const auto& [name, body] : definitions_of(macro, value)) {
    lines += line_mark(macro.position) + fmt::format("#define {} {}\n", name, body);
  }
  return lines;
}

const Macro& macro_of(const Template& kt, const Code::MacroLine& line) {
  return (line.fixed ? kt.fixed : kt.params).at(line.index);
}

const Literal& value_of(const Instance& instance, const Code::MacroLine& line) {
  return (line.fixed ? instance.problem.fixed : instance.configuration).at(line.index);
}

std::string common_definitions(const Instance& instance) {
  std::string lines;
  for (const std::string& flag : instance.options()) {
    if (defines_common_name(flag)) lines += directive_for_flag(flag);
  }
  return lines;
}

// Replaces names as the preprocessor would, since a value may mention another macro.
class Expander {
 public:
  explicit Expander(const Instance& instance) : instance_(instance) {}

  std::string expand(std::string_view snippet) {
    const std::vector<Token> tokens = tokenize(snippet);
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      if (const Let* let = let_at(tokens, index)) {
        const Scope scope{&instance_.problem, &instance_.configuration};
        add_all(replacement(integer_literal(let->value.evaluate(scope))));
      } else {
        add(tokens[index]);
      }
    }
    return canonical(result_);
  }

 private:
  [[nodiscard]] const Let* let_at(Tokens tokens, std::size_t index) const {
    const Template& kt = instance_.kt;
    const std::string_view name = tokens[index].text;
    const auto let = std::ranges::find(kt.lets, name, &Let::name);
    if (let == kt.lets.end() || !is_compile_time(let->value) || !is_free_name(tokens, index) ||
        token_at(tokens, index + 1).is("(")) {
      return nullptr;
    }
    const auto& kernels = kt.code.kernels;
    const bool is_kernel = index == 0 && std::ranges::count(kernels, name, &Code::Kernel::name) > 0;
    return is_kernel ? nullptr : &*let;
  }

  [[nodiscard]] std::optional<std::string> body_of(std::string_view name) const {
    for (const Code::MacroLine& line : instance_.kt.code.macros) {
      const Macro& macro = macro_of(instance_.kt, line);
      if (name == macro.name) return replacement(value_of(instance_, line));
      if (!name.starts_with(macro.name + "_IS_")) continue;
      const Definitions flags = definitions_of(macro, value_of(instance_, line));
      if (const auto found = flags.find(name); found != flags.end()) return found->second;
    }
    return std::nullopt;
  }

  void add(const Token& token) {
    const bool is_expandable =
        token.is_identifier() && std::ranges::count(active_, token.text) == 0;
    auto body = is_expandable ? body_of(token.text) : std::nullopt;
    if (!body) return result_.push_back(token);
    if (result_.size() > limits::expanded_tokens) {
      throw InputError(fmt::format("{} expands to more than the limit of {} tokens",
                                   quote(token.text), limits::expanded_tokens),
                       "simplify the values that mention other params");
    }
    active_.push_back(token.text);
    add_all(std::move(*body));
    active_.pop_back();
  }

  void add_all(std::string text) {
    for (const Token& token : tokenize(texts_.emplace_back(std::move(text)))) add(token);
  }

  const Instance& instance_;
  std::deque<std::string> texts_;  // What the tokens view.
  std::vector<std::string_view> active_;
  std::vector<Token> result_;
};

}  // namespace

std::string Instance::source() const {
  std::string text = common_definitions(*this) + kt.code.pieces.front();
  for (std::size_t index = 0; index < kt.code.macros.size(); ++index) {
    const Code::MacroLine& line = kt.code.macros[index];
    const Macro& macro = macro_of(kt, line);
    if (macro.reaches_code) text += define_lines(macro, value_of(*this, line));
    text += kt.code.pieces[index + 1];
  }
  return text;
}

std::string Instance::fixed_definitions() const {
  std::string text = oracle_needs_source() ? "" : common_definitions(*this);
  for (std::size_t index = 0; index < kt.fixed.size(); ++index) {
    text += define_lines(kt.fixed[index], problem.fixed.at(index));
  }
  return text;
}

std::vector<std::string> Instance::macro_names() const {
  std::vector<std::string> names;
  for (const Code::MacroLine& line : kt.code.macros) {
    const Macro& macro = macro_of(kt, line);
    if (!macro.reaches_code) continue;
    for (const auto& entry : definitions_of(macro, value_of(*this, line)))
      names.push_back(entry.first);
  }
  return names;
}

std::vector<std::string> Instance::options() const {
  const auto value_named = [&](std::string_view name) {
    const auto line = std::ranges::find_if(kt.code.macros, [&](const Code::MacroLine& each) {
      return macro_of(kt, each).name == name;
    });
    return value_of(*this, *line).text;
  };
  std::vector<std::string> flags;
  flags.reserve(kt.options.size());
  for (const Snippet& flag : kt.options) flags.push_back(fill_placeholders(flag.text, value_named));
  return flags;
}

std::string Instance::expand(std::string_view snippet) const {
  return Expander(*this).expand(snippet);
}

bool Instance::oracle_needs_source() const {
  for (std::size_t index = 0; index < kt.fixed.size(); ++index) {
    const Literal& value = problem.fixed.at(index);
    if (value.kind == Literal::Kind::name && !builtin_size(value.text) &&
        find_value(kt.fixed[index].values, value) == nullptr) {
      return true;
    }
  }
  return kt.oracle_needs_source;
}

std::string line_mark(const Position& position) {
  std::string name;
  for (const char character : position.file) {
    if (character == '"' || character == '\\') name += '\\';
    if (static_cast<unsigned char>(character) < ' ') {
      name += fmt::format("\\{:03o}", int{character});
    } else {
      name += character;
    }
  }
  return fmt::format("#line {} \"{}\"\n", position.line, name);
}

bool mentions(std::string_view snippet, std::string_view identifier) {
  return std::ranges::count(tokenize(snippet), identifier, &Token::text) > 0;
}

}  // namespace tuner
