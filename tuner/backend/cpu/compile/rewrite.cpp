#include "tuner/backend/cpu/compile/rewrite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "tuner/backend/cpu/compile/diagnostics.hpp"
#include "tuner/backend/cpu/compile/unsupported.hpp"
#include "tuner/backend/cpu/text.hpp"

namespace tuner::cpu {
namespace {

// Splits preprocessed C++ into words, literals and single characters, and follows its line marks.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : text_(text) {}

  // Empty at the end.
  std::string_view next() {
    skip_blanks();
    start_ = end_;
    if (end_ == text_.size()) return {};
    if (text_[end_] == '"' || text_[end_] == '\'') {
      skip_quoted();
    } else if (is_word_character(text_[end_])) {
      skip_word();
    } else {
      ++end_;
    }
    return text_.substr(start_, end_ - start_);
  }

  // Just after a "(", reads up to its ")" and gives the tokens between them.
  std::vector<std::string_view> rest_of_brackets() {
    std::vector<std::string_view> inside;
    int depth = 1;
    for (std::string_view token = next(); !token.empty(); token = next()) {
      depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
      if (depth == 0) break;
      inside.push_back(token);
    }
    return inside;
  }

  // These describe the last token.
  [[nodiscard]] std::size_t start() const { return start_; }
  [[nodiscard]] std::size_t end() const { return end_; }
  [[nodiscard]] bool is_users() const { return is_users_; }
  // Preprocessing keeps only the column of a line's first token. The file's name keeps the escapes
  // of a string literal.
  [[nodiscard]] std::string place() const {
    const std::size_t column = text_.find_first_not_of(" \t", line_start_) - line_start_ + 1;
    return fmt::format("{}:{}:{}", file_, line_, column);
  }

 private:
  void skip_blanks() {
    while (end_ < text_.size()) {
      if (text_[end_] == '#' && end_ == line_start_) {
        read_directive();
      } else if (text_[end_] == '\n') {
        ++line_;
        line_start_ = ++end_;
      } else if (text_[end_] == ' ' || text_[end_] == '\t' || text_[end_] == '\r') {
        ++end_;
      } else {
        return;
      }
    }
  }

  // A line mark is `# 12 "file" flags`, where flag 3 means a system header.
  void read_directive() {
    const std::string_view line = text_.substr(end_, text_.find('\n', end_) - end_);
    end_ += line.size();
    const auto number = leading_number(line.substr(1));
    const std::size_t open = line.find('"');
    const std::size_t close = line.rfind('"');
    if (!number || open == close) return;
    line_ = *number - 1;
    file_ = line.substr(open + 1, close - open - 1);
    is_users_ = !is_internal_file(file_) && !contains(line.substr(close), "3");
  }

  void skip_quoted() {
    const char quote = text_[end_++];
    while (end_ < text_.size() && text_[end_] != quote && text_[end_] != '\n') {
      end_ += text_[end_] == '\\' ? 2 : 1;
    }
    end_ = std::min(end_ + 1, text_.size());
  }

  void skip_word() {
    const bool is_number = is_digit(text_[end_]);
    while (end_ < text_.size() &&
           (is_word_character(text_[end_]) || (is_number && text_[end_] == '\''))) {
      ++end_;
    }
    if (text_.substr(end_ - 1).starts_with("R\"")) skip_raw_string();
  }

  void skip_raw_string() {
    const std::size_t open = text_.find('(', end_);
    const std::string closing = fmt::format("){}\"", text_.substr(end_ + 1, open - end_ - 1));
    const std::size_t close = text_.find(closing, open);
    const std::size_t stop =
        close == std::string_view::npos ? text_.size() : close + closing.size();
    line_ += std::ranges::count(text_.substr(end_, stop - end_), '\n');
    end_ = stop;
  }

  std::string_view text_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::size_t line_start_ = 0;
  std::string_view file_;
  std::int64_t line_ = 1;
  bool is_users_ = false;
};

std::string note(std::string_view type, std::string_view name, std::string_view value) {
  return fmt::format(R"(({{ static const {0} = {2}; __asm__ volatile("" :: "r"(&{1})); }}))", type,
                     name, value);
}

// Whether the text of an asm statement holds more than blanks.
bool has_instructions(const std::vector<std::string_view>& operands) {
  for (const std::string_view token : operands) {
    if (token == ":") break;
    if (!token.starts_with('"') || !trim(token.substr(1, token.size() - 2)).empty()) return true;
  }
  return false;
}

class Rewriter {
 public:
  explicit Rewriter(std::string_view text) : text_(text), tokens_(text) {}

  std::string run() && {
    for (std::string_view token = tokens_.next(); !token.empty(); token = tokens_.next()) {
      if (tokens_.is_users()) take(token);
    }
    return result_.append(text_.substr(copied_));
  }

 private:
  void take(std::string_view token) {
    if (token == "__launch_bounds__") {
      take_launch_bounds();
    } else if (token == "asm" || token == "__asm" || token == "__asm__") {
      take_asm();
    } else if (is_word_character(token[0])) {
      check_name(token);
    } else if (bounds_) {
      look_for_body(token);
    }
  }

  void check_name(std::string_view name) {
    if (!checked_names_.insert(name).second) return;
    if (const auto message = refusal_of_name(name)) {
      throw CompileFailure(fmt::format("{}: error: {}\n", tokens_.place(), *message));
    }
  }

  void take_launch_bounds() {
    const std::size_t start = tokens_.start();
    if (tokens_.next() != "(") return;
    std::string arguments;
    const char* previous_end = nullptr;
    for (const std::string_view token : tokens_.rest_of_brackets()) {
      if (token.data() != previous_end) arguments += ' ';
      arguments += token;
      previous_end = token.data() + token.size();
    }
    // A call, since a ">" in an argument would end a template's list.
    bounds_ = fmt::format("::tuner_cpu_first({})", arguments);
    replace_from(start, "");
  }

  void look_for_body(std::string_view token) {
    if (token == "(") tokens_.rest_of_brackets();
    if (token == "{") {
      const std::string declaration = fmt::format("long long {}", launch_bound_note);
      replace_from(tokens_.start(), "{" + note(declaration, launch_bound_note, *bounds_) + ";");
    }
    if (token == "{" || token == ";") bounds_.reset();
  }

  // An empty statement only restrains the optimiser, and its operands may name PTX registers.
  void take_asm() {
    const std::size_t start = tokens_.start();
    const std::string error =
        fmt::format(R"("{}: error: {}\n")", tokens_.place(), refusal("inline PTX", "asm"));
    std::string_view token = tokens_.next();
    while (!token.empty() && token != "(") token = tokens_.next();
    replace_from(start, has_instructions(tokens_.rest_of_brackets())
                            ? note(fmt::format("char {}[]", error_note), error_note, error)
                            : R"(__asm__ volatile("" ::: "memory"))");
  }

  // Replaces all from `start` to the end of the last token, and keeps the lines where they were.
  void replace_from(std::size_t start, std::string_view replacement) {
    result_.append(text_.substr(copied_, start - copied_)).append(replacement);
    copied_ = tokens_.end();
    result_.append(std::ranges::count(text_.substr(start, copied_ - start), '\n'), '\n');
  }

  std::string_view text_;
  Tokens tokens_;
  std::string result_;
  std::size_t copied_ = 0;
  std::optional<std::string> bounds_;  // Those of the function whose body is yet to come.
  std::set<std::string_view> checked_names_;
};

}  // namespace

bool may_need_rewriting(std::string_view users_text) {
  return contains(users_text, "__launch_bounds__") || contains(users_text, "asm") ||
         mentions_refused_name(users_text);
}

std::string rewrite(std::string_view preprocessed) { return Rewriter(preprocessed).run(); }

}  // namespace tuner::cpu
