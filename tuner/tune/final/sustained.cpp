#include "tuner/tune/final/sustained.hpp"

namespace tuner {
namespace {

constexpr double spell_s = 0.4;
constexpr double warm_up_s = 1;

Reply sustain(DeviceSession& session, const TimedVariant& timed, double seconds) {
  return session.client().call(request::Sustain{*timed.runnable, timed.timing.value, seconds});
}

}  // namespace

bool reaches_power_limit(DeviceSession& session, const TimedVariant& timed) {
  return session.client()
      .call(request::Sustain{*timed.runnable, timed.timing.value, spell_s, true})
      .at_power_limit;
}

void measure_sustained(DeviceSession& session, std::span<TimedVariant> variants) {
  constexpr std::size_t rounds = 3;
  sustain(session, variants.front(), warm_up_s);
  std::vector<std::vector<double>> samples(variants.size());
  for (std::size_t round = 0; round < rounds; ++round) {
    for (std::size_t turn = 0; turn < variants.size(); ++turn) {
      // The card slows as it warms, so none always comes last.
      const std::size_t index = (turn + round * variants.size() / rounds) % variants.size();
      Reply reply = sustain(session, variants[index], spell_s);
      if (!reply.outcome.ok()) {
        variants[index].outcome = std::move(reply.outcome);
        return;
      }
      samples[index].push_back(reply.time_us);
      variants[index].other_metrics[metric::sustained] = summarize(samples[index]);
    }
  }
}

}  // namespace tuner
