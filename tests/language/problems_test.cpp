#include <doctest/doctest.h>

#include "tests/language/templates.hpp"

using namespace tuner;
using namespace tuner::testing;

namespace {

std::string described(const Template& kt, const std::vector<Problem>& problems) {
  std::string text;
  for (const Problem& problem : problems) text += describe(kt, problem) + ";";
  return text;
}

std::string problems_of(std::string_view brief, const Overrides& overrides = {}) {
  const Template kt = parse_brief(brief);
  return described(kt, list_problems(kt, overrides, {}));
}

constexpr std::string_view paired = "% size (r, c) = (1, 2), (3, 2), (5, 6)\n% size n = r * c";

}  // namespace

TEST_CASE("a number with thousands separators is not taken for a list") {
  check_mistakes({
      {"% size n = @1,000,000", "write 1000000;"},
      {"% size n = 7, @2,500,000", "'2,500,000' has thousands separators"},
      {"% size n = @16,777,216", "write 16777216;"},
      {"% size n = 1\n% verify n = 3, @65,536, 100", "write 65536;"},
      {"% param P = @1,024", "write 1024;"},
      {"% size n = @1 500", "write 1500;"},
      {"% size n = @1_000", "write 1000"},
      {"% size n = @1.000.000", "write 1000000"},
      {"% in float x[4] = random(@1,000)", "thousands separators"},
  });
  const auto sizes = [](const char* argument) {
    return problems_of("% size n = 1", {.sizes = {argument}});
  };
  for (const char* argument : {"n=1,000,000", "n=10, 000", "n=4,096", "n=262,144", "n=1 000",
                               "n=3,145,728", "n=999,999", "n=1,234,567"})
    CHECK(holds(error_of([&] { sizes(argument); }), "has thousands separators"));
  CHECK(sizes("n=64,128,256") == "n=64;n=128;n=256;");
  CHECK(sizes("n=1,127,333") == "n=1;n=127;n=333;");
  CHECK(sizes("n=64,512") == "n=64;n=512;");
  CHECK(sizes("n=1, 234, 567") == "n=1;n=234;n=567;");
  CHECK(sizes("n=32, 768") == "n=32;n=768;");
  CHECK(sizes("n=1,32,768") == "n=1;n=32;n=768;");
  CHECK(sizes("n=0,1,1000,1'000'000") == "n=0;n=1;n=1000;n=1000000;");
  CHECK(problems_of("% size (r, c) = (32,768)") == "r=32 c=768;");
}

TEST_CASE("lines multiply, tuples pair, and no problem comes twice") {
  CHECK(problems_of("") == ";");
  CHECK(problems_of("% size a = 1, 2, 1\n% size b = 3, 4") == "a=1 b=3;a=1 b=4;a=2 b=3;a=2 b=4;");
  CHECK(problems_of(paired) == "r=1 c=2 n=2;r=3 c=2 n=6;r=5 c=6 n=30;");
  CHECK(problems_of("% fixed T = char, int\n% size n = 8 / sizeof(T)") == "n=8 T=char;n=2 T=int;");
}

TEST_CASE("options replace sizes, and the sizes computed from them follow") {
  CHECK(problems_of(paired, {{"r=1<<3"}}) == "r=8 c=2 n=16;r=8 c=6 n=48;");
  CHECK(problems_of(paired, {{"(r,c)=(1,2),(3,4)"}}) == "r=1 c=2 n=2;r=3 c=4 n=12;");
  CHECK(problems_of(paired, {{"r=1,2,c=min(7,9)"}}) == "r=1 c=7 n=7;r=2 c=7 n=14;");
  CHECK(problems_of(paired, {{"r=1", "c=1", "n=r+4", "n=1e3"}}) == "r=1 c=1 n=5;r=1 c=1 n=1000;");
  CHECK(problems_of("% fixed T = char\n% size n = sizeof(T)", {{}, {"T=double"}}) ==
        "n=8 T=double;");
}

TEST_CASE("a bad option says what is known") {
  const auto error = [](const Overrides& overrides) {
    return error_of([&] { problems_of(paired, overrides); });
  };
  CHECK(error({{"m=1"}}) == "--size:1:1: error: unknown size 'm'\n  hint: the sizes are r, c, n");
  CHECK(holds(error({{"r=-1"}}), "negative"));
  CHECK(holds(error({{"r=n"}}), "cannot be computed from 'n'"));
  CHECK(holds(error({{"r=1", "(r,c)=(1,2)"}}), "twice"));
  CHECK(holds(error({{""}}), "expected the name of a size"));
  CHECK(holds(error({{}, {"r=1"}}), "is a size"));
  std::string many;
  for (char name = 'a'; name <= 'z'; ++name) many += std::string("% size ") + name + " = 1, 2\n";
  CHECK(holds(error_of([&] { problems_of(many); }), "limit of 10000"));
}

TEST_CASE("--param replaces values, in the template's spelling") {
  const Template kt =
      parse_brief("% param A = 0.5f, 1.0f\n% param B = 1\n% param C = 7\n#if B\n#endif");
  const auto values = param_values(kt, {.params = {"A=1,0.5,0.25", "B=2..4"}});
  CHECK(describe(kt, {values[0][0], values[1][2], values[2][0]}) == "A=1.0f B=4 C=7");
  CHECK(values[0].size() == 3);
  CHECK(holds(error_of([&] { param_values(kt, {.params = {"D=1"}}); }), "has A, B, C"));
  CHECK(holds(error_of([&] { param_values(kt, {.params = {"B=fast"}}); }), "#if cannot test"));
}

TEST_CASE("verify lines change the sizes that they name, and those computed from them") {
  const Sample sample(
      "% size a = 10\n% size b = 20\n% size n = a + b\n% size z = 5\n"
      "% verify a = 1, 10\n% verify b = 20, b + 1");
  CHECK(described(sample.kt, verify_problems(sample.kt, sample.scope())) ==
        "a=1 b=20 n=21 z=5;a=1 b=21 n=22 z=5;a=10 b=21 n=31 z=5;");
  CHECK(independent_sizes(sample.kt) == std::vector<std::size_t>{0, 1, 3});
  const Sample plain("% size a = 1");
  CHECK(verify_problems(plain.kt, plain.scope()).empty());
}

TEST_CASE("with_sizes derives sizes by the row that gave them, and keeps overridden ones") {
  Sample sample("% size a = 10\n% size n = 2 * a, 3 * a");
  sample.problem.sizes = {10, 30};
  CHECK(describe(sample.kt, with_sizes(sample.kt, sample.scope(), {{0, 7}})) == "a=7 n=21");
  sample.problem.sizes = {10, 99};
  CHECK(describe(sample.kt, with_sizes(sample.kt, sample.scope(), {{0, 7}})) == "a=7 n=99");
}

TEST_CASE("the first unmet requirement is named") {
  const Sample sample("% param B = 48\n% require B > 1\n% require B % 32 == 0\n% require B / 0");
  CHECK(unmet_requirement(sample.kt, sample.scope())->text() == "B % 32 == 0");
}
