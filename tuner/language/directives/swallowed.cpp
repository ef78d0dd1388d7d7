#include "tuner/language/directives/swallowed.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/support/text.hpp"

namespace tuner {
namespace {

bool starts_directive(Tokens tokens) {
  return token_at(tokens, 0).is("#") && token_at(tokens, 1).is("pragma") &&
         token_at(tokens, 2).is("tuner");
}

// Reads the comments in the gaps between a file's tokens.
class CommentReader {
 public:
  explicit CommentReader(const LexedFile& file) : file_(file), text_(file.text()) {}

  // `in_directive` says whether the gap opens on the line of one.
  void read(std::size_t at, std::size_t end, bool in_directive) const {
    while (at < end) {
      const std::string_view rest = text_.substr(at, end - at);
      if (rest.starts_with("//")) {
        at = skip_line_comment(at, in_directive);
      } else if (rest.starts_with("/*")) {
        at = skip_block_comment(at);
      } else if (rest.starts_with('\\')) {
        at = line_end(at) + 1;
      } else {
        in_directive = in_directive && !rest.starts_with('\n');
        ++at;
      }
    }
  }

 private:
  [[nodiscard]] std::size_t line_end(std::size_t at) const {
    return std::min(text_.find('\n', at), text_.size());
  }

  [[nodiscard]] std::string_view line_from(std::size_t at) const {
    return trim(text_.substr(at, line_end(at) - at));
  }

  [[nodiscard]] std::size_t skip_line_comment(std::size_t start, bool in_directive) const {
    std::size_t at = start;
    while (line_from(at).ends_with('\\') && line_end(at) < text_.size()) {
      at = line_end(at) + 1;
      const std::string_view next = line_from(at);
      const bool is_directive = starts_directive(tokenize(next));
      if (!is_directive && (!in_directive || next.empty() || next.starts_with("//"))) continue;
      throw InputError(
          position_at(start),
          fmt::format("this comment ends in a backslash, so it swallows {} line {}",
                      is_directive ? "the directive on" : "all of", position_at(at).line),
          "remove the backslash; to go on after a comment, write it as /* … */");
    }
    return line_end(at);
  }

  // One that was not closed runs on to the end of the next comment.
  [[nodiscard]] std::size_t skip_block_comment(std::size_t start) const {
    const std::size_t end = std::min(text_.find("*/", start + 2), text_.size());
    const std::string_view body = text_.substr(start + 2, end - start - 2);
    if (body.find("/*") == std::string_view::npos) return end + 2;
    for (std::size_t at = line_end(start) + 1; at < end; at = line_end(at) + 1) {
      if (!starts_directive(tokenize(line_from(at)))) continue;
      throw InputError(position_at(start),
                       fmt::format("this comment is not closed before the next /*, so it swallows "
                                   "the directive on line {}",
                                   position_at(at).line),
                       "close it with */; to turn a directive off, start its line with //");
    }
    return end + 2;
  }

  [[nodiscard]] Position position_at(std::size_t offset) const {
    const std::string_view before = text_.substr(0, offset);
    const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    return {file_.name(), 1 + static_cast<int>(std::ranges::count(before, '\n')),
            1 + static_cast<int>(std::ranges::count_if(line, starts_character))};
  }

  const LexedFile& file_;
  std::string_view text_;
};

}  // namespace

void reject_swallowed_directives(const LexedFile& file) {
  const CommentReader comments(file);
  const Tokens tokens = file.tokens();
  std::size_t gap = 0;
  bool in_directive = false;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    comments.read(gap, token.begin, in_directive);
    gap = token.end;
    const bool is_directive = starts_directive(tokens.subspan(at));
    if (token.starts_line) in_directive = is_directive;
    if (token.starts_line || !is_directive) continue;
    const int line_before = tokens[at - 1].line;
    if (line_before == token.line)
      file.fail(token, "a directive must start its line", "move it to a line of its own");
    file.fail(token,
              fmt::format("line {} swallows this directive: a backslash or a comment joins the two",
                          line_before),
              "remove the backslash, or start the directive on a new line after the comment");
  }
  comments.read(gap, file.text().size(), in_directive);
}

}  // namespace tuner
