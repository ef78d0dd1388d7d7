// The buffers, the values and the checks.

#include <fmt/core.h>

#include "tuner/import/init/template_draft.hpp"
#include "tuner/language/syntax/cpp_names.hpp"
#include "tuner/support/text.hpp"

namespace tuner::init {
namespace {

// Nothing if it cannot be told, or if it would depend on a param.
std::optional<Polynomial> length_for(TemplateDraft& draft, const Polynomial& index) {
  Polynomial last = draft.in_template_terms(draft.body.bounded(index));
  last = last + (0 - last.terms_where(varies)).positive_terms();  // What is subtracted may be 0.
  Polynomial per_block;
  for (std::size_t number = 0; number < draft.axes.size(); ++number) {
    const Axis& axis = draft.axes[number];
    const std::string block = std::string("blockIdx.") + "xyz"[number];
    const Polynomial start = axis.stride * Polynomial::atom(block);
    last = last + last.quotient(start) * (axis.extent - axis.stride - start);
    if (last.mentions(block)) per_block = per_block + axis.grid;
    last = last.replace(block, axis.grid - 1)
               .replace(std::string("threadIdx.") + "xyz"[number], axis.block - 1);
  }
  if (varies(last)) return std::nullopt;
  for (Param& param : draft.params) {
    if (param.range.empty() || !per_block.mentions(param.name)) continue;
    param.range.clear();
    param.to_confirm =
        "no `param`, since a buffer has an element for each block: sum those up in a second launch "
        "to tune it";
  }
  return draft.depends_on_param(last) ? std::nullopt : std::optional(last + 1);
}

struct Length {
  Polynomial elements;
  bool is_found = true;     // Every index is accounted for.
  bool is_covered = false;  // A write reaches the last element, and no term was rounded up.
};

Length length_from_indices(TemplateDraft& draft, const PointerUse& use) {
  Length length{.is_found = !use.accesses.empty()};
  std::vector<Polynomial> written;
  for (const PointerUse::Access& access : use.accesses) {
    const auto needed = access.index ? length_for(draft, *access.index) : std::nullopt;
    length.is_found = length.is_found && needed;
    if (needed) length.elements = envelope(length.elements, needed->positive_terms());
    if (needed && access.writes) written.push_back(*needed);
  }
  length.is_covered = length.is_found && length.elements.terms().size() == 1 &&
                      std::ranges::count(written, length.elements) != 0;
  return length;
}

std::optional<Polynomial> length_from_host(const TemplateDraft& draft, std::size_t parameter) {
  const auto bytes = draft.host_formula(draft.launch.allocated_bytes(parameter));
  if (!bytes || bytes->terms().empty() || draft.depends_on_param(*bytes)) return std::nullopt;
  const Polynomial::Product& atoms = bytes->terms().begin()->first;
  const auto unit =
      std::ranges::find_if(atoms, [](const auto& atom) { return atom.starts_with("sizeof("); });
  const bool names_value =
      std::ranges::any_of(draft.integers, [&](const std::string& parameter_name) {
        const std::string& name = draft.arguments.at(parameter_name);
        return bytes->mentions(name) && std::ranges::count(draft.sizes, name, &Size::name) == 0;
      });
  if (names_value) return std::nullopt;
  return unit == atoms.end() ? *bytes : bytes->replace(*unit, 1);
}

// Of `float a[N][M]`. The first extent alone promises nothing, and the indices count rows.
std::optional<Polynomial> declared_length(const TemplateDraft& draft, const Variable& parameter) {
  if (parameter.extents.size() < 2) return std::nullopt;
  Polynomial length = 1;
  for (const Tokens extent : parameter.extents) {
    const auto value = read_polynomial(extent, draft.reader());
    length =
        length * value.value_or(draft.sizes.empty() ? 1024 : Polynomial::atom(draft.sizes[0].name));
  }
  return length;
}

class DataWriter {
 public:
  explicit DataWriter(TemplateDraft& draft) : draft_(draft) {
    Polynomial threads = 1;
    for (const Axis& axis : draft.axes) threads = threads * axis.extent;
    for (const auto& [name, use] : draft.body.pointers) {
      const Length& length = lengths_[name] = length_from_indices(draft, use);
      longest_ = envelope(longest_, length.elements.terms_where(
                                        [](const Polynomial& term) { return !term.constant(); }));
    }
    if (!draft.depends_on_param(threads) && threads.degree() > longest_.degree())
      longest_ = threads;
    // With a thread for each n / 4, or a sum for each block, there are most likely n elements.
    for (const Size& size : draft.sizes) {
      if (longest_.terms().size() == 1 && longest_.degree() == 1 &&
          contains(longest_.text(), "(") && longest_.mentions(size.name))
        longest_ = Polynomial::atom(size.name);
    }
    if (longest_ == 0)
      longest_ = draft.sizes.empty() ? 1 << 20 : Polynomial::atom(draft.sizes[0].name);
  }

  void write() {
    for (const Variable& symbol : draft_.file.symbols) add_symbol(symbol);
    const std::vector<Variable>& parameters = draft_.kernel.parameters;
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      const std::string& name = draft_.arguments.at(parameters[index].name);
      if (parameters[index].indirections != 0) {
        add_buffer(parameters[index], index);
      } else if (std::ranges::count(draft_.sizes, name, &Size::name) == 0) {
        add_value(parameters[index], draft_.launch.argument(index));
      }
    }
  }

 private:
  // With the template's names for template parameters.
  [[nodiscard]] std::string type_of(const Variable& variable) const {
    std::vector<Token> words = tokenize(variable.type);
    const auto& parameters = draft_.kernel.template_parameters;
    for (Token& word : words) {
      const auto renamed = draft_.arguments.find(std::string(word.text));
      if (renamed != draft_.arguments.end() &&
          std::ranges::count(parameters, word.text, &Variable::name) != 0) {
        word.text = renamed->second;
      }
    }
    const auto declares_it = [&](const TopLevel& each) {
      return !each.is_function && !each.scope.empty() &&
             draft_.kernel.scope.starts_with(each.scope) && !words.empty() &&
             !is_specifier(words[0].text) && !builtin_type(variable.type) &&
             has_token(each.head, words[0].text) &&
             each.head[0].is_any({"struct", "class", "enum", "using", "typedef"});
    };
    const auto home = std::ranges::find_if(draft_.file.declarations, declares_it);
    const std::string scope = home == draft_.file.declarations.end() ? "" : home->scope;
    return variable.type == "void" ? "float" : scope + canonical(words);
  }

  [[nodiscard]] std::optional<BuiltinType> builtin_of(const Variable& variable) const {
    const auto param = std::ranges::find(draft_.params, type_of(variable), &Param::name);
    return draft_.file.builtin(param == draft_.params.end() ? variable.type : param->value);
  }

  void add_symbol(const Variable& symbol) {
    if (!has_token(draft_.kernel.body, symbol.name) || !draft_.taken.insert(symbol.name).second)
      return;
    Polynomial length = 1;
    for (const Tokens extent : symbol.extents) {
      length = length * draft_.nominal(read_polynomial(extent, draft_.reader())).value_or(1);
    }
    draft_.data.push_back(
        {fmt::format("constant {} {}[{}]", symbol.type, symbol.name, length.text())});
  }

  void add_value(const Variable& parameter, Tokens given) {
    const auto type = builtin_of(parameter);
    const Tokens literal = draft_.launch.followed(given.empty() ? parameter.initializer : given);
    const auto is_literal = [](const Token& token) {
      return token.kind == Token::Kind::number ||
             token.is_any({"true", "false", "-", "+", "*", "/", "<<", "(", ")", "{", "}", ","});
    };
    const bool is_known = !literal.empty() && std::ranges::all_of(literal, is_literal);
    const std::string guess = !type || type->lanes != 1         ? "{}"
                              : type->scalar == Scalar::boolean ? "true"
                              : is_floating(type->scalar)       ? "0.5"
                                                                : "1";
    draft_.data.push_back(
        {fmt::format("value {} {} = {}", type_of(parameter), draft_.arguments.at(parameter.name),
                     draft_.constants.contains(parameter.name) && canonical(given) == "0"
                         ? "only(0)"
                     : is_known ? as_written(literal)
                                : guess),
         is_known ? "" : "a typical value"});
  }

  void add_buffer(const Variable& parameter, std::size_t index) {
    const std::string& name = draft_.arguments.at(parameter.name);
    const PointerUse& use = draft_.body.pointers[parameter.name];
    const auto known = lengths_.find(parameter.name);
    Length length = known == lengths_.end() ? Length{.is_found = false} : known->second;
    std::vector<std::string> to_confirm;
    const auto allocated = length_from_host(draft_, index);
    const std::size_t degree = length.elements.degree();
    const Polynomial leading = length.elements.terms_where(
        [&](const Polynomial& term) { return term.degree() == degree; });
    if (const auto stated = draft_.pragmas.lengths.find(parameter.name);
        stated != draft_.pragmas.lengths.end()) {
      const Polynomial elements = draft_.stated(stated->second);
      length = {elements, true, length.is_covered && length.elements == elements};
    } else if (const auto declared = declared_length(draft_, parameter)) {
      length = {*declared};
      if (parameter.extents[0].empty()) to_confirm.emplace_back("the length, which is a guess");
    } else if (length.is_found && leading != length.elements && allocated &&
               allocated->constant() && allocated->constant() == draft_.nominal(leading)) {
      length.elements = leading;  // The program itself needs no more.
    } else if (!length.is_found) {
      length.elements = allocated.value_or(envelope(length.elements, longest_));
      to_confirm.emplace_back(allocated ? "the length, taken from cudaMalloc"
                                        : "the length, which is a guess");
    } else if (length.elements.terms().size() > 1) {
      to_confirm.emplace_back("the length, which allows for the largest index");
    }
    const bool is_written =
        !parameter.is_const && std::ranges::any_of(use.accesses, &PointerUse::Access::writes);
    const bool is_read = std::ranges::any_of(use.accesses, &PointerUse::Access::reads);
    const bool is_out =
        is_written && !is_read && length.is_covered && !draft_.body.may_skip_elements;
    const bool is_seen =
        std::ranges::all_of(use.accesses, [](const auto& each) { return each.index.has_value(); });
    if (is_written && use.escapes) {
      to_confirm.emplace_back(
          "`in` if it is only read, or `out` if it is only written, and in full");
    } else if (is_written && !is_out && !use.is_atomic && (!is_read || !is_seen)) {
      to_confirm.emplace_back("`out`, if every element is written and none is read");
    }
    const auto type = builtin_of(parameter);
    if (!is_written && type && !is_floating(type->scalar)) {
      to_confirm.emplace_back("its contents, which are random(1, 100)");
    }
    draft_.highest_degree = std::max(draft_.highest_degree, length.elements.degree());
    draft_.data.push_back({fmt::format("{} {} {}[{}]{}",
                                       is_out       ? "out"
                                       : is_written ? "inout"
                                                    : "in",
                                       type_of(parameter), name, length.elements.text(),
                                       use.is_atomic && type && type->lanes == 1 ? " = 0" : ""),
                           join(to_confirm, "; ")});
    if (is_written)
      add_checks(name, type && is_floating(type->scalar) && size_of(type->scalar) == 4, use);
  }

  void add_checks(const std::string& name, bool is_float, const PointerUse& use) {
    draft_.checks.push_back({fmt::format("expect {}[i] = ...", name),
                             "write it; until then, right means the same as the default", true});
    if (is_float && use.is_atomic) {
      draft_.checks.push_back({fmt::format("tolerance {} rel 1e-3", name),
                               "atomics add up in any order, so the rounding varies"});
    }
  }

  TemplateDraft& draft_;
  std::map<std::string, Length> lengths_;
  Polynomial longest_;
};

}  // namespace

void add_buffers(TemplateDraft& draft) { DataWriter(draft).write(); }

}  // namespace tuner::init
