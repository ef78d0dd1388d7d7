#include <fmt/core.h>

#include <cmath>
#include <tuner/runtime.hpp>

#include "tuner/api/launcher.hpp"
#include "tuner/api/public_errors.hpp"
#include "tuner/api/reference.hpp"
#include "tuner/api/source.hpp"
#include "tuner/api/worker_program.hpp"
#include "tuner/language/arrays/given_arrays.hpp"
#include "tuner/language/shapes_file.hpp"
#include "tuner/results/locate/cache_path.hpp"
#include "tuner/tune/tune.hpp"

namespace tuner {
namespace {

std::string device_of(const runtime::Device& device) {
  using Kind = runtime::Device::Kind;
  validate(device);
  if (device.kind == Kind::named) {
    throw InputError(
        fmt::format("a device that is only named, as '{}' is, cannot be tuned on", device.name),
        "use Device::current(), gpu() or cpu()");
  }
  if (device.kind == Kind::cpu) return "cpu";
  return std::to_string(device.kind == Kind::gpu ? device.ordinal : current_gpu());
}

std::optional<double> seconds_of(std::optional<runtime::TuneOptions::Seconds> time,
                                 std::string_view option) {
  constexpr double year = 365 * 86400.0;
  if (!time) return std::nullopt;
  if (std::isnan(time->count()) || time->count() <= 0 || time->count() > year) {
    throw InputError(
        fmt::format("{} takes a positive time of up to a year, not {} s", option, time->count()));
  }
  return time->count();
}

TuneOptions session_options(const runtime::TuneOptions& given) {
  constexpr std::size_t most_jobs = 256;
  const auto strategy = search::kind_named(given.strategy);
  if (!strategy) {
    throw InputError(fmt::format("unknown strategy '{}'", given.strategy),
                     "choose auto, exhaustive, random, hill-climb or model");
  }
  const Objective objective = objective_named(given.objective);
  if (given.most_configurations == 0U) throw InputError("most_configurations must be 1 or more");
  if (given.most_variants == 0U) throw InputError("most_variants must be 1 or more");
  return {
      .device = device_of(given.device),
      .overrides = {assignments(given.sizes),
                    assignments(given.fixed),
                    assignments(given.params),
                    {given.data.begin(), given.data.end()},
                    given.shapes.empty() ? std::nullopt : std::optional(load_shapes(given.shapes))},
      .strategy = *strategy,
      .budget_configurations = given.most_configurations,
      .budget_s = seconds_of(given.most_time, "most_time"),
      .seed = given.seed,
      .timeout_s = seconds_of(given.timeout, "timeout"),
      .cold_l2 = given.cold_l2,
      .force = given.force,
      .objective = objective,
      .variants = given.most_variants,
      .compile = {worker_program(given.tuner_program), std::min(given.jobs, most_jobs)}};
}

runtime::Progress public_progress(const Template& kt, const Progress& progress,
                                  const runtime::Progress& previous) {
  using Stage = runtime::Progress::Stage;
  runtime::Progress shown{.stage = progress.stage == Progress::Stage::starting ? Stage::starting
                                   : progress.stage == Progress::Stage::final  ? Stage::final
                                                                               : Stage::searching,
                          .done = progress.done,
                          .failed = progress.failed,
                          .total = progress.total,
                          .seconds_left = progress.seconds_left};
  if (progress.best != nullptr) {
    shown.best_params = named_values(kt.params, progress.best->configuration);
    shown.best_time_us = progress.best->time_us();
  } else if (shown.stage == Stage::final) {
    shown.best_params = previous.best_params;
    shown.best_time_us = previous.best_time_us;
  }
  return shown;
}

GivenArrays given_arrays(const std::map<std::string, runtime::Argument>& buffers) {
  GivenArrays arrays;
  for (const auto& [name, buffer] : buffers) {
    const std::size_t bytes = bytes_in(buffer);
    if (!buffer.is_buffer || bytes == SIZE_MAX || (buffer.address == nullptr && bytes != 0)) {
      throw InputError(fmt::format("'{}' is not given an array with its length", name),
                       "pass {pointer, elements}");
    }
    arrays[name] = {buffer.type.bytes == 0 ? Scalar::u8 : scalar_of(buffer.type),
                    std::max<std::size_t>(buffer.type.bytes, 1),
                    {static_cast<const char*>(buffer.address), bytes}};
  }
  return arrays;
}

std::vector<runtime::TuneResult> tune_template(const runtime::Source& source,
                                               const runtime::TuneOptions& given,
                                               const runtime::Checks& checks,
                                               std::vector<runtime::Explanation>* explanations) {
  Observer observer;
  if (given.on_notice) observer.on_notice = given.on_notice;
  Template kt = load_source(source, observer.on_notice);
  kt.varies_given_inputs = checks.varies_inputs;
  if (checks.reference) give_reference(kt, *checks.reference);
  give_arrays(kt, given_arrays(given.inputs), given_arrays(given.expected));
  TuneOptions options = session_options(given);
  if (given.on_progress) {
    observer.on_progress = [&, shown = runtime::Progress{}](const Progress& progress) mutable {
      shown = public_progress(kt, progress, shown);
      if (given.on_progress(shown)) return;
      throw runtime::Cancelled(
          "tuner: cancelled; what was finished is stored, and the same call goes on from there");
    };
  }
  storage::Cache cache(given.cache.empty() ? default_cache_path() : given.cache,
                       storage::Cache::Access::write);
  await_later_time(kt, cache);
  options.force = options.force || is_contradicted(kt, cache);
  std::vector<runtime::TuneResult> results;
  tune(kt, cache, options, observer, [&](const TuningResult& result) {
    if (result.verdict) {
      for (const std::string& warning : result.verdict->warnings) observer.on_notice(warning);
    }
    results.push_back(public_result(kt, result, explanations));
  });
  return results;
}

}  // namespace

std::vector<runtime::TuneResult> runtime::tune(const Source& source, const TuneOptions& options) {
  return with_public_errors([&] { return tune_template(source, options, {}, nullptr); });
}

std::vector<runtime::TuneResult> runtime::tune(const Source& source, const TuneOptions& options,
                                               std::vector<Explanation>& explanations) {
  return tune(source, options, {}, explanations);
}

std::vector<runtime::TuneResult> runtime::tune(const Source& source, const TuneOptions& options,
                                               const Checks& checks,
                                               std::vector<Explanation>& explanations) {
  return with_public_errors([&] { return tune_template(source, options, checks, &explanations); });
}

}  // namespace tuner
