#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuner/workers/device/protocol.hpp"
#include "tuner/workers/device/worker/checker.hpp"
#include "tuner/workers/device/worker/findings.hpp"
#include "tuner/workers/device/worker/guarded_buffer.hpp"
#include "tuner/workers/device/worker/reference_link.hpp"
#include "tuner/workers/device/worker/runner.hpp"
#include "tuner/workers/device/worker/watchdog.hpp"

namespace tuner {

// What all work on the device needs.
struct DeviceContext {
  Device& device;
  Checker& checker;
  Watchdog& watchdog;
  double timeout_s;
  bool cold_l2;
  ReferenceLink& reference;
};

// The argument that the oracle's kernels share.
std::vector<std::int64_t> oracle_frame(std::vector<std::int64_t> numbers,
                                       std::span<const Address> buffers);

// One problem on the device: its inputs, its right outputs, and the memory that variants run in.
class ProblemBuffers {
 public:
  struct Checked {
    Outcome outcome;
    double time_us = 0;  // Of that one run, with nothing done to make it accurate.
    std::uint64_t worst_ulps = 0;
    double worst_error = 0;
    bool only_values_differ = false;
  };
  struct Storage {
    MemoryPool::Lease initial;
    MemoryPool::Lease want;
    MemoryPool::Lease spread;
    GuardedBuffer working;
    Address intact_at = 0;  // Where the last check found an input unchanged, which saves a copy.
    std::vector<checks::Rule> rules;  // For each field of an output, once `want` is filled in.
  };

  // Throws InputError if the buffers do not fit. RightResults fills them.
  ProblemBuffers(const DeviceContext& context, MemoryPool& pool, Module& oracle,
                 request::Prepare problem);

  // Runs a variant from fresh inputs and poisoned outputs, and checks all that it left. Poison,
  // guard zones and the garbage in scratch buffers differ from round to round.
  // `before_run` may queue work between the readying of the buffers and the run.
  Checked check(const Runner& runner, int round,
                std::optional<std::size_t> end_alignment = std::nullopt,
                const std::function<void()>& before_run = {});
  // Runs it unchecked, so that what it keeps is not from the usual inputs. Only random inputs are
  // changed, since any other draw of those is as valid.
  void run_on_other_data(const Runner& runner);

  // Readies the buffers and symbols as check() does, and returns where the buffers are.
  std::vector<Address> arrange(const Runner& runner, int round,
                               std::optional<std::size_t> end_alignment = std::nullopt);
  // Enough of that to time a variant on other memory: the symbols and the scratch buffers.
  std::vector<Address> arrange_shared(const Runner& runner, int round,
                                      std::optional<std::size_t> end_alignment = std::nullopt);

  // Lays one buffer out between its guards, and returns where it is.
  Address place(std::size_t buffer, int round, std::optional<std::size_t> end_alignment);
  void randomize(std::size_t buffer, Address target, std::string_view salt,
                 std::optional<Draws> other = std::nullopt);
  double run_once(const Runner& runner, std::span<const Address> addresses, double timeout_s);
  // The oracle's argument for buffers at these addresses.
  [[nodiscard]] std::vector<std::int64_t> frame_for(std::span<const Address> addresses) const;

  // Once a buffer has its right values, passes its count on to any that are compared only so far.
  void read_count(std::size_t buffer);
  // Puts an unordered output at `address`, and its right values, in one order.
  void match_order(std::size_t buffer, Address address);

  // Checks what a run left.
  Checked inspect(const Runner& runner, int round, bool with_outputs = true);
  // `findings` are in the order in which their kernels were launched.
  Checked judge(std::vector<Finding> findings);

  [[nodiscard]] request::Prepare& problem() { return problem_; }
  [[nodiscard]] Storage& storage(std::size_t buffer) { return storage_[buffer]; }
  [[nodiscard]] const std::vector<BufferSpec>& buffers() const { return problem_.buffers; }
  [[nodiscard]] Range initial(std::size_t buffer) const;

 private:
  void share_addresses(std::vector<Address>& addresses, int round);
  [[nodiscard]] std::vector<Address> with_nulls(std::span<const Address> addresses) const;
  Outcome find_unwritten(const Runner& runner);
  Outcome check_predicates();
  Outcome check_streams(const Runner& runner);
  [[nodiscard]] double timeout_s() const;

  DeviceContext context_;
  MemoryPool& pool_;
  Module& oracle_;
  request::Prepare problem_;
  std::vector<Storage> storage_;
};

}  // namespace tuner
