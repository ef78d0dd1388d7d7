#include <doctest/doctest.h>

#include <algorithm>

#include "tests/language/templates.hpp"

using namespace tuner;
using namespace tuner::testing;

namespace {

bool reaches_code(std::string_view source) {
  return parse_brief("% param BLOCK = 32\n% launch k<<<1, BLOCK>>>()\n" + std::string(source))
      .params[0]
      .reaches_code;
}

// The line that a compiler would give to the first `word` in `source`.
int line_of(const std::string& source, std::string_view word) {
  const std::size_t place = source.find(word);
  const std::size_t mark = source.rfind("#line ", place);
  const std::string between = source.substr(mark + 6, place - mark - 6);
  return std::stoi(between) + static_cast<int>(std::ranges::count(between, '\n')) - 1;
}

}  // namespace

TEST_CASE("files work as people save them") {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string text =
        "\xef\xbb\xbf  #  pragma /* é */ tuner size n = \\ " + end + " 1, /*" + end + "*/ oops";
    CHECK(error_of([&] {
            parse_text(text, "é t.kt");
          }).starts_with("é t.kt:3:4: error: unknown name"));
  }
  CHECK(error_of([] { parse_brief("% size /* é */ n = x"); }).starts_with("t.kt:1:32:"));
  CHECK(parse_brief("% si\\\nze n = 1\\\n2").size_lines[0].rows[0][0].evaluate({}) == 12);

  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char16_t unit : std::u16string(u"//é😀\r\n#pragma tuner launch k<<<1, 1>>>()")) {
    little += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
    big += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
  }
  CHECK(holds(Sample(parse_text(little, "t.kt")).instance().source(), "//é😀\n"));
  CHECK(holds(Sample(parse_text(big, "t.kt")).instance().source(), "//é😀\n"));
  CHECK(holds(error_of([&] { parse_text(little.substr(2), "t.kt"); }), "UTF-8"));
  CHECK(holds(error_of([] { parse_text(std::string(9 << 20, ' '), "t.kt"); }), "limit of 8 MiB"));
  check_mistakes({{"% size n =@\u00a01", "non-breaking space"},
                  {"#pragma@\u00a0tuner size n = 1", "non-breaking space"},
                  {"% in int x[1] = file(@“x.npy”)", "typographic quote"},
                  {"% options @–use_fast_math", "typographic dash"},
                  {"int a; @/* b", "never ends"},
                  {"@#if A\n% launch ", "never ends"}});
}

TEST_CASE("a directive inside a comment or a string is none") {
  const Template kt = parse_brief(
      "/*\n% size a = 1\n*/\n// % size b = 1\nauto s = R\"x(\n% size c = 1\n)\"\n)x\";\n"
      "auto t = \"\\\n% size d = 1\";\nchar q = '\"'; auto u = \"/*\"; int v = 1'0;\n"
      "#if 0\ndon't\n#endif\n% size real = 1");
  CHECK(kt.sizes == std::vector<std::string>{"real"});
}

TEST_CASE("the source defines each macro in its place, and keeps the user's line numbers") {
  Sample sample(parse_text(spell_out("int above;\n% param N = -3, \\\n 4 /*\n*/\n% size n = \\\n1\n"
                                     "% fixed T = unsigned int, ns::V<2>\nT below = N;"),
                           "a\"b\\c.kt"));
  const std::string source = sample.instance().source();
  CHECK(source.starts_with("#line 1 \"a\\\"b\\\\c.kt\"\nint above;"));
  CHECK(line_of(source, "#define N (-3)\n") == 2);
  CHECK(line_of(source, "below") == 8);
  CHECK(holds(source, "#define T_IS_unsigned_int 1\n"));
  CHECK(holds(source, "#define T_IS_ns__V_2_ 0\n"));
  CHECK_FALSE(holds(source, "pragma"));
  CHECK(sample.instance().macro_names().size() == 4);
  CHECK_FALSE(holds(sample.instance().fixed_definitions(), "#define N"));

  CHECK_FALSE(sample.instance().oracle_needs_source());
  sample.problem.fixed = parse_values("Other", "--fixed");
  CHECK(holds(sample.instance().source(), "#define T_IS_Other 1\n"));
  CHECK(holds(sample.instance().source(), "#define T_IS_unsigned_int 0\n"));
  CHECK(sample.instance().oracle_needs_source());
}

TEST_CASE("expand replaces params, flags and the lets that are known at compile time") {
  const Sample sample(
      "% fixed T = float\n% param N = -2\n% param V = Vec<T, N>\n% let w = N * N\n% launch "
      "k<w><<<1, 1>>>()");
  CHECK(sample.instance().expand("k< V , 1-N, w, T_IS_float, s.w >") ==
        "k<Vec<float, (-2)>, 1-(-2), 4, 1, s.w>");
  CHECK(sample.kt.params[0].reaches_code);
  CHECK(mentions("a[n] + \"m\"", "n"));
  CHECK_FALSE(mentions("a[nn] + \"n\"", "n"));
}

TEST_CASE("configurations that differ only in launch params have the same source") {
  Sample sample(
      "% param BLOCK = 32, 64\n% launch k<<<1, BLOCK>>>()\n// BLOCK\n#include <cub/cub.cuh>");
  const std::string first = sample.instance().source();
  sample.configuration[0] = sample.kt.params[0].values[1];
  CHECK(sample.instance().source() == first);
  CHECK(sample.instance().macro_names().empty());
  CHECK_FALSE(sample.kt.code.system_include_below_macro);
}

TEST_CASE("a param reaches code by any route that could spell it") {
  CHECK(reaches_code("int a[BLOCK];"));
  CHECK(reaches_code("% options -DX={BLOCK}"));
  CHECK(reaches_code("% options -DX=BLOCK"));
  CHECK(reaches_code("% scratch V<BLOCK> s[1]"));
  CHECK(reaches_code("#define CAT(a, b) a##b\nint a[CAT(BL, OCK)];"));
  CHECK_FALSE(reaches_code("#define CAT(a, b) a##b\nint CAT(x, y);"));
  CHECK(parse_brief("% param M = a, b\nbool x = M_IS_a;").params[0].reaches_code);
  const Template configures = parse_brief("% param CUB_MODE = 0, 1\n#include <cub/cub.cuh>");
  CHECK(configures.params[0].reaches_code);
  CHECK(configures.code.system_include_below_macro->line == 2);
}

TEST_CASE("source that would silently defeat a param is an error") {
  check_mistakes({
      {"% param P = 1\n#define @P 2", "redefines param 'P'"},
      {"#ifndef P\n#define @P 2\n#endif\n% param P = 1", "below the directive"},
      {"% fixed P = 1\n#undef @P", "undefines"},
      {"% param P = 1\n#ifdef OTHER\n#define @P 2\n#endif", "redefines"},
      {"% param P = a\n#define @P_IS_a 2", "redefines"},
      {"% param P = 1\nconstexpr int @P = 2;", "redefines"},
      {"% param T = float\ntemplate <class @T> struct S;", "redefines"},
      {"% param P = 1\n% options -D Q @-DP=2", "redefines"},
      {"% param M = fast, slow\n#if @M == fast\n#endif", "#if M_IS_fast"},
      {"% param M = fast\n#define A (B)\n#define B M\n#if X\n#elif @A\n#endif", "M_IS_fast"},
      {"% fixed T = float\n#if @T == float\n#endif", "T_IS_float"},
      {"#define fast 1\n% param M = fast, slow\n#if @M == fast\n#endif", "'slow'"},
      {"% param A = 0.5\n#if @A > 0\n#endif", "if constexpr"},
      {"% param M = tile\n#if @M_IS_tiel\n#endif", "did you mean 'M_IS_tile'?"},
      {"% param M = tile\n#ifdef @M_IS_tile\n#endif", "always defined"},
      {"#if @P > 1\n#endif\n% param P = 1", "above"},
      {"#if 1\n@#pragma tuner size n = 1\n#endif", "inside #if"},
  });
}

TEST_CASE("default guards and sound tests of a param are allowed") {
  check_accepted({
      "% param P = 1\n#ifndef P\n#define P 128\n#define Q 1\n#endif",
      "% param P = 1\n#if !defined(P)\n#define P 128\n#endif",
      "% param P = 1\n#ifdef P\n#else\n#define P 128\n#endif",
      "% options -Dtuning\n% param P = 1\n#ifndef tuning\n#define P 128\n#endif",
      "#define N 4\n#undef N\ntemplate <int N> struct S;\n#ifdef N\n#endif\n% param N = 1",
      "#define fast 0\n#define slow (fast + 1)\n% param M = fast, slow\n#if M == slow\n#endif",
      "#define ID(m) ID_##m\n#define OF(m) ID(m)\n#define ID_a 1\n% param M = a\n#if OF(M)\n#endif",
      "% param M = a, b\n% param F = true, false\n#if defined(M) && M_IS_b && F\n#endif",
  });
}

TEST_CASE("a param of which the source asks only whether it is defined is an error") {
  check_mistakes({
      {"% param P = 0, 1\n#ifdef @P\nint a;\n#endif", "`#if P`"},
      {"% param P = 0, 1\n#ifndef @P\nint a;\n#endif", "only asks whether param 'P' is defined"},
      {"% param P = true, false\n#if X\n#elif !defined(@P)\n#endif", "`#if P`"},
      {"% param P = a, b\n#if X && defined @P\n#endif", "`#if P_IS_a`"},
      {"% param P = 0, 1\n#define HAS defined(@P)\n#if HAS\n#endif", "only asks"},
      {"% param P = 0, 1\n% require P < 2\n#include <cmath>\n#ifdef @P\n#endif", "only asks"},
      {"% param P = 0, 1\n#ifndef P\n#define P 0\n#endif\n#ifdef @P\n#endif", "only asks"},
  });
  check_accepted({
      "% param P = 0, 1\n#ifdef P\nint a = P;\n#endif",
      "% param P = 0, 1\n#if defined(P) && P\n#endif",
      "% param P = 1, 2\n#ifndef P\n#error P is missing\n#endif",
      "% param P = 1, 2\n#ifdef P\n#endif\n% launch k<<<P, 1>>>()",
      "% param P = 1, 2\n#ifdef P\n#endif\n% launch k<P><<<1, 1>>>()",
      "% param P = 32, 64\n% options --maxrregcount={P}\n#ifdef P\n#endif",
      "% param P = 1, 2\n% options -DQ=P\n#ifdef P\nint a = Q;\n#endif",
      "% param P = 1, 2\n#ifdef P\n#include <library.h>\n#endif",
      "% param P = 1\n#ifdef P\n#endif",
      "% param P = 1, 2\n% let B = 32 * P\n#ifdef P\n#endif\n% launch k<<<1, B>>>()",
      "% fixed F = 1\n#ifdef F\n#endif",
  });
}

TEST_CASE("a directive that the line above it swallows is an error") {
  check_mistakes({
      {"% size n = 1 @// C:\\data\\\n% size m = 1", "swallows the directive on line 2"},
      {"int a;\n@// one \\ \n two \\\n  # pragma tuner size n = 1", "directive on line 4"},
      {"% param P = 1 @// small \\\n  , 2", "swallows all of line 2"},
      {"% param P = 1 \\\n  , 2 @// small \\\n  , 3", "swallows all of line 3"},
      {"@/* note\n% size n = 1\nint a; /* other */", "not closed before the next /*"},
      {"#define A 1 \\\n@#pragma tuner size n = 1", "line 1 swallows this directive"},
      {"int a; /* b\n*/ @#pragma tuner size n = 1", "line 1 swallows this directive"},
      {"int a; @#pragma tuner size n = 1", "must start its line"},
      {"% launch k<<<1, 1>>>() @// \\\n% size n = 1", "swallows"},
  });
  check_accepted({
      "/*\n% size n = 1\n*/",
      "// #pragma tuner param P = 1, \\\n  2\n// #define A \\\n  1",
      "% size n = 1 // C:\\\n\n% size m = 1",
      "% param P = 1, /* small */ \\\n  2",
      "const char* text = R\"(// \\\n% size n = 1)\";",
  });
}

TEST_CASE("a stored template opens in spite of what is now refused") {
  const Template kt = parse_stored({{"t.kt", spell_out("% size n = 1,000 // \\\n% size m = 1\n"
                                                       "% param P = 0, 1\n#ifdef P\n#endif")}});
  CHECK(kt.sizes == std::vector<std::string>{"n"});
}

TEST_CASE("kernels are listed with their parameters' names") {
  const Template kt = parse_brief(R"(
#define BOUNDS(n) __launch_bounds__(n)
namespace a::b {
__global__ void first(float*, int);
struct S { int f() { return 1; } };
__global__ void BOUNDS(256) first(const float* __restrict__ in, unsigned n) { if (n) {} }
}
extern "C" { template <class U, int N> __global__ void second(V<U, N> v, ns::S, int x[], long y = 1) {} }
__global__ void third(void) {})");
  const auto& kernels = kt.code.kernels;
  REQUIRE(kernels.size() == 3);
  CHECK(kernels[0].scope + kernels[0].name == "a::b::first");
  CHECK(kernels[0].parameter_names == std::vector<std::string>{"in", "n"});
  CHECK(kernels[0].declaration.position.line == 6);
  CHECK(kernels[1].parameter_names == std::vector<std::string>{"v", "", "x", "y"});
  CHECK(kernels[2].declaration.text == "__global__ void third(void)");
  CHECK(kernels[2].parameter_names.empty());
}

TEST_CASE("only source that means the same in a namespace is relocatable") {
  for (const char* source :
       {"#include <cuda_fp16.h>\n% param P = 1\n#define Q P\n__global__ void k() { int a[Q]; }",
        "% param P = 1\n#include <cstdint>\n__device__ int f() { return P + ::min(1, 2); }",
        "extern \"C\" __global__ void k() {}",
        "% param P = 1\n#include <cub/cub.cuh>\nint a[P];"}) {
    CHECK(parse_brief(source).code.relocatable);
  }
  for (const char* source :
       {"__constant__ float c[4];", "__device__ int count;",
        "% param CUB_DEBUG_LOG = 1\n#include <cub/cub.cuh>", "#define NDEBUG\n#include <cmath>",
        "#if A\n#include <mma.h>\n#endif",
        "__device__ float2 min(float2 a, float2 b) { return a; }", "struct S {};\n::S s;",
        "namespace std { struct S; }", "% options -DX\n#ifndef X\n#define X\n#endif"}) {
    INFO(std::string(source));
    CHECK_FALSE(parse_brief(source).code.relocatable);
  }
}
