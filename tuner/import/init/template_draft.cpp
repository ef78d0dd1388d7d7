#include "tuner/import/init/template_draft.hpp"

#include <deque>
#include "tuner/support/text.hpp"

namespace tuner::init {

bool name_has(std::string_view name, std::initializer_list<std::string_view> parts) {
  const std::string lowered = lowercase(name);
  return std::ranges::any_of(parts,
                             [&](auto part) { return lowered.find(part) != std::string::npos; });
}

bool name_is(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, lowercase(name)) != names.end();
}

std::string TemplateDraft::new_name(std::string wanted) {
  while (is_template_word(wanted) || file.has_macro(wanted) || !taken.insert(wanted).second) {
    wanted += '_';
  }
  return wanted;
}

NameReader TemplateDraft::reader() const {
  return [this](const std::string& name) -> std::optional<Polynomial> {
    if (integers.contains(name)) return Polynomial::atom(arguments.at(name));
    const auto found = constants.find(name);
    return found == constants.end() ? std::nullopt : std::optional(found->second);
  };
}

std::optional<Polynomial> TemplateDraft::host_value(Tokens expression) const {
  return launch.value(expression, [this](const std::string& name) {
    return constants.contains(name) ? std::optional(constants.at(name)) : std::nullopt;
  });
}

std::optional<Polynomial> TemplateDraft::host_formula(Tokens expression) const {
  return launch.value(expression, [this](const std::string& name) -> std::optional<Polynomial> {
    for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
      const std::string& parameter = kernel.parameters[index].name;
      if (integers.contains(parameter) && canonical(launch.argument(index)) == name) {
        return Polynomial::atom(arguments.at(parameter));
      }
    }
    return constants.contains(name) ? std::optional(constants.at(name)) : std::nullopt;
  });
}

std::string TemplateDraft::stated_text(Tokens expression) const {
  std::vector<Token> words(expression.begin(), expression.end());
  std::deque<std::string> texts;
  for (Token& word : words) {
    if (word.is("div_ceil")) word.text = "ceil_div";
    if (const auto known = reader()(std::string(word.text)))
      word.text = texts.emplace_back(known->operand());
  }
  return as_written(words);
}

Polynomial TemplateDraft::stated(Tokens expression) const {
  const auto known =
      has_token(expression, "div_ceil") ? std::nullopt : read_polynomial(expression, reader());
  return known.value_or(Polynomial::atom("(" + stated_text(expression) + ")"));
}

std::optional<std::int64_t> TemplateDraft::nominal(std::optional<Polynomial> value) const {
  if (!value) return std::nullopt;
  const std::string text = value->text();
  value = read_polynomial(tokenize(text), [this](const std::string& name) {
    const auto param = std::ranges::find(params, name, &Param::name);
    const auto size = std::ranges::find(sizes, name, &Size::name);
    if (param == params.end() && size == sizes.end()) return std::optional<Polynomial>();
    return read_polynomial(tokenize(param != params.end() ? param->value : size->value),
                           [](const auto&) { return std::nullopt; });
  });
  return value ? value->constant() : std::nullopt;
}

bool TemplateDraft::depends_on_param(const Polynomial& value) const {
  return std::ranges::any_of(params, [&](const Param& param) {
    return !param.range.empty() && value.mentions(param.name);
  });
}

bool TemplateDraft::depends_on_size(const Polynomial& value) const {
  return std::ranges::any_of(sizes, [&](const Size& size) { return value.mentions(size.name); });
}

Polynomial TemplateDraft::in_template_terms(Polynomial value) const {
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const Axis& own = axes[axis];
    const std::string grid = std::string("gridDim.") + "xyz"[axis];
    value = value.replace(std::string("blockDim.") + "xyz"[axis], own.block);
    const Polynomial whole = own.stride * Polynomial::atom(grid);
    if (own.is_exact && whole.terms().size() == 1)
      value = value + value.quotient(whole) * (own.extent - whole);
    value = value.replace(grid, own.grid);
  }
  return value;
}

}  // namespace tuner::init
