// The macros and template parameters that become params and `fixed` values.

#include <fmt/format.h>

#include <cctype>

#include "tuner/import/init/first_template.hpp"
#include "tuner/import/init/template_draft.hpp"
#include "tuner/support/text.hpp"

namespace tuner::init {

bool looks_tunable(std::string_view name) {
  return name_has(name, {"block", "tile", "unroll", "thread", "vec", "items", "_per_", "chunk",
                         "coars", "warps", "stages", "use_"}) ||
         name_is(name, {"bm", "bn", "bk", "bx", "by", "bs", "tm", "tn", "ts", "tpb", "wpt", "ept"});
}

bool is_side_of_block(std::string_view code, std::string_view name) {
  return contains(code, "blockIdx.y") && !contains(code, "threadIdx.y") &&
         contains(code, fmt::format("threadIdx.x/{}", name)) &&
         contains(code, fmt::format("threadIdx.x%{}", name));
}

namespace {

std::string values_round(std::string_view name, std::int64_t value) {
  if (value == 0 || name_has(name, {"use_"})) return "0, 1";
  if (value == 1) return "1, 2, 4";
  if (value % 2 != 0) return fmt::format("1, {}", value);
  return fmt::format("{}, {}, {}", value / 2, value, value * 2);
}

// For a tunable that nothing gives a value.
std::int64_t usual_value(const TemplateDraft& draft, std::string_view name) {
  if (name_has(name, {"_per_", "unroll", "vec", "items", "use_", "coars"}) ||
      name.starts_with("tile_size_") || !name_has(name, {"block", "thread", "tile"})) {
    return 1;
  }
  const std::string code = canonical(draft.kernel.body);
  const auto uses = [&](const char* text) { return code.find(text) != std::string::npos; };
  return uses("threadIdx.z") ? 8 : uses("threadIdx.y") || is_side_of_block(code, name) ? 16 : 256;
}

// The kernel, and the device functions and macros that it names, and so on.
std::vector<Tokens> code_of_kernel(const TemplateDraft& draft) {
  std::vector<Tokens> parts = {draft.kernel.tokens};
  std::multimap<std::string_view, Tokens> named;
  for (const NamedConstant& constant : draft.file.constants)
    named.emplace(constant.name, constant.value);
  for (const TopLevel& each : draft.file.declarations) {
    if (!each.is_function || !has_token(each.head, "__device__")) continue;
    named.emplace(token_at(each.head, find_outside_brackets(each.head, "(") - 1).text, each.tokens);
  }
  for (std::size_t next = 0; next < parts.size(); ++next) {
    for (const Token& token : Tokens(parts[next])) {
      const auto [first, last] = named.equal_range(token.text);
      for (auto entry = first; entry != last; ++entry) parts.push_back(entry->second);
      named.erase(first, last);
    }
  }
  return parts;
}

void add_param(TemplateDraft& draft, const std::string& name, std::int64_t value,
               bool is_in_source) {
  draft.taken.insert(name);
  draft.params.push_back({name, std::to_string(value), values_round(name, value),
                          "the values to try, none of which may change the result", is_in_source});
}

void add_stated_params(TemplateDraft& draft) {
  for (const auto& [name, values, is_tuned] : draft.pragmas.params) {
    if (const Polynomial value = draft.stated(values.front());
        !is_tuned && draft.depends_on_param(value)) {
      draft.constants[name] = value;
      continue;
    }
    std::vector<std::string> texts;
    texts.reserve(values.size());
    for (const Tokens value : values) texts.push_back(draft.stated_text(value));
    const bool is_in_source =
        std::ranges::count(draft.kernel.template_parameters, name, &Variable::name) == 0;
    if (!draft.taken.insert(name).second) continue;
    draft.params.push_back(
        {name, texts.front(), is_tuned ? join(texts, ", ") : "", "", is_in_source});
    draft.constants[name] = Polynomial::atom(name);
  }
  for (const std::string& action : draft.pragmas.unread)
    draft.suggestions.push_back(
        {"... " + action, "this pragma of Kernel Launcher's was not read", true});
}

void add_defined_macros(TemplateDraft& draft, const std::vector<Tokens>& code) {
  const auto is_used = [&](const NamedConstant& constant) {
    return std::ranges::any_of(code, [&](Tokens part) { return has_token(part, constant.name); }) ||
           (constant.is_default && constant.value.size() == 1);  // Perhaps in a #pragma or an #if.
  };
  // Twice, since one may be defined in terms of a later one.
  for (int pass = 0; pass < 2; ++pass) {
    for (const NamedConstant& constant : draft.file.constants) {
      const auto value = read_polynomial(constant.value, draft.reader());
      if (!value || !draft.constants.emplace(constant.name, *value).second) continue;
      const auto number = value->constant();
      if (!number || *number < 0 || !looks_tunable(constant.name) || !is_used(constant)) continue;
      if (constant.is_default) {
        add_param(draft, constant.name, *number, true);
        draft.constants[constant.name] = Polynomial::atom(constant.name);
        continue;
      }
      draft.suggestions.push_back(
          {fmt::format("param {} = {} default {}", constant.name,
                       values_round(constant.name, *number), *number),
           fmt::format("to tune it, {} line {} between `#ifndef {}` and `#endif`, and run `tuner "
                       "init --force`",
                       constant.is_macro ? "put" : "write a #define for", constant.position.line,
                       constant.name),
           true});
    }
  }
}

// Those that a build script or another tuner would pass with -D.
void add_undefined_macros(TemplateDraft& draft, const std::vector<Tokens>& code) {
  std::set<std::string_view> declared;
  for (const TopLevel& each : draft.file.declarations) {
    for (std::size_t at = 0; at < each.tokens.size(); ++at) {
      const Token& before = token_at(each.tokens, at - 1);
      if ((before.is_identifier() && !before.is("return")) ||
          token_at(each.tokens, at + 1).is_any({"=", "(", "[", "."})) {
        declared.insert(each.tokens[at].text);
      }
    }
  }
  for (const Tokens part : code) {
    for (std::size_t at = 0; at < part.size(); ++at) {
      const std::string name(part[at].text);
      const bool is_capitals =
          std::ranges::none_of(name, [](unsigned char c) { return std::islower(c); });
      const bool is_usual = name.starts_with("block_size_") || name.starts_with("tile_size_");
      const auto compared = draft.file.compared.find(name);
      const bool is_compared = compared != draft.file.compared.end() && !name.starts_with('_') &&
                               !name.starts_with("CUDA");
      if (!is_free_name(part, at) ||
          !(is_usual || is_compared || (is_capitals && looks_tunable(name))) ||
          declared.contains(name) || draft.file.has_macro(name) || draft.taken.contains(name)) {
        continue;
      }
      add_param(draft, name, is_compared ? *compared->second.begin() : usual_value(draft, name),
                true);
      if (is_compared)
        draft.params.back().range = fmt::format("{}", fmt::join(compared->second, ", "));
      draft.constants[name] = Polynomial::atom(name);
    }
  }
}

void add_template_parameter(TemplateDraft& draft, const Variable& parameter, Tokens given) {
  if (std::ranges::count(draft.pragmas.params, parameter.name, &Pragmas::Values::name) != 0) {
    draft.template_arguments.push_back(draft.arguments[parameter.name] =
                                           draft.constants.at(parameter.name).text());
    return;
  }
  if (given.empty()) given = parameter.initializer;
  const auto formula = draft.host_value(given);
  if (formula && draft.depends_on_param(*formula)) {
    draft.template_arguments.push_back(formula->text());
    draft.constants[parameter.name] = *formula;
    return;
  }
  const std::string name = draft.new_name(parameter.name);
  draft.template_arguments.push_back(name);
  draft.arguments[parameter.name] = name;
  const auto number = draft.nominal(formula);
  const auto type = draft.file.builtin(parameter.type);
  const std::string written = canonical(given);
  const bool is_shown = draft.file.is_global(given);
  if (parameter.type == "typename") {
    draft.params.push_back({name, is_shown ? written : "float", "", "the types to tune for"});
  } else if (!type && !is_shown) {
    draft.params.push_back({name, "UNKNOWN", "", std::string(not_filled)});
  } else if (!type || type->scalar == Scalar::boolean) {
    draft.params.push_back({name, !type || written == "true" ? written : "false", "",
                            "its value; make it a `param` if it does not change the result"});
  } else {
    const std::int64_t value = number.value_or(usual_value(draft, name));
    add_param(draft, name, value, false);
    if (!looks_tunable(name)) {
      draft.params.back().range.clear();
      draft.params.back().to_confirm =
          "its value; make it a `param` if it does not change the result";
    }
    draft.constants[parameter.name] = Polynomial::atom(name);
  }
}

}  // namespace

void add_tunables(TemplateDraft& draft) {
  const std::vector<Tokens> code = code_of_kernel(draft);
  add_stated_params(draft);
  add_undefined_macros(draft, code);
  add_defined_macros(draft, code);
  const std::vector<Variable>& parameters = draft.kernel.template_parameters;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    add_template_parameter(draft, parameters[index], draft.launch.template_argument(index));
  }
}

}  // namespace tuner::init
