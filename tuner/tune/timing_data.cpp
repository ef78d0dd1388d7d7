#include "tuner/tune/timing_data.hpp"

#include <algorithm>

namespace tuner {
namespace {

// The timer could not work that buffer out again.
bool is_in_an_init(const Template& kt, const Buffer& input) {
  return std::ranges::any_of(kt.buffers, [&](const Buffer& buffer) {
    const auto* formula = std::get_if<Formula>(&buffer.init);
    return formula != nullptr && !buffer.built_from && mentions(formula->code.text, input.name);
  });
}

// Wider integers are often indices or counts.
std::vector<Draws> signed_draws(const Template& kt, const PreparedProblem& tuned) {
  std::vector<Draws> draws(kt.buffers.size());
  for (std::size_t index = 0; index < draws.size(); ++index) {
    const Buffer& buffer = kt.buffers[index];
    if (std::holds_alternative<FileData>(buffer.expected)) return {};
    if ((buffer.role != Buffer::Role::in && buffer.role != Buffer::Role::inout) ||
        buffer.given_init || !std::holds_alternative<std::monostate>(buffer.init) ||
        is_in_an_init(kt, buffer))
      continue;
    const std::vector<Field>& fields = tuned.fields[index];
    if (std::ranges::any_of(fields, is_floating, &Field::scalar))
      draws[index].reals = Draw::mixed_signs;
    if (fields.size() == 1 && fields.front().scalar == Scalar::i8)
      draws[index].integers = Draw::mixed_signs;
  }
  return draws;
}

}  // namespace

bool time_on_signed_data(const Job& job, DeviceSession& session, Evaluator& evaluator) try {
  const PreparedProblem& tuned = evaluator.prepare();
  const std::vector<Draws> draws = signed_draws(job.kt, tuned);
  const Variant& by_default = *evaluator.variants().default_variant();
  if (std::ranges::count(draws, Draws{}) == std::ssize(draws) ||
      by_default.state != Variant::State::ok)
    return false;
  const Judging judging{.leniency = Leniency::clear,
                        .is_thorough = false,
                        .finds_blind_spots = false,
                        .timeout_s = session.policy().trial_timeout_s + (20 * tuned.report.seconds),
                        .memory_share = session.policy().memory_share};
  const PreparedProblem prepared =
      evaluator.prepare_other(job.problem, {.draws = draws, .judging = judging});
  if (!prepared.reference.ok() || !prepared.report.all_finite) return false;
  const auto readied = evaluator.ready_at(job.problem, prepared, job.defaults, by_default);
  const auto* runnable = std::get_if<Runnable>(&readied);
  if (runnable == nullptr || !session.client().call(request::Check{*runnable}).outcome.ok())
    return false;
  session.client().call(request::SetTimingData{draws});
  return true;
} catch (const InputError&) {
  return false;  // The oracle does not survive them.
} catch (const Unavailable&) {
  return false;  // There is not the memory.
}

}  // namespace tuner
