#include "tuner/language/syntax/cursor.hpp"

#include <fmt/core.h>

#include <vector>

#include "tuner/language/expression/separators.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

std::string_view closer_of(const Token& open) {
  if (open.is("(")) return ")";
  return open.is("[") ? "]" : "}";
}

std::string_view describe_lookalike(const Token& token) {
  if (token.is_any({"\u2018", "\u2019", "\u201c", "\u201d", "\u201e"}))
    return "a typographic quote";
  if (token.is_any({"\u2010", "\u2011", "\u2013", "\u2014", "\u2212"})) return "a typographic dash";
  if (token.is_any({"\u00a0", "\u202f"})) return "a non-breaking space";
  if (token.is_any({"\u3000", "\ufeff"}) || (token.text >= "\u2000" && token.text < "\u2010")) {
    return "a special or invisible space";
  }
  return "a typographic character";
}

}  // namespace

Cursor::Cursor(const LexedFile& file, Tokens tokens) : file_(&file), rest_(tokens) {
  if (tokens.empty() && (file.tokens().empty() || tokens.data() == file.tokens().data())) return;
  const Token& last = *(tokens.data() + tokens.size() - 1);
  end_.line = last.line;
  end_.column = last.column + static_cast<int>(last.text.size());
}

const Token& Cursor::next() { return at_end() ? end_ : take(1).front(); }

Tokens Cursor::take(std::size_t count) {
  const Tokens taken = rest_.first(count);
  rest_ = rest_.subspan(count);
  return taken;
}

bool Cursor::accept(std::string_view spelling) {
  if (!peek().is(spelling)) return false;
  next();
  return true;
}

void Cursor::expect(std::string_view spelling, std::string_view hint) {
  if (!accept(spelling)) fail_expected(quote(spelling), hint);
}

const Token& Cursor::expect_identifier(std::string_view what, std::string_view hint) {
  if (!peek().is_identifier()) fail_expected(what, hint);
  return next();
}

void Cursor::expect_end(std::string_view hint) const {
  if (!at_end()) fail("unexpected " + quote(peek().text), hint);
}

void Cursor::fail(std::string_view message, std::string_view hint) const {
  file_->fail(peek(), message, hint);
}

void Cursor::fail_expected(std::string_view what, std::string_view hint) const {
  if (at_end()) fail(fmt::format("expected {} here", what), hint);
  fail(fmt::format("expected {}, not {}", what, quote(peek().text)), hint);
}

void reject_lookalikes(const LexedFile& file, Tokens tokens) {
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::lookalike) continue;
    file.fail(token, fmt::format("{} is {}", quote(token.text), describe_lookalike(token)),
              "retype it in plain ASCII; such characters come with text pasted from documents");
  }
}

void check_brackets(const LexedFile& file, Tokens tokens) {
  std::vector<const Token*> open;
  for (const Token& token : tokens) {
    if (token.kind == Token::Kind::symbol && token.text.find_first_of("\"'") != std::string::npos) {
      file.fail(token, "this quote is never closed", "close it on the same line");
    }
    if (token.opens()) open.push_back(&token);
    if (open.size() > limits::nesting) {
      file.fail(token, fmt::format("brackets nest deeper than the limit of {}", limits::nesting),
                "name the inner parts with `let`");
    }
    if (!token.closes()) continue;
    if (open.empty()) {
      file.fail(token, quote(token.text) + " closes nothing", "remove it, or add its partner");
    }
    if (!token.is(closer_of(*open.back()))) break;
    open.pop_back();
  }
  if (open.empty()) return;
  file.fail(*open.back(), quote(open.back()->text) + " is never closed",
            fmt::format("add '{}'; to go on to the next line, end this one with \\",
                        closer_of(*open.back())));
}

Cursor argument_cursor(const LexedFile& argument) {
  reject_lookalikes(argument, argument.tokens());
  check_brackets(argument, argument.tokens());
  reject_separators(argument, argument.tokens());
  return {argument, argument.tokens()};
}

}  // namespace tuner
