#include "tuner/tune/search/retime_queue.hpp"

#include <algorithm>

namespace tuner {
namespace {

constexpr std::size_t most_measured_again = 64;
constexpr std::size_t most_of_a_worker = 8;

double search_time(const Evaluation* evaluation) { return *evaluation->search_us; }

void keep_fastest(std::vector<const Evaluation*>& evaluations, std::size_t count) {
  std::ranges::stable_sort(evaluations, {}, search_time);
  evaluations.resize(std::min(evaluations.size(), count));
}

}  // namespace

void RetimeQueue::note(const Evaluation& evaluation, const DeviceWorker& worker) {
  if (chosen_) return;
  if (worker.is_disturbed()) disturbed_.push_back(&evaluation);
  std::vector<const Evaluation*>& best = best_of_[&worker];
  if (std::ranges::count(best, evaluation.run_digest, &Evaluation::run_digest) != 0) return;
  best.push_back(&evaluation);
  keep_fastest(best, most_of_a_worker);
}

std::vector<const Evaluation*> RetimeQueue::choose(DeviceSession& session, double each_s,
                                                   double search_s) {
  chosen_ = true;
  const DeviceWorker& lead = session.workers().lead();
  std::vector<const Evaluation*> again;
  for (const auto& [worker, best] : best_of_) {
    if (worker == &lead) continue;
    const double slowest = search_time(best.front()) * (1 + session.policy().finalist_margin);
    std::ranges::copy_if(best, std::back_inserter(again),
                         [&](const Evaluation* each) { return search_time(each) <= slowest; });
  }
  // The other devices stand idle meanwhile.
  const double affordable =
      std::max(session.policy().final_s, search_s / 10) / std::max(each_s, 1e-6);
  keep_fastest(again, static_cast<std::size_t>(affordable));

  if (!disturbed_.empty() && session.monitor() != nullptr) session.monitor()->read_now();
  if (!lead.is_disturbed()) {
    keep_fastest(disturbed_, most_measured_again);
    for (const Evaluation* evaluation : disturbed_) {
      if (std::ranges::count(again, evaluation) == 0) again.push_back(evaluation);
    }
  }
  keep_fastest(again, most_measured_again);
  return again;
}

}  // namespace tuner
