#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tuner/cli/template_options.hpp"
#include "tuner/import/recordings/replay.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cli {
namespace {

using formats::RecordedSpace;
using formats::Recording;
using formats::Replay;

Recording read_with_notices(const std::string& path) {
  Recording recording = formats::read_recording(path);
  if (recording.cut_short()) {
    print_notice(fmt::format("{} is cut short; using what is whole ({})", path,
                             count_of(std::ssize(recording.rows()), "row")));
  }
  if (const std::size_t count = recording.impossible_times(); count > 0) {
    print_notice(fmt::format(
        "{}: a time that is not a positive number counts as failed ({} in all)", path, count));
  }
  return recording;
}

search::Prior read_prior(const std::string& path, const RecordedSpace& recorded) {
  search::Prior prior = recorded.prior_from(read_with_notices(path));
  if (prior.empty()) {
    print_notice(fmt::format("{} is ignored: no row matches the space by names and values", path));
  }
  return prior;
}

std::optional<formats::RecordedCompiles> read_compiles(const std::string& path,
                                                       const RecordedSpace& recorded) {
  if (path.empty()) return std::nullopt;
  formats::RecordedCompiles compiles(recorded, read_with_notices(path));
  if (compiles.empty()) {
    throw InputError(
        fmt::format("{}: no row with a time matches the space by names and values", path));
  }
  return compiles;
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json best_as_json(const Recording& recording, std::size_t row) {
  Json params = Json::object();
  for (std::size_t i = 0; i < recording.params().size(); ++i) {
    params[recording.params()[i].name] =
        std::visit([](const auto& value) { return Json(value); }, recording.value(row, i));
  }
  return {{"params", params}, {"time_ms", *recording.rows()[row].time_ms}, {"row", row}};
}

Json as_json(const Replay& replay, const RecordedSpace& recorded) {
  return {{"best", replay.best_row ? best_as_json(recorded.recording(), *replay.best_row) : Json()},
          {"space", recorded.size()},
          {"evaluated", replay.trace.size()},
          {"optimum_ms", or_null(replay.optimum_ms)},
          {"evaluations_to_within_1_percent", or_null(replay.evaluations_to_optimum)},
          {"compile_ms", or_null(replay.compile_ms)},
          {"trace", replay.trace}};
}

std::string as_text(const Replay& replay, const RecordedSpace& recorded) {
  const Recording& recording = recorded.recording();
  std::string text = "best:";
  for (std::size_t i = 0; i < recording.params().size(); ++i) {
    if (recording.params()[i].ids.size() == 1 && recorded.size() > 1) continue;
    text += fmt::format(" {}={}", recording.params()[i].name,
                        formats::to_text(recording.value(*replay.best_row, i)));
  }
  const double time = *recording.rows()[*replay.best_row].time_ms;
  text += fmt::format(", {:.4g} ms, ", time);
  text += time == *replay.optimum_ms
              ? "the optimum"
              : fmt::format("{:.2f}% slower than the optimum of {:.4g} ms",
                            100 * (time / *replay.optimum_ms - 1), *replay.optimum_ms);
  text += fmt::format("\nevaluated {} of {} configurations ({:.1f}%)", replay.trace.size(),
                      recorded.size(), 100.0 * replay.trace.size() / recorded.size());
  if (replay.evaluations_to_optimum) {
    text += fmt::format("; within 1% of the optimum after {}", *replay.evaluations_to_optimum);
  }
  if (replay.compile_ms) text += fmt::format("\ncompiled for {:.1f} s", *replay.compile_ms / 1000);
  return text + "\n";
}

}  // namespace

ExitCode replay_command(const Arguments& arguments) {
  std::string strategy = "auto";
  std::string seed = "0";
  std::string budget;
  std::string batch = "1";
  std::string compile_times;
  Arguments priors;
  CommandLine line(
      "replay SPACE.csv [options]",
      "Runs a search strategy over a recorded space, with no GPU. A CSV file has a\n"
      "column for each param and one named time_ms, which is empty for a failure.\n"
      "Kernel Tuner's cache files, KTT's results and T4 are read too. Any may be gzipped.");
  line.option("strategy", "NAME", strategy,
              "auto|exhaustive|random|hill-climb|model (default: auto)");
  line.option("seed", "N", seed, "the seed of the search (default: 0)");
  line.option("budget", "N", budget, "evaluate at most N configurations");
  line.option("batch", "N", batch, "ask for N candidates at once (default: 1)");
  line.option("prior", "OTHER.csv", priors, "a recording to learn from; may be repeated");
  line.option("compile-times", "TIMES.csv", compile_times,
              "a recording of compile times, for the search to weigh");
  if (!line.parse(arguments, 1, 1)) return ExitCode::done;

  const search::Kind kind = parse_strategy(strategy);
  const std::size_t batch_size = parse_count(batch, "--batch", 1);
  search::Settings settings;
  settings.seed = parse_count(seed, "--seed", 0);
  if (!budget.empty()) settings.budget = parse_count(budget, "--budget", 1);
  settings.caller_stops = settings.budget.has_value();

  const std::string& path = line.operands().front();
  const Recording recording = read_with_notices(path);
  const RecordedSpace recorded(recording);
  if (const std::size_t repeats = recording.rows().size() - recorded.size(); repeats > 0) {
    print_notice(
        fmt::format("{}: rows that repeat a configuration are skipped ({} in all)", path, repeats));
  }
  for (const std::string& prior : priors) settings.priors.push_back(read_prior(prior, recorded));

  const Replay replay = formats::replay(recorded, kind, std::move(settings), batch_size,
                                        read_compiles(compile_times, recorded));
  if (line.json()) print_json(as_json(replay, recorded));
  if (!replay.best_row) {
    throw NoResult(fmt::format("every configuration that was evaluated failed ({} of {})",
                               replay.trace.size(), recorded.size()));
  }
  if (!line.json()) print(as_text(replay, recorded));
  return ExitCode::done;
}

}  // namespace tuner::cli
