#include "tuner/backend/cpu/compile/rewrite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "tuner/backend/cpu/compile/diagnostics.hpp"
#include "tuner/backend/cpu/compile/unsupported.hpp"
#include "tuner/backend/cpu/text.hpp"
#include "tuner/language/syntax/token.hpp"

namespace tuner::cpu {
namespace {

std::string note(std::string_view type, std::string_view name, std::string_view value) {
  return fmt::format(R"(({{ static const {0} = {2}; __asm__ volatile("" :: "r"(&{1})); }}))", type,
                     name, value);
}

// Whether the text of an asm statement holds more than blanks.
bool has_instructions(Tokens operands) {
  for (const Token& token : operands) {
    if (token.text.starts_with(':')) break;
    if (!token.text.starts_with('"') || !trim(token.text.substr(1, token.text.size() - 2)).empty())
      return true;
  }
  return false;
}

class Rewriter {
 public:
  explicit Rewriter(std::string_view text) : text_(text), tokens_(tokenize(text)) {}

  std::string run() && {
    for (; at_ < tokens_.size(); ++at_) {
      if (tokens_[at_].is("#") && tokens_[at_].starts_line) {
        take_directive();
      } else if (is_users_) {
        take(tokens_[at_]);
      }
    }
    return result_.append(text_.substr(copied_));
  }

 private:
  // A line mark is `# 12 "file" flags`, where flag 3 means a system header.
  void take_directive() {
    const std::size_t first = at_;
    while (at_ + 1 < tokens_.size() && !tokens_[at_ + 1].starts_line) ++at_;
    const Tokens words = Tokens(tokens_).subspan(first, at_ + 1 - first);
    const auto number = leading_number(token_at(words, 1).text);
    if (!number || token_at(words, 2).kind != Token::Kind::string) return;
    mark_ = offset(words[0]);
    mark_line_ = *number - 1;
    file_ = words[2].text.substr(1, words[2].text.size() - 2);
    is_users_ =
        !is_internal_file(file_) && std::ranges::count(words.subspan(3), "3", &Token::text) == 0;
  }

  void take(const Token& token) {
    if (token.is("__launch_bounds__")) {
      take_launch_bounds(token);
    } else if (token.is_any({"asm", "__asm", "__asm__"})) {
      take_asm(token);
    } else if (token.is("<<<") && !token_at(tokens_, at_ - 1).is("operator")) {
      throw CompileFailure(fmt::format("{}: error: {}\n", place(token),
                                       refusal("a launch from a kernel", "<<<...>>>")));
    } else if (token.is_identifier()) {
      check_name(token);
    } else if (bounds_) {
      look_for_body(token);
    }
  }

  void check_name(const Token& name) {
    if (!checked_names_.insert(name.text).second) return;
    if (const auto message = refusal_of_name(name.text))
      throw CompileFailure(fmt::format("{}: error: {}\n", place(name), *message));
  }

  void take_launch_bounds(const Token& keyword) {
    if (!token_at(tokens_, at_ + 1).is("(")) return;
    // A call, since a ">" in an argument would end a template's list.
    bounds_ = fmt::format("::tuner_cpu_first({})", as_written(take_brackets()));
    replace_from(keyword, "");
  }

  void look_for_body(const Token& token) {
    if (token.is("(")) take_brackets();
    if (token.is("{")) {
      const std::string declaration = fmt::format("long long {}", launch_bound_note);
      replace_from(token, "{" + note(declaration, launch_bound_note, *bounds_) + ";");
    }
    if (token.is_any({"{", ";"})) bounds_.reset();
  }

  // An empty statement only restrains the optimiser, and its operands may name PTX registers.
  void take_asm(const Token& keyword) {
    const std::string error =
        fmt::format(R"("{}: error: {}\n")", place(keyword), refusal("inline PTX", "asm"));
    replace_from(keyword, has_instructions(take_brackets())
                              ? note(fmt::format("char {}[]", error_note), error_note, error)
                              : R"(__asm__ volatile("" ::: "memory"))");
  }

  // Moves to the end of the next "(…)", and gives the tokens inside.
  Tokens take_brackets() {
    while (at_ + 1 < tokens_.size() && !tokens_[at_].is("(")) ++at_;
    const std::size_t open = at_;
    at_ = std::min(find_closing(tokens_, open), tokens_.size() - 1);
    return Tokens(tokens_).subspan(open + 1, std::max(at_, open + 1) - open - 1);
  }

  // Replaces all from `first` to the current token, and keeps the lines where they were.
  void replace_from(const Token& first, std::string_view replacement) {
    const std::size_t start = offset(first);
    result_.append(text_.substr(copied_, start - copied_)).append(replacement);
    copied_ = offset(tokens_[at_]) + tokens_[at_].text.size();
    result_.append(std::ranges::count(text_.substr(start, copied_ - start), '\n'), '\n');
  }

  [[nodiscard]] std::size_t offset(const Token& token) const {
    return token.text.data() - text_.data();
  }

  // Preprocessing keeps only the column of a line's first token. The file's name keeps the escapes
  // of a string literal.
  [[nodiscard]] std::string place(const Token& token) const {
    const std::size_t line_start = text_.rfind('\n', offset(token)) + 1;
    const auto lines = std::ranges::count(text_.substr(mark_, line_start - mark_), '\n');
    return fmt::format("{}:{}:{}", file_, mark_line_ + lines,
                       text_.find_first_not_of(" \t", line_start) - line_start + 1);
  }

  std::string_view text_;
  std::vector<Token> tokens_;
  std::size_t at_ = 0;

  // Of the last line mark.
  std::size_t mark_ = 0;
  std::int64_t mark_line_ = 0;
  std::string_view file_;
  bool is_users_ = false;

  std::string result_;
  std::size_t copied_ = 0;
  std::optional<std::string> bounds_;  // Those of the function whose body is yet to come.
  std::set<std::string_view> checked_names_;
};

}  // namespace

bool may_need_rewriting(std::string_view users_text) {
  return contains(users_text, "__launch_bounds__") || contains(users_text, "asm") ||
         contains(users_text, "<<<") || mentions_refused_name(users_text);
}

std::string rewrite(std::string_view preprocessed) { return Rewriter(preprocessed).run(); }

}  // namespace tuner::cpu
