#include <cstdlib>

#include "tests/fuzz/fuzzer.hpp"
#include "tuner/language/expression/expression_parser.hpp"
#include "tuner/language/parse.hpp"
#include "tuner/language/problems.hpp"

using namespace tuner;

namespace {

Expression parse(const Vocabulary& vocabulary, std::string_view text) {
  const LexedFile file("input", text);
  Cursor cursor = argument_cursor(file);
  return parse_expression(cursor, vocabulary, {.name = "the input", .allows_params = true});
}

}  // namespace

void fuzz(std::string_view input) {
  static const Template kt = parse_stored({{"t.kt", R"(
#pragma tuner size n = 9223372036854775807
#pragma tuner fixed T = float, unsigned int
#pragma tuner param B = -1, 0, 64
#pragma tuner param M = 1, fast, 0.5
#pragma tuner let x = -n - 1
#pragma tuner launch k<<<1, 1>>>())"}});
  static const Vocabulary vocabulary(kt);
  static const Problem problem = list_problems(kt, {}, {}).front();

  const Expression expression = parse(vocabulary, input);
  for (std::size_t index = 0; index < 3; ++index) {
    const Configuration configuration = {kt.params[0].values[index], kt.params[1].values[index]};
    const Scope scope{&problem, &configuration};
    // Its text, which messages quote, must mean what it does.
    if (parse(vocabulary, expression.text()).evaluate(scope) != expression.evaluate(scope)) {
      std::abort();
    }
  }
}
