#include "tuner/tune/final/interleaved_timing.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/backend/undisturbed.hpp"

namespace tuner {
namespace {

constexpr int least_rounds = 3;
constexpr int most_rounds = 11;
constexpr double pause_s = 0.25;
constexpr double rest_ratio = 2;

double median(std::vector<double>& values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

bool has_clearly_lost(const Metric& timed, const Metric& leader) {
  return timed.value > leader.value * (1.002 + 3 * (timed.noise + leader.noise));
}

void pause(DeviceSession& session, double seconds) {
  const Stopwatch paused;
  session.loop().run_until([&] { return paused.seconds() > seconds; });
}

std::string run_rounds(DeviceSession& session, std::span<TimedVariant> variants, bool rests) {
  const Stopwatch stopwatch;
  std::string l2_method;
  std::vector<std::vector<double>> samples(variants.size());
  const auto all_ok = [&] {
    return std::ranges::all_of(variants,
                               [](const TimedVariant& each) { return each.outcome.ok(); });
  };
  for (int round = 0; round < most_rounds && all_ok(); ++round) {
    const bool may_cut = round >= least_rounds;
    if (may_cut && stopwatch.seconds() > session.policy().final_s) break;
    const Metric leader = std::ranges::min(variants, {}, [](const TimedVariant& each) {
                            return std::pair(!each.competes, each.timing.value);
                          }).timing;
    const Stopwatch round_clock;
    for (std::size_t turn = 0; turn < variants.size(); ++turn) {
      const std::size_t index =
          (turn + round) % variants.size();  // None always follows the same one.
      TimedVariant& timed = variants[index];
      if (may_cut && timed.competes && has_clearly_lost(timed.timing, leader)) continue;
      session.client().submit(request::Sample{*timed.runnable, timed.expected_us},
                              [&, index](Reply reply) {
                                if (!reply.outcome.ok()) {
                                  timed.outcome = std::move(reply.outcome);
                                  return;
                                }
                                l2_method = std::move(reply.l2_method);
                                samples[index].push_back(reply.time_us);
                                timed.timing = summarize(samples[index]);
                              });
    }
    session.loop().run_until([&] { return session.client().pending() == 0; });
    if (rests) pause(session, rest_ratio * round_clock.seconds());
  }
  return l2_method;
}

}  // namespace

Metric summarize(std::vector<double> samples) {
  constexpr double deviations_to_sigma = 1.4826;
  const double middle = median(samples);
  for (double& sample : samples) sample = std::abs(sample - middle);
  return {middle, deviations_to_sigma * median(samples) / middle, static_cast<int>(samples.size())};
}

InterleavedTiming time_interleaved(DeviceSession& session, std::span<TimedVariant> variants) {
  Monitor* monitor = session.monitor();
  if (monitor == nullptr) return {run_rounds(session, variants, false)};
  std::string l2_method;
  std::string warning = time_undisturbed(
      *monitor, [&](bool rests) { l2_method = run_rounds(session, variants, rests); },
      [&] { pause(session, pause_s); });
  return {std::move(l2_method), std::move(warning)};
}

}  // namespace tuner
