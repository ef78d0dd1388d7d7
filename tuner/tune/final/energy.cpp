#include "tuner/tune/final/energy.hpp"

namespace tuner {

void require_objective(const DeviceSession& session) {
  if (session.options().objective != Objective::energy || session.capabilities().has_meters) return;
  throw Unavailable("the cpu device has no energy meter",
                    "--objective energy needs a GPU, whose energy NVML reports");
}

void measure_energies(DeviceSession& session, std::span<TimedVariant> variants) {
  constexpr std::size_t rounds = 3;
  std::vector<std::vector<double>> joules(variants.size());
  std::vector<std::vector<double>> watts(variants.size());
  for (std::size_t round = 0; round < rounds; ++round) {
    for (std::size_t turn = 0; turn < variants.size(); ++turn) {
      // The card draws more as it warms, so none always comes last.
      const std::size_t index = (turn + round * variants.size() / rounds) % variants.size();
      TimedVariant& timed = variants[index];
      Reply reply =
          session.client().call(request::MeasureEnergy{*timed.runnable, timed.timing.value});
      if (!reply.energy) {
        timed.outcome = std::move(reply.outcome);
        return;
      }
      joules[index].push_back(reply.energy->joules);
      watts[index].push_back(reply.energy->watts);
      timed.other_metrics = {{metric::energy, summarize(joules[index])},
                             {metric::power, summarize(watts[index])}};
    }
  }
}

}  // namespace tuner
