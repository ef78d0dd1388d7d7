#include "tuner/language/syntax/lexed_file.hpp"

#include <fmt/core.h>

#include <utility>

#include "tuner/language/limits.hpp"
#include "tuner/support/decode.hpp"

namespace tuner {
namespace {

std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text[index] == '\n' && index > 0 && text[index - 1] == '\r') continue;
    plain += text[index] == '\r' ? '\n' : text[index];
  }
  return plain;
}

// Of the continuation at `offset`, if there is one. Like compilers, allows blanks after the `\`.
std::size_t splice_length(std::string_view text, std::size_t offset) {
  if (text[offset] != '\\') return 0;
  const std::size_t end = text.find_first_not_of(" \t", offset + 1);
  return end != std::string_view::npos && text[end] == '\n' ? end + 1 - offset : 0;
}

std::string without_splices(std::string_view text) {
  std::string spliced;
  spliced.reserve(text.size());
  for (std::size_t offset = 0; offset < text.size();) {
    const std::size_t length = splice_length(text, offset);
    if (length == 0) spliced += text[offset];
    offset += std::max<std::size_t>(length, 1);
  }
  return spliced;
}

// Walks through a text in step with its spliced form. Columns count characters, not bytes.
struct Walk {
  std::string_view text;
  std::size_t offset = 0;
  std::size_t spliced_offset = 0;
  int line = 1;
  int column = 1;

  void skip_splices() {
    while (const std::size_t length = splice_length(text, offset)) {
      offset += length;
      ++line;
      column = 1;
    }
  }

  void move_to(std::size_t target) {
    for (; spliced_offset < target; ++spliced_offset, ++offset) {
      skip_splices();
      if (text[offset] == '\n') {
        ++line;
        column = 1;
      } else if ((text[offset] & 0xc0) != 0x80) {
        ++column;
      }
    }
  }
};

}  // namespace

LexedFile::LexedFile(std::string name, std::string_view bytes) : name_(std::move(name)) {
  if (bytes.size() > limits::file_bytes) {
    fail({}, fmt::format("the file is larger than the limit of {} MiB", limits::file_bytes >> 20),
         "keep data in .npy files, and read them with file(\"x.npy\")");
  }
  text_ = with_plain_line_ends(decode_text(std::string(bytes)));
  spliced_ = without_splices(text_);
  Walk walk{text_};
  if (const std::size_t zero = spliced_.find('\0'); zero != std::string::npos) {
    walk.move_to(zero);
    fail({.line = walk.line, .column = walk.column}, "this is not a text file: it has a NUL byte",
         "if it is source code, save it as UTF-8");
  }
  tokens_ = tokenize(spliced_);
  for (Token& token : tokens_) {
    walk.move_to(token.text.data() - spliced_.data());
    walk.skip_splices();
    token.line = walk.line;
    token.column = walk.column;
    token.begin = walk.offset;
    walk.move_to(walk.spliced_offset + token.text.size());
    token.end = walk.offset;
  }
  if (!tokens_.empty() && tokens_.back().kind == Token::Kind::unclosed) {
    const bool is_comment = tokens_.back().text.starts_with("/*");
    fail(tokens_.back(), is_comment ? "this comment never ends" : "this raw string never ends",
         is_comment ? "close it with */" : "close it with )\" and its delimiter");
  }
}

void LexedFile::fail(const Token& token, std::string_view message, std::string_view hint) const {
  throw InputError(position(token), message, hint);
}

}  // namespace tuner
