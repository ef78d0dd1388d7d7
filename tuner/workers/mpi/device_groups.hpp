#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuner/results/observer.hpp"
#include "tuner/workers/compile/compile_options.hpp"
#include "tuner/workers/mpi/rank_resources.hpp"
#include "tuner/workers/resources.hpp"

namespace tuner {

// A process that takes part in a run.
struct Member {
  RankResources rank_resources;
  std::shared_ptr<Host> host;
  std::optional<int> rank;  // Under MPI.
  // Makes the monitor of one of its GPUs, by number. Empty on this machine.
  std::function<std::shared_ptr<Monitor>(const std::string&)> watch;

  [[nodiscard]] std::string name() const;  // "rank 3 on node07".
};

// Gives each GPU to one of the members that see it, makes groups of those that are alike, and
// shares out the cores. The first member is this process. Throws Unavailable if there is no device.
ComputeResources assign_resources(const std::vector<Member>& members, const Observer& observer);

// The same for GPUs of this machine, all of which must be there. `devices` is as for
// resources_of_rank().
ComputeResources local_resources(const std::vector<std::string>& devices,
                                 const CompileOptions& options, const Observer& observer);

}  // namespace tuner
