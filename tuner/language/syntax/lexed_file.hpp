#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tuner/language/syntax/token.hpp"
#include "tuner/support/error.hpp"

namespace tuner {

// A file as people save it, cut into tokens that know their place. They view this object.
class LexedFile {
 public:
  // Throws InputError if `bytes` are not text, or end inside a comment.
  LexedFile(std::string name, std::string_view bytes);
  LexedFile(const LexedFile&) = delete;
  LexedFile& operator=(const LexedFile&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  // In UTF-8, with no BOM and only "\n" for line ends. Token::begin and end are offsets into it.
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] Tokens tokens() const { return tokens_; }

  [[nodiscard]] Position position(const Token& token) const {
    return {name_, token.line, token.column};
  }
  [[noreturn]] void fail(const Token& token, std::string_view message, std::string_view hint) const;

 private:
  std::string name_;
  std::string text_;
  std::string spliced_;  // Without `\` continuations.
  std::vector<Token> tokens_;
};

}  // namespace tuner
