#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tuner/workers/device/worker/problem_buffers.hpp"

namespace tuner {

// Runs the INIT and `expect` formulas and the reference of one problem. Each list of addresses has
// one for each of its buffers.
class OracleRunner {
 public:
  // How the inputs differ from the usual ones in a further run.
  struct Variation {
    std::function<void(std::span<const Address>)> change;
    int round = 0;
    std::optional<std::size_t> end_alignment;
    bool formulas_only = false;
  };

  // `step` is kept up to date, for the case that the process does not survive.
  OracleRunner(const DeviceContext& context, ProblemBuffers& problem_buffers, Module& module,
               std::atomic<OracleStep>& step)
      : context_(context), problem_buffers_(problem_buffers), module_(module), step_(step) {}

  // With a salt, the random inputs are another draw.
  void make_inputs(std::span<const Address> targets, std::string_view salt);
  // Fills in the right outputs. The outcome is the default's, if it is the reference. Throws
  // InputError for a faulty `reference`.
  Outcome make_outputs();
  // Runs it again in the variants' memory, with the outputs going to `targets`.
  void run_again(const Variation& variation, std::span<const Address> targets);

  [[nodiscard]] bool has_given_reference() const;
  // Of the first run, on the device.
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  void enter(OracleStep::Kind kind, std::size_t buffer);
  double generate(const Generator& generator, std::size_t buffer, std::span<const Address> inputs,
                  Address target);
  void fill_symbols(Module& module, std::span<const Address> inputs);
  Outcome run_reference(Generator::Kind source, const Variation* variation,
                        std::span<const Address> targets);
  void ask_given_reference(std::span<const Address> inputs, std::span<const Address> targets);
  Outcome find_unwritten(const Runner& reference, Generator::Kind source);
  [[nodiscard]] double timeout_s(bool of_default = false) const;

  DeviceContext context_;
  ProblemBuffers& problem_buffers_;
  Module& module_;
  std::atomic<OracleStep>& step_;
  double seconds_ = 0;
  bool has_run_ = false;
};

}  // namespace tuner
