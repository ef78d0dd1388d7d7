// When and in what order programs are compiled, on compilers that only pretend to.

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <set>

#include "tuner/language/parse.hpp"
#include "tuner/planning/param_space.hpp"
#include "tuner/tune/search/speculative_compile.hpp"
#include "tuner/workers/compile/compile_protocol.hpp"

namespace tuner {
namespace {

constexpr std::size_t jobs = 16;
constexpr std::string_view tiles = R"(
#pragma tuner param BLOCK = 32..384 step 32
#pragma tuner param ROWS = 1..4
#pragma tuner param COLUMNS = 1..4
#pragma tuner out float y[1]
#pragma tuner launch k<<<1, 1>>>(y)
#pragma tuner expect y[i] = 1
__global__ void k(float* y) { *y = BLOCK * ROWS * COLUMNS > 0; }
)";

// 0 if it is not defined, as in the oracle.
int value_of(const std::string& macro, const Program& program) {
  const std::string definition = "#define " + macro + " ";
  const std::size_t at = program.source.find(definition);
  return at == std::string::npos ? 0 : std::stoi(program.source.substr(at + definition.size()));
}

// A program takes ROWS × COLUMNS seconds on a clock that jumps from one's end to the next.
struct PretendHost : Host {
  struct Process : Worker {
    explicit Process(PretendHost& its_host) : host(its_host) {}
    ~Process() override { host.ends.erase(this); }

    void send(std::string_view message) override {
      const Program& program =
          host.programs.emplace_back(decode_compile_request(std::string(message)).program);
      seconds = value_of("ROWS", program) * value_of("COLUMNS", program);
      host.ends[this] = host.now + seconds;
    }
    std::optional<std::string> receive() override {
      const double end = host.ends.at(this);
      const auto is_earlier = [&](const auto& other) { return other.second < end; };
      if (!host.may_end || std::ranges::any_of(host.ends, is_earlier)) return std::nullopt;
      host.may_end = false;
      host.now = end;
      host.ends.erase(this);
      return encode(CompileReply{.seconds = seconds});
    }
    void add_interests(std::vector<pollfd>& /*interests*/) const override {}
    [[nodiscard]] bool hung_up() const override { return false; }
    Death reap() override { return {}; }
    void kill() override {}
    std::string take_errors() override { return {}; }

    PretendHost& host;
    double seconds = 0;
  };

  std::unique_ptr<Worker> start_compiler(const std::string& /*compiler*/) override {
    return std::make_unique<Process>(*this);
  }
  std::unique_ptr<Worker> start_device(const std::string& /*device*/) override { return nullptr; }

  std::vector<Program> programs;
  std::map<const Process*, double> ends;
  double now = 0;
  bool may_end = false;
};

struct Rig {
  explicit Rig(search::Kind strategy, const std::string& more_lines = {})
      : kt(parse_text(std::string(tiles) + more_lines, "tiles.kt")), options{.strategy = strategy} {
    compile_cache.set_up_for(cuda_backend());
  }

  void finish_one() {
    host->may_end = true;
    compile_cache.loop().step(false);
  }

  // Compiles the whole space as a search does.
  void sweep(const std::string& arch, bool slow_first) {
    const Problem problem;
    const Scope scope{.problem = &problem, .device = {.sm_count = 100}};
    const ParamSpace space(kt, scope, param_values(kt, {}));
    VariantQueue& variants =
        compile_cache.code_for(problem, default_configuration(kt, scope), arch).variants;
    variants.put_slow_first(slow_first);
    const auto strategy = search::make_strategy(search::Kind::exhaustive, space.space(), {});
    for (auto point = strategy->ask(); point || !host->ends.empty(); finish_one()) {
      for (; point && variants.waiting() < variants.ample_waiting(); point = strategy->ask())
        variants.request(space.configuration_at(*point));
      variants.advance();
    }
  }

  [[nodiscard]] std::size_t programs_for(const std::string& arch) const {
    return std::ranges::count_if(host->programs, [&](const Program& program) {
      return std::ranges::count(program.options, "--gpu-architecture=" + arch) != 0;
    });
  }

  Template kt;
  TuneOptions options;
  Observer observer;
  std::shared_ptr<PretendHost> host = std::make_shared<PretendHost>();
  CompileCache compile_cache{kt, options, observer, {.compilers = {{host, jobs}}}};
};

constexpr std::size_t variants_and_oracle = 12 * 4 * 4 + 1;

TEST_CASE("with the slow ones first, all the compilers finish together") {
  constexpr double least_s = 12.0 * 10 * 10 / jobs;
  Rig in_order(search::Kind::exhaustive);
  in_order.sweep("sm_90", false);
  CHECK(in_order.host->now > 1.1 * least_s);

  Rig sorted(search::Kind::exhaustive);
  sorted.sweep("sm_90", true);
  CHECK(sorted.host->now < 1.02 * least_s);
  std::set<std::string> sources;
  for (const Program& program : sorted.host->programs) sources.insert(program.source);
  CHECK(sources.size() == variants_and_oracle);
  CHECK(sorted.host->programs.size() == variants_and_oracle);
}

TEST_CASE("a head start fills the pool, and nothing is compiled twice") {
  Rig rig(search::Kind::exhaustive);
  compile_speculatively(rig.compile_cache, 90);
  CHECK(rig.programs_for("sm_90") == jobs);
  rig.sweep("sm_90", true);
  CHECK(rig.host->programs.size() == variants_and_oracle);
}

TEST_CASE("a head start for the wrong GPU stops once the right one is known") {
  Rig rig(search::Kind::exhaustive);
  compile_speculatively(rig.compile_cache, 80);
  for (std::size_t count = 0; count < 3; ++count) rig.finish_one();
  const std::size_t wasted = rig.programs_for("sm_80");
  rig.sweep("sm_90", true);
  CHECK(rig.programs_for("sm_80") == wasted);
  CHECK(rig.programs_for("sm_90") == variants_and_oracle);
}

TEST_CASE("a head start compiles only what is sure to be needed") {
  Rig learning(search::Kind::automatic);
  compile_speculatively(learning.compile_cache, 90);
  CHECK(learning.host->programs.size() == 2);

  Rig limited(search::Kind::exhaustive);
  limited.options.budget_configurations = 3;
  compile_speculatively(limited.compile_cache, 90);
  CHECK(limited.host->programs.size() <= 3 + 1);

  Rig unsure(search::Kind::exhaustive, "#pragma tuner require ROWS * device.sm_count <= 200\n");
  compile_speculatively(unsure.compile_cache, 90);
  CHECK(unsure.host->programs.size() == 2);
}

TEST_CASE("what cannot be worked out without the device is left for later") {
  Rig rig(search::Kind::exhaustive, "#pragma tuner require 1000 / device.sm_count >= ROWS\n");
  compile_speculatively(rig.compile_cache, 90);
  CHECK(rig.host->programs.empty());
  rig.sweep("sm_90", true);
  CHECK(rig.host->programs.size() == variants_and_oracle);
}

}  // namespace
}  // namespace tuner
