#include "tuner/language/key.hpp"

#include <doctest/doctest.h>

#include <random>

#include "tests/language/templates.hpp"

using namespace tuner;
using namespace tuner::testing;

namespace {

constexpr std::string_view original = R"(% size n = 1024
% fixed T = float
#define F(x) x
% param BLOCK = 32, 64
% param SCALE = 1, 2
% let tile = BLOCK * 2
% let last = n - 1
% in T src[n] = random(0, 1)
% out T dst[n]
% value float a = 2
% launch copy<<<ceil_div(n, tile), BLOCK>>>(dst, src, SCALE, 0.5)
% expect dst[i] = src[last - i]
% tolerance dst rel 1e-3
% verify n = 7
% options --use_fast_math
% arch sm_90
__global__ void copy(T* dst, const T* src, int scale, float h) { dst[0] = src[0] + 1; }
)";

std::string key_after(std::string_view from, std::string_view to) {
  std::string brief(original);
  brief.replace(brief.find(from), from.size(), to);
  return source_key(parse_brief(brief));
}

using Edits = std::vector<std::pair<std::string, std::string>>;

// With params A and B, and `expect y[i] = f(i)`.
std::string oracle_params_of(std::string_view source) {
  const Template kt =
      parse_brief("% param A = 1\n% param B = 1\n% out int y[1]\n% expect y[i] = f(i)\n" +
                  std::string(source) + "\n__global__ void k() { int i = A + B + f(0); }");
  std::string names;
  for (const std::size_t index : oracle_params(kt)) names += kt.params[index].name;
  return names;
}

bool needs_source(std::string_view lines) {
  return parse_brief("% size n = 4\n% fixed T = float, __half\n% in T x[n]\n% out T y[n]\n" +
                     std::string(lines))
      .oracle_needs_source;
}

}  // namespace

TEST_CASE("keys are frozen: if this fails, every stored result has been orphaned") {
  CHECK(source_key(parse_brief(original)) == "cade3029b066f5052b3256fe1d27d9a4");
}

TEST_CASE("edits that cannot change a result keep the key") {
  const std::string key = source_key(parse_text(spell_out(original), "elsewhere/other.kt"));
  for (const auto& edit : Edits{{"1024", "1, 2"},
                                {"= float", "= float, double"},
                                {"32, 64", "32..1024 step 32 default 64"},
                                {"1, 2", "1, 2.5"},
                                {"% arch", "% let cap = 512\n% require BLOCK < cap\n% arch"},
                                {"% arch", "% bytes n\n% flops n\n% arch"},
                                {"n, tile", "n, (BLOCK*2)"},
                                {"1e-3", "0.001"},
                                {"% options", "% options -Iinc"}}) {
    INFO(edit.second);
    CHECK(key_after(edit.first, edit.second) == key);
  }
}

TEST_CASE("edits that could change a result change the key") {
  const std::string key = source_key(parse_brief(original));
  for (const auto& edit :
       Edits{{"+ 1;", "+ 2;"},
             {"F(x)", "F (x)"},
             {"BLOCK * 2", "BLOCK * 4"},
             {"n - 1", "n - 2"},
             {"random(0, 1)", "random(0, 2)"},
             {"in T", "inout T"},
             {"dst[n]", "dst[n + 1]"},
             {"a = 2", "a = 3"},
             {"dst, src, S", "src, dst, S"},
             {"0.5)", "0.25)"},
             {"0.5)", "0.5) with cooperative"},
             {"0.5)", "0.5) if n"},
             {"BLOCK>>>", "BLOCK, 4>>>"},
             {"last - i", "i"},
             {"rel", "abs"},
             {"n = 7", "n = 8"},
             {"--use_fast_math", "-G"},
             {"sm_90", "sm_90a"},
             {"% arch", "% reference copy<<<1, 1>>>()\n% arch"},
             {"% fixed T = float\n#define F(x) x", "#define F(x) x\n% fixed T = float"}}) {
    INFO(edit.second);
    CHECK(key_after(edit.first, edit.second) != key);
  }
}

TEST_CASE("comments, spaces and continuations put in at random keep the key") {
  const std::string text = spell_out(original);
  const std::string key = source_key(parse_text(text, "t.kt"));
  std::mt19937 random(2);
  for (int round = 0; round < 100; ++round) {
    std::string edited;
    for (const char character : text) {
      if (random() % 30 == 0) edited += "\\\r\n";
      if (character == ' ' && random() % 4 == 0) edited += "\t/* ' \n */";
      if (character == '\n' && random() % 2 == 0) edited += " // \"é\n";
      edited += character;
    }
    INFO(edited);
    CHECK(source_key(parse_text(edited, "t.kt")) == key);
  }
}

TEST_CASE("a template damaged at random is parsed or refused with a position") {
  const std::string text = spell_out(original);
  std::mt19937 random(3);
  for (int round = 0; round < 2000; ++round) {
    std::string damaged = text;
    damaged.replace(random() % text.size(), random() % 8, text, random() % text.size(),
                    random() % 8);
    const std::string error = error_of([&] { source_key(parse_text(damaged, "t.kt")); });
    CHECK((error.empty() || (error.starts_with("t.kt:") && holds(error, "hint: "))));
  }
}

TEST_CASE("the oracle depends on the params that its code can reach") {
  CHECK(oracle_params_of("__device__ int f(int i) { return i; }").empty());
  CHECK(oracle_params_of("constexpr int c = A;\nnamespace n { int g() { return c; } }\nint f(int) "
                         "{ return n::g(); }") == "A");
  CHECK(oracle_params_of(
            "#if B\n#define C 1\n#else\n#define C 2\n#endif\nint f(int) { return C; }") == "B");
  CHECK(oracle_params_of("#if B\n#else\nint f(int);\n#endif") == "B");
  CHECK(oracle_params_of("typedef struct __align__(8) { int a[A]; } S;\nint f(S);") == "A");
  CHECK(oracle_params_of("enum { e = B };\nint f(int) { return e; }") == "B");
  CHECK(oracle_params_of("S operator+(S, S) { return A; }\nint f(int);") == "A");
  CHECK(holds(oracle_params_of("#define MAKE(x) int x(int) { return A; }\nMAKE(f)"), "A"));
  CHECK(oracle_params_of("#define f(i) x ## i") == "AB");
  CHECK(oracle_params_of("int f(int);\n__global__ void r() {}\n% reference r<<<B, 1>>>(y)") == "B");
  CHECK(oracle_params_of("% out int unchecked[1]") == "AB");
  const Template kt =
      parse_brief("% param A = 1\n% param B = 1\nstruct S { int a[B]; };\n% require sizeof(S)");
  CHECK(params_behind(kt, kt.sized_types[0]) == std::vector<std::size_t>{1});
}

TEST_CASE("the oracle does without the source only when that is safe") {
  CHECK_FALSE(needs_source("% expect y[j] = x[j]\n__global__ void k(T* y) { y[0] = sqrtf(1); }"));
  CHECK_FALSE(needs_source("% expect y[i] = 2.0f * sqrtf(x[min(i, n - 1)]) + T_IS_float"));
  CHECK(needs_source("% expect y[i] = helper(x[i])"));
  CHECK(needs_source("% expect y[i] = sqrtf(x[i])\n__device__ float sqrtf(int);"));
  CHECK(needs_source("% expect y[i] = x[i] * M_PI\n#define M_PI 3"));
  CHECK(needs_source("% expect y[i] = x[i] + x[i]\nT operator+(T, T);"));
  CHECK(needs_source("% expect y[i] = 0\n% value Shape s = {}"));
  CHECK(needs_source("% expect y[i] = 0\n% fixed U = int, Pair\n% in U z[1]"));
  CHECK(needs_source("% reference r<<<1, 1>>>(y)"));
  CHECK(needs_source(""));
}
