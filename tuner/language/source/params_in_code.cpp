#include <fmt/core.h>

#include <map>
#include <set>
#include <utility>

#include "tuner/language/directives/parts.hpp"
#include "tuner/language/expression/macro_value.hpp"
#include "tuner/language/source/code.hpp"
#include "tuner/language/source/header_names.hpp"

namespace tuner {
namespace {

using WordSet = std::set<std::string, std::less<>>;

WordSet words_of_source(const Code& code) {
  WordSet words(code.identifiers.begin(), code.identifiers.end());
  for (const Code::Declaration& declaration : code.declarations) {
    words.insert(declaration.uses.begin(), declaration.uses.end());
  }
  return words;
}

// Every word that a compiler gets to see, and the params that those name.
class Words {
 public:
  Words(const Sources& sources, const Names& names, WordSet in_source)
      : names_(names), words_(std::move(in_source)) {
    const Template& kt = names.kt();
    const auto pastes = [](const Definition& macro) {
      return std::ranges::count(macro.uses, "##") > 0;
    };
    pastes_ = std::ranges::any_of(sources.definitions, pastes) ||
              std::ranges::any_of(sources.options.definitions, pastes);
    if (pastes_) add_numbers(sources);
    for (const Snippet& flag : kt.options) {
      for (std::string& name : placeholders(flag.text)) words_.insert(std::move(name));
    }
    for (const Snippet* snippet : oracle_snippets(kt)) add(*snippet);
    for (const Snippet& type : kt.sized_types) add(type);
    for (const Launch& launch : kt.launches) add(launch.kernel);
  }

  [[nodiscard]] bool reach(const Macro& param) const {
    const std::string flag_prefix = param.name + "_IS_";
    const auto flag = words_.lower_bound(flag_prefix);
    if (words_.contains(param.name) || (flag != words_.end() && flag->starts_with(flag_prefix))) {
      return true;
    }
    const auto is_pasted = [&](const std::string& name) { return can_be_pasted(name); };
    return pastes_ && (is_pasted(param.name) || std::ranges::any_of(flag_names(param), is_pasted));
  }

 private:
  void add(const Snippet& snippet) {
    for (std::string& word : identifiers_in(tokenize(snippet.text))) {
      if (const Name* name = names_.find(word); name != nullptr && name->kind == Name::Kind::let) {
        const Expression& value = names_.kt().lets[name->index].value;
        for (const std::size_t param : value.uses().params) {
          if (is_compile_time(value)) words_.insert(names_.kt().params[param].name);
        }
      }
      words_.insert(std::move(word));
    }
  }

  // Such as the `2D` of TILE_ ## 2D.
  void add_numbers(const Sources& sources) {
    for (const SourceLine& line : sources.lines) {
      for (const Token& token : line.is_tuner() ? Tokens{} : line.tokens) {
        if (token.kind == Token::Kind::number) words_.emplace(token.text);
      }
    }
  }

  // Whether `name` is a row of known words and digits; any digit could come from a param.
  [[nodiscard]] bool can_be_pasted(std::string_view name) const {
    std::vector<bool> reached(name.size() + 1);
    reached[0] = true;
    for (std::size_t start = 0; start < name.size(); ++start) {
      if (!reached[start]) continue;
      if (name[start] >= '0' && name[start] <= '9') reached[start + 1] = true;
      for (std::size_t end = start + 1; end <= name.size(); ++end) {
        if (words_.contains(name.substr(start, end - start))) reached[end] = true;
      }
    }
    return reached.back();
  }

  const Names& names_;
  WordSet words_;
  bool pastes_ = false;
};

std::set<std::size_t> params_in_launches(const Template& kt) {
  std::set<std::size_t> params;
  const auto add = [&](const Expression& value) {
    params.insert(value.uses().params.begin(), value.uses().params.end());
  };
  for (const Buffer& buffer : kt.buffers) add(buffer.length);
  for (const Launch& launch : kt.launches) {
    for (const Expression* value : expressions_of(launch)) add(*value);
    for (const Argument& argument : launch.arguments) {
      const auto* macro = std::get_if<Argument::OfMacro>(&argument.source);
      if (macro != nullptr && !macro->fixed) params.insert(macro->index);
    }
  }
  return params;
}

// Whether the #if at `lines[0]` only gives the macro a default, or insists that it is defined.
bool guards(std::span<const SourceLine> lines, std::string_view macro) {
  int depth = 1;
  for (const SourceLine& line : lines.subspan(1)) {
    depth += int{line.opens_condition()} - int{line.closes_condition()};
    if (depth == 0) break;
    if (depth == 1 && line.keyword == "error") return true;
    if (line.keyword == "define" && token_at(line.operands, 0).is(macro)) return true;
  }
  return false;
}

// The identifiers of the source, by what is asked of them.
struct MacroUses {
  WordSet values;
  std::map<std::string_view, Position> existence;  // The first test of each, but for guards.

  MacroUses(const Sources& sources, const Names& names) {
    for (const Definition& option : sources.options.definitions)
      values.insert(option.uses.begin(), option.uses.end());
    for (std::size_t index = 0; index < sources.lines.size(); ++index) {
      if (!sources.lines[index].is_tuner()) add(std::span(sources.lines).subspan(index), names);
    }
  }

 private:
  void add(std::span<const SourceLine> lines, const Names& names) {
    const SourceLine& line = lines.front();
    if (line.keyword == "error" || line.keyword == "warning") return;
    const Tokens words = line.keyword.empty() ? line.tokens : line.operands;
    const bool names_macro = line.keyword == "define" || line.keyword == "undef";
    for (std::size_t at = names_macro ? 1 : 0; at < words.size(); ++at) {
      const Token& word = words[at];
      if (!word.is_identifier()) continue;
      if (!line.tests_existence(at)) {
        values.emplace(word.text);
      } else if (names.find(word.text) != nullptr && (names_macro || !guards(lines, word.text))) {
        existence.emplace(word.text, line.file->position(word));
      }
    }
  }
};

// A library's header may read a param that is declared above it.
bool has_library_below(const Sources& sources, const Macro& param) {
  bool is_below = false;
  return std::ranges::any_of(sources.lines, [&](const SourceLine& line) {
    is_below = is_below || (line.declares_macro() && line.operands[1].is(param.name));
    if (!is_below || line.system_header.empty()) return false;
    const std::string name = line.system_header.substr(1, line.system_header.size() - 2);
    return !is_standard_header(name) && !is_cudas(name);
  });
}

}  // namespace

void reject_params_without_values(const Sources& sources, const Names& names) {
  const Template& kt = names.kt();
  const auto asks = [](const SourceLine& line) { return line.keyword.starts_with("if"); };
  if (std::ranges::none_of(sources.lines, asks)) return;
  MacroUses uses(sources, names);
  const Words words(sources, names, std::move(uses.values));
  const std::set<std::size_t> launched = params_in_launches(kt);
  for (std::size_t index = 0; index < kt.params.size(); ++index) {
    const Macro& param = kt.params[index];
    const auto test = uses.existence.find(param.name);
    if (test == uses.existence.end() || param.values.size() < 2 || words.reach(param) ||
        launched.contains(index) || has_library_below(sources, param)) {
      continue;
    }
    throw InputError(
        test->second,
        fmt::format("the source only asks whether param '{}' is defined, so all its values give "
                    "the same code",
                    param.name),
        fmt::format("a param is defined even when it is 0 or false; test its value: `#if {}`",
                    all_integers(param) || !has_flags(param) ? param.name
                                                             : flag_name(param, param.values[0])));
  }
}

void find_params_in_code(const Sources& sources, const Names& names, Template& kt) {
  const Words words(sources, names, words_of_source(kt.code));
  for (Macro& param : kt.params) param.reaches_code = words.reach(param);

  const std::set<std::size_t> launched = params_in_launches(kt);
  // A param with no other use must be meant for a system header below it.
  std::vector<Macro*> unexplained;
  bool is_below_macro = false;
  for (const SourceLine& line : sources.lines) {
    if (line.declares_macro()) {
      const Name& name = *names.find(line.operands[1].text);
      if (names.macro(name).reaches_code) {
        is_below_macro = true;
      } else if (!launched.contains(name.index)) {
        unexplained.push_back(&kt.params[name.index]);
      }
    }
    if (line.system_header.empty()) continue;
    for (Macro* param : std::exchange(unexplained, {})) {
      param->reaches_code = is_below_macro = true;
      kt.code.declarations.push_back({{}, {param->name}});
    }
    if (is_below_macro && !kt.code.system_include_below_macro) {
      kt.code.system_include_below_macro = line.file->position(line.tokens.front());
    }
  }
}

std::vector<const Macro*> unread_params(const Template& kt) {
  const std::set<std::size_t> launched = params_in_launches(kt);
  std::vector<const Macro*> unread;
  for (std::size_t index = 0; index < kt.params.size(); ++index) {
    const Macro& param = kt.params[index];
    const auto is_left_to_a_header = [&](const Code::Declaration& each) {
      return each.names.empty() && each.uses == std::vector{param.name} &&
             !std::ranges::binary_search(kt.code.identifiers, param.name);
    };
    if (!launched.contains(index) &&
        (!param.reaches_code || std::ranges::any_of(kt.code.declarations, is_left_to_a_header)))
      unread.push_back(&param);
  }
  return unread;
}

}  // namespace tuner
