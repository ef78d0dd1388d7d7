#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuner/measure/protocol.hpp"
#include "tuner/measure/worker/checker.hpp"
#include "tuner/measure/worker/findings.hpp"
#include "tuner/measure/worker/guarded_buffer.hpp"
#include "tuner/measure/worker/runner.hpp"
#include "tuner/measure/worker/watchdog.hpp"

namespace tuner {

// What all work on the device needs.
struct Bench {
  Device& device;
  Checker& checker;
  Watchdog& watchdog;
  double timeout_s;
  bool cold_l2;
};

// The argument that the oracle's kernels share.
std::vector<std::int64_t> oracle_frame(std::vector<std::int64_t> numbers,
                                       std::span<const Address> buffers);

// One problem on the device: its inputs, its right outputs, and the memory that variants run in.
class Testbed {
 public:
  struct Checked {
    Outcome outcome;
    double time_us = 0;  // Of that one run, with nothing done to make it accurate.
    std::uint64_t worst_ulps = 0;
  };

  // Throws InputError if the buffers do not fit.
  Testbed(const Bench& bench, request::Prepare problem);

  // Fills the inputs and the right outputs. The outcome is the default's, if it is the reference.
  Outcome run_oracle(std::vector<std::string>& warnings);

  // Runs a variant from fresh inputs and poisoned outputs, and checks all that it left. Poison,
  // guard zones and the garbage in scratch buffers differ from round to round.
  // `before_run` may queue work between the readying of the buffers and the run.
  Checked check(const Runner& runner, int round,
                std::optional<std::size_t> end_alignment = std::nullopt,
                const std::function<void()>& before_run = {});
  // Runs it unchecked, so that what it keeps is not from the usual inputs. Only random inputs are
  // changed, since any other draw of those is as valid. `kind` is 0 for another draw, 1 for larger
  // values, and 2 for smaller and negative ones.
  void run_on_other_data(const Runner& runner, int kind = 0);

  // Readies the buffers and symbols as check() does, and returns where the buffers are.
  std::vector<Address> arrange(const Runner& runner, int round,
                               std::optional<std::size_t> end_alignment = std::nullopt);
  // Enough of that to time a variant on other memory: the symbols and the scratch buffers.
  std::vector<Address> arrange_shared(const Runner& runner, int round,
                                      std::optional<std::size_t> end_alignment = std::nullopt);

  [[nodiscard]] const std::vector<BufferSpec>& buffers() const { return problem_.buffers; }
  [[nodiscard]] Range initial(std::size_t buffer) const;

 private:
  struct Storage {
    std::unique_ptr<Memory> initial;
    std::unique_ptr<Memory> want;
    GuardedBuffer working;
    std::vector<checks::Rule> rules;  // For each field of an output.
    bool known = false;               // Whether `want` is filled in yet.
  };

  void generate(const Generator& generator, std::size_t buffer, Address target, Module& oracle);
  void randomize(std::size_t buffer, Address target, std::string_view salt);
  Outcome check_streams(const Runner& runner);
  Outcome run_reference(Module& oracle, Generator::Kind source);
  Outcome find_unwritten_reference(const Runner& reference, Generator::Kind source);
  void fill_symbols(Module& module, std::span<const Plan::Symbol> symbols);
  double run_once(const Runner& runner, std::span<const Address> addresses, double timeout_s);
  Checked inspect(const Runner& runner, int round);
  Checked judge(std::vector<Finding> findings);
  [[nodiscard]] double oracle_timeout_s() const;

  Bench bench_;
  request::Prepare problem_;
  std::vector<Storage> storage_;
};

}  // namespace tuner
