#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "tuner/language/syntax/lexed_file.hpp"

namespace tuner {

// Reads the tokens of a directive, or of a part of one, from left to right.
class Cursor {
 public:
  // `tokens` are some of those of `file`.
  Cursor(const LexedFile& file, Tokens tokens);

  [[nodiscard]] const LexedFile& file() const { return *file_; }
  [[nodiscard]] Tokens rest() const { return rest_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  // Past the end, an empty token placed just after the last one.
  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const {
    return ahead < rest_.size() ? rest_[ahead] : end_;
  }
  [[nodiscard]] Position position() const { return file_->position(peek()); }

  const Token& next();
  Tokens take(std::size_t count);
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling, std::string_view hint);
  const Token& expect_identifier(std::string_view what, std::string_view hint);
  void expect_end(std::string_view hint) const;

  // These point at the next token.
  [[noreturn]] void fail(std::string_view message, std::string_view hint) const;
  [[noreturn]] void fail_expected(std::string_view what, std::string_view hint) const;

 private:
  const LexedFile* file_;
  Tokens rest_;
  Token end_;
};

// Fails on typographic characters, which look like the ASCII that was meant.
void reject_lookalikes(const LexedFile& file, Tokens tokens);

// Fails on brackets that do not pair up or nest too deeply, and on open quotes.
void check_brackets(const LexedFile& file, Tokens tokens);

// Over all of a command-line argument, once it has passed both checks and reject_separators().
Cursor argument_cursor(const LexedFile& argument);

}  // namespace tuner
