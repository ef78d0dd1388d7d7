#pragma once

#include <memory>
#include <vector>

#include "tuner/backend/device.hpp"
#include "tuner/workers/device/protocol.hpp"

namespace tuner {

// One field of the buffer at `address`.
checks::View view_of(const BufferSpec& buffer, const Field& field, Address address);

// As much of that as is compared with the right values.
checks::View compared_view(const BufferSpec& buffer, const Field& field, Address address);

// A grid for a kernel in which each block takes one stretch of `count` items.
Geometry sweep(const DeviceInfo& device, std::size_t count, std::size_t least_per_cpu_block);

// Launches the kernels of device_code/checks.cuh. Those that count something return the index of
// their tally in the next collect().
class Checker {
 public:
  Checker(Device& device, const request::Configure& configuration);

  void randomize(const checks::View& view, std::uint64_t seed, const checks::RandomRange& range);
  void poison(const checks::View& view, Address want, const checks::Rule& rule, int flavour);
  void nudge(const checks::View& view, std::uint64_t seed, double share);
  void widen_spread(const checks::View& want, Address up, Address down, bool counts_jumps,
                    double weight, Address spread);
  // Of up to 1024 scalars, always the same ones. No tally may be waiting.
  std::vector<checks::Sample> sample(const checks::View& view, Address initial = 0,
                                     Address spread = 0);

  std::size_t compare(const checks::View& view, Address want, const checks::Rule& rule,
                      int flavour);
  std::size_t find_poison(const checks::View& view, Address second_run);
  // `zone` ends on a multiple of 8.
  std::size_t check_guard(Range zone, checks::Word pattern);
  // For a kernel of the oracle's to count in.
  Address next_tally();
  std::vector<checks::Tally> collect();

  // These two take the compared elements of a buffer. No tally may be waiting for the first.
  bool holds_same_elements(const BufferSpec& buffer, Address one, Address other);
  void sort(const BufferSpec& buffer, Address address);

  // On a GPU it also holds the kernels of device_code/microbenchmarks.cuh.
  [[nodiscard]] Module& module() const { return *module_; }

 private:
  enum class Kernel {
    compare,
    poison,
    find_poison,
    check_guard,
    sample,
    random,
    nudge,
    widen_spread,
    digest,
    sort_pass
  };

  template <class... Arguments>
  void launch(Kernel kernel, const Geometry& geometry, Arguments... arguments);
  [[nodiscard]] Geometry over(std::size_t count) const;

  Device& device_;
  std::unique_ptr<Module> module_;
  std::vector<KernelHandle> kernels_;
  std::unique_ptr<Memory> results_;
  std::size_t tallies_ = 0;
};

}  // namespace tuner
