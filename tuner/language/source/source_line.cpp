#include "tuner/language/source/source_line.hpp"

#include <fmt/core.h>

#include <set>

#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/cursor.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

// A compiler would pass over these lines in silence, and so would we.
void catch_near_misses(const LexedFile& file, Tokens tokens) {
  std::vector<Token> plain;
  for (std::size_t index = 0; index < tokens.size() && plain.size() < 4; ++index) {
    if (tokens[index].kind != Token::Kind::lookalike) plain.push_back(tokens[index]);
  }
  if (plain.size() < 3 || !plain[0].is("#") || !plain[1].is("pragma")) return;
  if (plain[2].is("tuner")) return reject_lookalikes(file, tokens);
  if (token_at(plain, 3).is_identifier() && closest(plain[2].text, {"tuner"})) {
    file.fail(plain[2], "unknown pragma " + quote(plain[2].text), "did you mean '#pragma tuner'?");
  }
}

SourceLine classify(const LexedFile& file, Tokens tokens) {
  SourceLine line{&file, tokens};
  if (tokens.front().is("#") || tokens.front().kind == Token::Kind::lookalike) {
    catch_near_misses(file, tokens);
  }
  if (!tokens.front().is("#")) return line;
  const bool is_tuner = token_at(tokens, 1).is("pragma") && token_at(tokens, 2).is("tuner");
  const std::size_t keyword = is_tuner ? 2 : std::min<std::size_t>(1, tokens.size() - 1);
  line.keyword = tokens[keyword].text;
  line.operands = tokens.subspan(keyword + 1);
  if (line.is_tuner() && !is_tuner) {
    file.fail(tokens[keyword], "unknown preprocessor line", "did you mean '#pragma tuner'?");
  }
  return line;
}

void mark_guard(std::vector<SourceLine>& lines) {
  const std::size_t first = !lines.empty() && lines[0].keyword == "pragma" ? 1 : 0;
  if (lines.size() < first + 3 || lines[first].keyword != "ifndef" ||
      lines[first + 1].keyword != "define" ||
      token_at(lines[first].operands, 0).text != token_at(lines[first + 1].operands, 0).text) {
    return;
  }
  // With nothing else in it, this is a default value.
  if (lines.size() == first + 3) return;
  int depth = 0;
  for (std::size_t index = first; index + 1 < lines.size(); ++index) {
    depth += int{lines[index].opens_condition()} - int{lines[index].closes_condition()};
    if (depth == 0 || (depth == 1 && lines[index].continues_condition())) return;
  }
  lines[first].is_guard = lines[first + 1].is_guard = true;
}

void mark_conditions(const LexedFile& file, std::vector<SourceLine>& lines) {
  std::vector<const SourceLine*> open;
  for (SourceLine& line : lines) {
    line.is_conditional = !open.empty() && !open.back()->is_guard;
    if (line.opens_condition()) open.push_back(&line);
    if (open.size() > limits::nesting) {
      file.fail(line.tokens.front(),
                fmt::format("#if nests deeper than the limit of {}", limits::nesting),
                "flatten the conditions");
    }
    if ((line.continues_condition() || line.closes_condition()) && open.empty()) {
      file.fail(line.tokens.front(), fmt::format("#{} without #if", line.keyword),
                "remove it, or add the #if");
    }
    if (line.closes_condition()) open.pop_back();
  }
  if (!open.empty()) file.fail(open.back()->tokens.front(), "this #if never ends", "add #endif");
}

}  // namespace

bool SourceLine::tests_existence(std::size_t index) const {
  if (keyword.ends_with("def")) return keyword != "undef";
  const std::size_t before = token_at(operands, index - 1).is("(") ? index - 2 : index - 1;
  return token_at(operands, before).is("defined");
}

std::vector<SourceLine> split_lines(const LexedFile& file, bool is_header) {
  std::vector<SourceLine> lines;
  for (Tokens rest = file.tokens(); !rest.empty();) {
    std::size_t length = 1;
    while (length < rest.size() && !rest[length].starts_line) ++length;
    lines.push_back(classify(file, rest.first(length)));
    rest = rest.subspan(length);
  }
  if (is_header) mark_guard(lines);
  mark_conditions(file, lines);
  for (const SourceLine& line : lines) {
    if (line.is_tuner() && is_header) {
      file.fail(line.tokens.front(), "a tuner directive may not be in an included file",
                "move it into the template");
    }
    if (line.is_tuner() && line.is_conditional) {
      file.fail(
          line.tokens.front(), "a tuner directive may not be inside #if",
          "move it out; use `require`, or `if` after a launch; to disable it, comment it out");
    }
  }
  return lines;
}

Definition read_definition(Tokens operands, Position position) {
  Definition definition{.name = std::string(token_at(operands, 0).text),
                        .position = std::move(position)};
  definition.takes_arguments = token_at(operands, 1).is("(") && !operands[1].spaced;
  const std::size_t head =
      std::min(definition.takes_arguments ? find_closing(operands, 1) + 1 : 1, operands.size());
  std::set<std::string_view> parameters;
  for (std::size_t index = 1; index < head; ++index) parameters.insert(operands[index].text);
  for (const Token& token : operands.subspan(head)) {
    if ((token.is_identifier() || token.is("##")) && !parameters.contains(token.text)) {
      definition.uses.emplace_back(token.text);
    }
  }
  definition.is_empty = head == operands.size();
  return definition;
}

}  // namespace tuner
