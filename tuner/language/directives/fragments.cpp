#include <fmt/core.h>

#include <set>

#include "tuner/language/directives/draft.hpp"
#include "tuner/language/syntax/cpp_names.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

// The variables that a lambda in the fragment declares, as far as `TYPE name` shows them.
std::set<std::string_view> local_names(Tokens tokens) {
  std::set<std::string_view> locals;
  for (std::size_t index = 1; index < tokens.size(); ++index) {
    const Token& before = tokens[index - 1];
    const bool is_pointer =
        before.is_any({"*", "&"}) && is_type_keyword(token_at(tokens, index - 2).text);
    const bool is_type =
        before.is_identifier() && (is_type_keyword(before.text) || !is_keyword(before.text));
    if (tokens[index].is_identifier() && (is_type || is_pointer)) locals.insert(tokens[index].text);
  }
  return locals;
}

bool contains(const std::vector<std::string>& sorted, std::string_view word) {
  return std::binary_search(sorted.begin(), sorted.end(), word);
}

class FragmentChecker {
 public:
  FragmentChecker(const Draft& draft, const Fragment& fragment)
      : kt_(draft.kt), file_(draft.file), names_(draft.vocabulary.names), fragment_(fragment) {}

  void check() const {
    const Tokens tokens = fragment_.tokens;
    const std::set<std::string_view> locals = local_names(tokens);
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      const Token& token = tokens[index];
      if (!token.is_identifier()) continue;
      const Name* macro = names_.find_macro_or_flag(token.text);
      if (macro != nullptr && macro->kind == Name::Kind::param) check_param(token, macro->index);
      if (!is_free_name(tokens, index) || locals.contains(token.text)) continue;
      // A kernel or a function may share its name with a buffer.
      const bool is_called = token_at(tokens, index + 1).is("(");
      if (is_called) check_call(token);
      if (!is_called && !(is(Fragment::Kind::kernel) && index == 0)) check_name(token);
    }
  }

 private:
  [[nodiscard]] bool is(Fragment::Kind kind) const { return fragment_.kind == kind; }
  [[nodiscard]] bool is_compiled_in() const {
    return is(Fragment::Kind::type) || is(Fragment::Kind::scratch_type) ||
           is(Fragment::Kind::kernel) || is(Fragment::Kind::fill);
  }

  [[noreturn]] void refuse(const Token& token, std::string_view what, std::string_view hint) const {
    file_.fail(token,
               fmt::format("{} {} may not appear in {}", what, quote(token.text), fragment_.place),
               hint);
  }

  void check_param(const Token& token, std::size_t param) const {
    if (is(Fragment::Kind::scratch_type) || is(Fragment::Kind::kernel)) return;
    fail_param_in_problem(file_, token, kt_.params[param], fragment_.place);
  }

  void check_call(const Token& token) const {
    if (contains(kt_.code.identifiers, token.text)) return;
    if (token.is("resident_blocks")) refuse(token, "the function", "it belongs in a grid");
    if (!token.is_any({"random", "file"})) return;
    if (is(Fragment::Kind::fill))
      refuse(token, "the function", "a scratch buffer is filled with a constant");
    file_.fail(token, fmt::format("{}(...) cannot be part of other C++", token.text),
               "it stands alone, after the `=` of a buffer");
  }

  void check_name(const Token& token) const {
    const Name* name = is(Fragment::Kind::macro_value) ? nullptr : names_.find(token.text);
    if (name == nullptr && is(Fragment::Kind::fill) && token.is("i")) {
      refuse(token, "the index",
             "a scratch buffer is filled with a constant; use `inout` for more");
    }
    if (name == nullptr) return;
    if (token.is(fragment_.index)) {
      file_.fail(
          token,
          fmt::format("{} is both the index and a {}", quote(token.text), kind_name(name->kind)),
          "rename one of them");
    }
    if (name->is_macro()) return;
    if (name->kind == Name::Kind::let) return check_let(token, kt_.lets[name->index].value);
    if (is_compiled_in()) {
      refuse(token, kind_name(name->kind),
             "it is known only at run time; make it a `fixed` if the compiler needs it");
    }
    if (name->kind == Name::Kind::buffer) check_buffer(token, kt_.buffers[name->index]);
    if (name->kind != Name::Kind::size && !is(Fragment::Kind::expect) &&
        !is(Fragment::Kind::predicate) && name->line >= fragment_.directive_line) {
      file_.fail(token, quote(token.text) + " is used before it is declared",
                 "only what is on the lines above can be used here");
    }
  }

  void check_let(const Token& token, const Expression& value) const {
    if (!value.uses().params.empty()) check_param(token, value.uses().params.front());
    if (value.uses().resident_blocks) {
      refuse(token, "let", "it uses resident_blocks, which is known only at a launch");
    }
    if (is_compiled_in() && !is_compile_time(value)) {
      refuse(token, "let",
             "the compiler knows a `let` only if it uses just params and `fixed` values");
    }
  }

  void check_buffer(const Token& token, const Buffer& buffer) const {
    if (is(Fragment::Kind::value)) {
      refuse(token, "buffer",
             "only INIT and `expect` read buffers; a member may be an address, as `x` or `x + n`");
    }
    if (is(Fragment::Kind::value_with_addresses) ||
        (is(Fragment::Kind::predicate) && buffer.is_output()))
      return;
    if (buffer.role != Buffer::Role::out && buffer.role != Buffer::Role::scratch) return;
    refuse(token, buffer.role == Buffer::Role::out ? "`out` buffer" : "scratch buffer",
           "only initial contents can be read, and it has none; is it `inout`?");
  }

  const Template& kt_;
  const LexedFile& file_;
  const Names& names_;
  const Fragment& fragment_;
};

// Tells the words whose meaning could come from the source.
class SourceWords {
 public:
  explicit SourceWords(const Draft& draft) : names_(draft.vocabulary.names) {
    for (const Code::Declaration& declaration : draft.kt.code.declarations) {
      const auto& words = declaration.names.empty() ? declaration.uses : declaration.names;
      declared_.insert(words.begin(), words.end());
    }
  }

  // Operators apply without being named, and pasting can declare anything.
  [[nodiscard]] bool may_mean_anything() const {
    return declared_.contains("operator") || declared_.contains("##");
  }

  [[nodiscard]] bool appear_in(const Fragment& fragment) const {
    const Tokens tokens = fragment.tokens;
    const std::set<std::string_view> locals = local_names(tokens);
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      const std::string_view word = tokens[index].text;
      if (!tokens[index].is_identifier()) continue;
      if (contains(names_.kt().code.defined_macros, word)) return true;
      const bool is_own =
          word == fragment.index || locals.contains(word) || token_at(tokens, index - 1).is(".");
      const bool is_called = token_at(tokens, index + 1).is("(");
      if (!is_own && !is_standard(word) && !is_ours(word, is_called)) return true;
    }
    return false;
  }

 private:
  [[nodiscard]] bool is_standard(std::string_view word) const {
    const bool is_supplied = word == "std" || word == "ceil_div" || word == "round_up";
    return is_keyword(word) ||
           ((is_supplied || is_library_name(word)) && !declared_.contains(word));
  }

  [[nodiscard]] bool is_ours(std::string_view word, bool is_called) const {
    const Name* macro = names_.find_macro_or_flag(word);
    if (macro == nullptr) return names_.find(word) != nullptr && !is_called;
    if (macro->kind == Name::Kind::param) return false;
    const Macro& fixed = names_.macro(*macro);
    return fixed.name != word || std::ranges::all_of(fixed.values, [&](const Literal& value) {
             return value.kind != Literal::Kind::name ||
                    (builtin_size(value.text) && !declared_.contains(value.text));
           });
  }

  const Names& names_;
  std::set<std::string_view> declared_;
};

}  // namespace

void check_fragments(const Draft& draft) {
  for (const Fragment& fragment : draft.fragments) FragmentChecker(draft, fragment).check();
}

bool fragments_need_source(const Draft& draft) {
  const Template& kt = draft.kt;
  const bool has_reference_kernels = !kt.references.empty() && !kt.reference_is_on_host();
  if (has_reference_kernels || kt.default_is_reference() || !kt.sized_types.empty()) return true;
  const auto is_descriptor = [](const Value& value) { return value.descriptor.has_value(); };
  if (std::ranges::any_of(kt.values, is_descriptor)) return true;
  const SourceWords words(draft);
  return words.may_mean_anything() ||
         std::ranges::any_of(draft.fragments, [&](const Fragment& fragment) {
           return fragment.kind != Fragment::Kind::kernel &&
                  fragment.kind != Fragment::Kind::macro_value && words.appear_in(fragment);
         });
}

}  // namespace tuner
