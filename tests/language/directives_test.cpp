#include <doctest/doctest.h>

#include "tests/language/templates.hpp"

using namespace tuner;
using namespace tuner::testing;

namespace {

std::string values_of(std::string_view list) {
  std::string text;
  for (const Literal& value : parse_values(list, "--param")) text += value.text + ";";
  return text;
}

}  // namespace

TEST_CASE("every directive fills in its part of the template") {
  const Sample sample(R"(% size (rows, cols) = (3, 5), (7, 9)
% fixed T = float, double
% param BLOCK = 32..128 step 32 default 64
% let n = rows * cols
% require BLOCK <= 1024;
% in const T a[n] = random(-1, max(1, 2))  // A comment.
% inout unsigned int b[n] = i % 7 + a[i]
% out float2 c[n]
% scratch int work[BLOCK] = 0
% constant float filter[9]
% value Shape s = {n, 0.5f}
% launch ops::k<T, BLOCK><<<dim3(rows, cols), BLOCK, 4 * BLOCK, 2>>>(a, s) with cooperative if n > 1
% reference simple<<<1, 1>>>(c, filter)
% expect b[j] = b[j] + 1
% tolerance b ulp 4
% tolerance c abs 1e-6 rel 0.5
% verify (rows, cols) = (1, 1)
% bytes 8 * n
% flops 2 * n fp64
% options --maxrregcount={BLOCK}
% arch sm_90a, sm_100
)");
  const Template& kt = sample.kt;
  CHECK(kt.name == "t");
  CHECK(kt.params[0].default_index == 1);
  CHECK(kt.buffers[0].type.text == "T");
  CHECK(std::get<RandomInit>(kt.buffers[0].init).high.text == "max(1, 2)");
  CHECK(kt.buffers[1].type.text == "unsigned int");
  CHECK(std::get<Formula>(kt.buffers[1].init).code.text == "i % 7 + a[i]");
  CHECK(std::get<Formula>(kt.buffers[1].expected).index == "j");
  CHECK(kt.buffers[1].tolerance->ulps == 4);
  CHECK(kt.buffers[2].tolerance->relative == 0.5);
  CHECK(kt.buffers[2].tolerance->absolute == 1e-6);
  CHECK(kt.buffers[3].role == Buffer::Role::scratch);
  CHECK(kt.values[0].code.text == "{n, 0.5f}");
  const Launch& launch = kt.launches[0];
  CHECK(sample.instance().expand(launch.kernel.text) == "ops::k<float, 32>");
  CHECK(launch.grid[1].evaluate(sample.scope()) == 5);
  CHECK(launch.grid[2].evaluate(sample.scope()) == 1);
  CHECK(launch.shared_bytes.evaluate(sample.scope()) == 128);
  CHECK(launch.stream.evaluate(sample.scope()) == 2);
  CHECK(launch.attributes.front());
  CHECK(launch.condition->text() == "n > 1");
  CHECK(std::get<Argument::OfBuffer>(kt.references[0].arguments[1].source).index == 4);
  CHECK(kt.bytes->evaluate(sample.scope()) == 120);
  CHECK(kt.flops->precision == Flops::Precision::fp64);
  CHECK(kt.archs == std::vector<std::string>{"sm_90a", "sm_100"});
  CHECK_FALSE(kt.default_is_reference());
  CHECK(parse_brief("% out int x[1]").default_is_reference());
}

TEST_CASE("values are numbers, names, types and ranges, each counted once") {
  CHECK(values_of("1, -2, 0x10, 1<<10, 4*1024, 010, 1'000, 1") == "1;-2;16;1024;4096;8;1000;");
  CHECK(values_of("1..4, 8..64 times 2, 3") == "1;2;3;4;8;16;32;64;");
  CHECK(values_of("10..0 step -4, -2..-1") == "10;6;2;-2;-1;");
  CHECK(values_of("0.5f, -1.5, 0.50f, 0.5, true, false") == "0.5f;-1.5;0.5;true;false;");
  CHECK(values_of("min, unsigned  int, ns :: T<float,2>, A<B<int> >, char*") ==
        "min;unsigned int;ns::T<float, 2>;A<B<int>>;char*;");
  CHECK(values_of("9223372036854775806..9223372036854775807") ==
        "9223372036854775806;9223372036854775807;");
  CHECK(parse_brief("% let W = 32\n% param B = W, 2 * W").params[0].values[1].integer == 64);
}

TEST_CASE("launch arguments keep their kind and their value") {
  const Sample sample(
      "% param A = 0.5, 1.5\n% param N = 3\n% launch k<A<B<int>>><<<64 >> 1, 1 << 5>>>"
      "(nullptr, -2.5f, 0.1f, 0xFFFFFFFFFFFFFFFFull, 1'000u, A, min(N, 2))");
  const Launch& launch = sample.kt.launches[0];
  const auto source = [&](std::size_t index) { return launch.arguments.at(index).source; };
  CHECK(launch.kernel.text == "k<A<B<int>>>");
  CHECK(launch.grid[0].evaluate({}) == 32);
  CHECK(launch.block[0].evaluate({}) == 32);
  CHECK(std::holds_alternative<Argument::Null>(source(0)));
  CHECK(std::get<Number>(source(1)) == Number(-2.5));
  CHECK(std::get<Number>(source(2)) == Number(double{0.1F}));
  CHECK(std::get<Number>(source(3)) == Number(~std::uint64_t{0}));
  CHECK(std::get<Expression>(source(4)).evaluate({}) == 1000);
  CHECK_FALSE(std::get<Argument::OfMacro>(source(5)).fixed);
  CHECK(std::get<Expression>(source(6)).evaluate(sample.scope()) == 2);
}

TEST_CASE("options are split like a shell's words, and two-word forms are joined") {
  const Sample sample(
      "% param R = 32\n% options -D X -D 'Y=a b' -maxrregcount {R} -std c++17 -Xptxas -v\n"
      "% options -I inc --define-macro=Z=\\\"s\\\" \"-DQ=$(ls)\" --use_fast_math // why");
  CHECK(sample.instance().options() == std::vector<std::string>{"-DX", "-DY=a b",
                                                                "-maxrregcount=32", "-std=c++17",
                                                                "--ptxas-options=-v", "-DZ=\"s\"",
                                                                "-DQ=$(ls)", "--use_fast_math"});
}

TEST_CASE("unusual templates are valid") {
  check_accepted({
      "% launch empty<<<1, 1>>>()",
      "% launch k << <dim3{1, 2}, {3, 4} >> > ()",
      "% out float sum[1]\n% launch sum<<<1, 1>>>(sum)",
      "% out float s[1]\n% expect s[i] = [&] { float s = 0; for (;;) s += 1; return s; }()",
      "% out float y[1]\n% in float2 v[1]\n% expect y[i] = v[i].y",
      "% out float y[1]\n% expect y[i] = a\n% value float a = 1",
      "% param T = float\n% scratch T work[sizeof(T)]",
  });
}

TEST_CASE("a malformed directive is pointed at") {
  check_mistakes({
      {"% @parm B = 1", "did you mean 'param'?"},
      {"#pragma @tunre size n = 1", "#pragma tuner"},
      {"#pragma tuner@", "expected a directive"},
      {"% size n = 1\n% param @n = 1", "already declared, as a size on line 1"},
      {"% size @class = 1", "keyword"},
      {"% param @TUNER_X = 1", "reserved"},
      {"% size n = 1@; size m = 2", "a line of its own"},
      {"% size (a, b) = (1, 2), (3@)", "2 values"},
      {"% size n = @(1 + 2", "never closed"},
      {"% param B = 1, 2 default @3", "not a value"},
      {"% param B = 1, 2 @defualt 1", "did you mean 'default'?"},
      {"% param B = fast @slow", "commas"},
      {"% param B = 1,@", "expected a value"},
      {"% param B = @8..1", "empty"},
      {"% param B = @1..8 step 0", "is 0"},
      {"% param B = @0..8 times 2", "never grows"},
      {"% param B = @0.5..2", "integers"},
      {"% param B = @1..1000000000000", "limit"},
      {"% size n = 4\n% param B = 1..@n", "not a constant"},
      {"% fixed F = 1 @default 1", "no default"},
      {"% in float x[2]@[3]", "rows * cols"},
      {"% in float@* x[2]", "pointer"},
      {"% in @x[2]", "a type and a name"},
      {"% in float x@", "expected '['"},
      {"% out float x[2] = @0", "inout"},
      {"% in float x[2] = random(1@)", "random(lo, hi)"},
      {"% in float x[2] = 2 * @random(0, 1)", "stands alone"},
      {"% in float x[2] = @file(\"missing.npy\")", "missing.npy"},
      {"% in float x[2] = @y[i]\n% in float y[2]", "before it is declared"},
      {"% scratch float x[2] = @i", "constant"},
      {"% constant float space::@w[2]", "using space::name"},
      {"% size m = 4\n% scratch float x[2] = @m", "run time"},
      {"% in float x[2]\n% value float a = @x[0]", "buffer"},
      {"% in float x[2]\n% expect @x[i] = 0", "not an output"},
      {"% out float dst[2]\n% expect @dts[i] = 0", "did you mean 'dst'?"},
      {"% out float x[2]\n% expect x[i] = @x[i]", "`out` buffer"},
      {"% out float x[2]\n% expect x[i] = 0\n% expect @x[i] = 1", "already has"},
      {"% out float x[1]\n% expect x[@0] = 0", "a name for the index"},
      {"% out float x[1]\n% tolerance x rel @-1", "not negative"},
      {"% out float x[1]\n% tolerance x exact @rel 1", "unexpected"},
      {"% size n = 1\n% verify @m = 2", "the sizes are n"},
      {"% bytes 1\n% bytes @2", "twice"},
      {"% flops 1 @fp4", "fp16"},
      {"% arch @90", "sm_90a"},
      {"% options @-arch=sm_9", "not a target"},
      {"% options @--options-file flags.rsp", "`options` line"},
      {"% param REGS = 1\n% options @--maxrregcount={REG}", "did you mean 'REGS'?"},
      {"% launch k@(1)", "expected '<<<'"},
      {"% launch k<<<1@>>>()", "expected ','"},
      {"% launch k<<<dim3(1, 2, 3@, 4), 1>>>()", "three"},
      {"% launch k<<<1, 1>>>() with @clusters", "cooperative"},
      {"% in float src[1]\n% launch k<<<1, 1>>>(@scr)", "did you mean 'src'?"},
      {"% in float x[9]\n% launch k<<<1, 1>>>(1 + @x)", "alone"},
      {"% size n = 1\n% launch k<<<1, 1>>>((@int)n)", "casts"},
      {"% size n = 1\n% launch k<@n><<<1, 1>>>()", "`fixed`"},
      {"% size n = 1\n% let m = n\n% launch k<@m><<<1, 1>>>()", "just params"},
  });
  CHECK(holds(error_of([] { parse_text("__global__ void go() {}", "t.kt"); }), "launch go<<<"));
}

TEST_CASE("a param may not describe the problem") {
  for (const std::string line :
       {"size m = @#", "in float a[@#]", "constant Vec<@#> a[1]", "inout int a[1] = @#",
        "in int a[1] = random(0, @#)", "scratch int a[1] = @#", "value int a = @#", "bytes @#",
        "flops @#", "expect y[i] = @#", "tolerance y ulp @#", "verify n = @#"}) {
    for (const std::string_view name : {"P", "twice", "P_IS_fast"}) {
      std::string brief =
          "% size n = 1\n% out int y[1]\n% param P = 1, fast\n% let twice = 2 * P\n% " + line;
      brief.replace(brief.find('#'), 1, name);
      check_mistakes({{brief, "param 'P' may not appear in"}});
    }
  }
}
