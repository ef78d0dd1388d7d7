// A search on the cpu device that finds compiles already queued, as after a head start.

#include <doctest/doctest.h>

#include "tuner/language/key.hpp"
#include "tuner/language/parse.hpp"
#include "tuner/results/records.hpp"
#include "tuner/support/files.hpp"
#include "tuner/tune/search/search_loop.hpp"

namespace tuner {
namespace {

constexpr std::string_view many_values = R"(
#pragma tuner param A = 1..40
#pragma tuner out float y[1]
#pragma tuner launch k<<<1, 1>>>(y)
#pragma tuner expect y[i] = 1
__global__ void k(float* y) { *y = A > 0; }
)";

TEST_CASE("a search does not end because compiles that it did not ask for fill the queue") {
  const Template kt = parse_text(many_values, "many.kt");
  const TuneOptions options{.device = "cpu",
                            .overrides = {.params = {"A=1,2,3"}},
                            .strategy = search::Kind::exhaustive,
                            .budget_s = 600,
                            .compile = {TUNER_PROGRAM, 1}};
  const Observer observer;
  CompileCache compile_cache(kt, options, observer);
  DeviceSession session(compile_cache, device_group_of(options), true);
  const Problem problem;
  const Scope scope{.problem = &problem};
  const Configuration defaults = default_configuration(kt, scope);
  VariantQueue& variants = compile_cache.guess_code(problem, defaults, session.arch()).variants;
  for (const Literal& value : kt.params.front().values) variants.request({value});

  const TemporaryFolder folder;
  storage::Cache cache(folder.path() / "cache.db", storage::Cache::Access::write);
  const storage::Device device = to_record(session.device());
  const storage::Source source = to_record(kt);
  cache.put(device);
  cache.put(source);
  const ParamSpace space(kt, scope, param_values(kt, options.overrides));
  const Job job{kt, problem, scope, defaults};
  Profile profile;
  MeasurementLog measurements(job, session, space, cache,
                              {kt.name, source.key, device.key, problem_json(kt, problem),
                               method_json(kt, options.cold_l2, defaults)},
                              profile);
  std::optional<Evaluator> evaluator;
  SearchLoop(job, session, space, measurements, evaluator, profile).run();
  CHECK(measurements.evaluations().size() == 3);
  CHECK(measurements.failed() == 0);
}

}  // namespace
}  // namespace tuner
