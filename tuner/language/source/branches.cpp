#include "tuner/language/source/branches.hpp"

namespace tuner {

void Branches::read(const SourceLine& line) {
  if (line.opens_condition()) stack_.push_back({Truth::no, stack_.back().now});
  if (line.opens_condition() || line.continues_condition()) {
    const Truth condition = evaluate(line);
    const Truth reached = stack_.back().remaining;
    stack_.back() = {std::min(reached, condition), std::min(reached, opposite(condition))};
  }
  if (line.closes_condition()) stack_.pop_back();
  const std::string_view name = token_at(line.operands, 0).text;
  if (line.keyword == "define" && is_certain()) define(name);
  if (line.keyword == "undef" && !is_dead()) defined_.erase(std::string(name));
}

bool Branches::could_evaluate(const SourceLine& line) const {
  return line.opens_condition() ? !is_dead() : stack_.back().remaining != Truth::no;
}

Branches::Truth Branches::opposite(Truth truth) {
  if (truth == Truth::maybe) return truth;
  return truth == Truth::yes ? Truth::no : Truth::yes;
}

Branches::Truth Branches::evaluate(const SourceLine& line) const {
  const Token& first = token_at(line.operands, 0);
  if (line.keyword == "else") return Truth::yes;
  if (line.is_guard && is_defined(first) != Truth::yes) return Truth::yes;
  if (line.keyword.ends_with("ndef")) return opposite(is_defined(first));
  if (line.keyword.ends_with("def")) return is_defined(first);
  // Only `0`, `1`, `defined X` and their negations are worked out.
  std::vector<Token> words(line.operands.begin(), line.operands.end());
  std::erase_if(words, [](const Token& token) { return token.is_any({"(", ")"}); });
  const bool is_negated = token_at(words, 0).is_any({"!", "not"});
  const Tokens test = Tokens(words).subspan(is_negated ? 1 : 0);
  Truth truth = Truth::maybe;
  if (test.size() == 1 && test[0].is("0")) truth = Truth::no;
  if (test.size() == 1 && test[0].is("1")) truth = Truth::yes;
  if (test.size() == 2 && test[0].is("defined")) truth = is_defined(test[1]);
  return is_negated ? opposite(truth) : truth;
}

Branches::Truth Branches::is_defined(const Token& name) const {
  return defined_.contains(name.text) ? Truth::yes : Truth::maybe;
}

}  // namespace tuner
