#include "tuner/language/expression/names.hpp"

#include <fmt/core.h>

#include <array>

#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/cpp_names.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {

std::string_view kind_name(Name::Kind kind) {
  constexpr std::array<std::string_view, 6> names = {"size", "fixed value", "param",
                                                     "let",  "buffer",      "value"};
  return names.at(static_cast<std::size_t>(kind));
}

Names::Names(const Template& kt) : kt_(kt) {
  const auto add_all = [&](const auto& items, Name::Kind kind) {
    for (std::size_t index = 0; index < items.size(); ++index) {
      names_.emplace(items[index].name, Name{kind, index, 0});
    }
  };
  for (std::size_t index = 0; index < kt.sizes.size(); ++index) {
    names_.emplace(kt.sizes[index], Name{Name::Kind::size, index, 0});
  }
  add_all(kt.fixed, Name::Kind::fixed);
  add_all(kt.params, Name::Kind::param);
  add_all(kt.lets, Name::Kind::let);
  add_all(kt.buffers, Name::Kind::buffer);
  add_all(kt.values, Name::Kind::value);
}

const Name* Names::find(std::string_view name) const {
  const auto found = names_.find(name);
  return found == names_.end() ? nullptr : &found->second;
}

const Name* Names::find_macro_or_flag(std::string_view name) const {
  if (const Name* found = find(name)) return found->is_macro() ? found : nullptr;
  for (std::size_t end = name.rfind("_IS_", limits::name_length);
       end != std::string_view::npos && end > 0; end = name.rfind("_IS_", end - 1)) {
    const Name* found = find(name.substr(0, end));
    if (found != nullptr && found->is_macro()) return found;
  }
  return nullptr;
}

const Macro& Names::macro(const Name& name) const {
  return (name.kind == Name::Kind::fixed ? kt_.fixed : kt_.params).at(name.index);
}

std::vector<std::string> Names::all() const {
  std::vector<std::string> names;
  names.reserve(names_.size());
  for (const auto& entry : names_) names.push_back(entry.first);
  return names;
}

std::vector<std::string> Names::all(Name::Kind kind) const {
  std::vector<std::string> names = all();
  std::erase_if(names, [&](const std::string& name) { return find(name)->kind != kind; });
  return names;
}

void Names::declare(const LexedFile& file, const Token& token, Name::Kind kind, std::size_t index) {
  check_available(file, token);
  const std::size_t limit = kind == Name::Kind::let ? limits::lets : limits::names;
  if (index >= limit) {
    file.fail(token, fmt::format("more {}s than the limit of {}", kind_name(kind), limit),
              "split the template");
  }
  names_.emplace(token.text, Name{kind, index, token.line});
}

void Names::check_available(const LexedFile& file, const Token& token) const {
  const auto refuse = [&](std::string_view reason) {
    file.fail(token, fmt::format("{} {}", quote(token.text), reason), "choose another name");
  };
  if (const Name* earlier = find(token.text)) {
    refuse(fmt::format("is already declared, as a {} on line {}", kind_name(earlier->kind),
                       earlier->line));
  }
  if (is_keyword(token.text)) refuse("is a C++ keyword");
  if (token.is_any({"NULL", "defined"})) refuse("is reserved by C++");
  if (token.text.starts_with("tuner_") || token.text.starts_with("TUNER_")) {
    refuse("is reserved, like all names that start with tuner_ or TUNER_");
  }
  if (!std::ranges::all_of(token.text, is_word_character)) {
    refuse("has a character other than ASCII letters, digits and _");
  }
  if (token.text.size() > limits::name_length) {
    refuse(fmt::format("is longer than the limit of {} characters", limits::name_length));
  }
}

bool is_compile_time(const Expression& value) {
  const Uses& uses = value.uses();
  return uses.sizes.empty() && uses.sized_types.empty() && !uses.device && !uses.resident_blocks;
}

void fail_param_in_problem(const LexedFile& file, const Token& token, const Macro& param,
                           std::string_view place) {
  const std::string route = token.is(param.name) ? "" : ", here through " + quote(token.text);
  file.fail(token, fmt::format("param '{}' may not appear in {}{}", param.name, place, route),
            "params only say how the problem is solved; if it is part of the problem, make it a "
            "`size` or a `fixed`");
}

}  // namespace tuner
