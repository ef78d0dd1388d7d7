#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "tuner/workers/mpi/device_groups.hpp"
#include "tuner/workers/mpi/mpi_channel.hpp"

namespace tuner {

class RemoteHost;

// Rank 0's side of an MPI job.
class Coordinator final : public EventSource {
 public:
  explicit Coordinator(MpiChannel& channel);
  // Dismisses the other ranks, and closes the channel unless one of them no longer answers.
  ~Coordinator() override;
  Coordinator(const Coordinator&) = delete;
  Coordinator& operator=(const Coordinator&) = delete;

  // Waits for the offers of the other ranks, though not for long once most are in. This must
  // outlive the resources, and `observer` its use. Throws Unavailable.
  ComputeResources collect_ranks(const RankResources& own, const CompileOptions& options,
                                 const Observer& observer);

  void add_interests(std::vector<pollfd>& interests) const override;
  void advance() override;

 private:
  void await_ranks(const Observer& observer);

  MpiChannel& channel_;
  std::vector<std::shared_ptr<RemoteHost>> hosts_;  // From rank 1 on.
  std::function<void(const RemoteHost&)> on_silence_;
};

}  // namespace tuner
