#pragma once

#include <span>
#include <vector>

#include "tuner/backend/device.hpp"
#include "tuner/planning/plan.hpp"

namespace tuner {

// A plan bound to loaded code.
class Runner {
 public:
  Runner(Device& device, Module& module, const Plan& plan);

  // Gives the device one run. `buffers` has an address for each of the template's.
  void run(std::span<const Address> buffers) const;

  [[nodiscard]] Module& module() const { return module_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  // Roughly how many entries a run takes in the device's queue.
  [[nodiscard]] std::size_t operations() const;

 private:
  Device& device_;
  Module& module_;
  const Plan& plan_;
  std::vector<KernelHandle> kernels_;
  mutable Parameters parameters_;
  std::vector<std::pair<std::size_t, Address>> built_symbols_;  // Constants that each run writes.
};

// The plan with its streams one after the other, each way round. One of the two breaks any launch
// that counts on another stream's being ahead. There are none for a plan with one stream.
std::vector<Plan> with_streams_in_turn(const Plan& plan);

}  // namespace tuner
