#pragma once

#include <optional>
#include <span>
#include <variant>

#include "tuner/tune/device_session.hpp"
#include "tuner/workers/compile/variant_queue.hpp"
#include "tuner/workers/device/oracle.hpp"

namespace tuner {

// One problem, as the session has set it out.
struct Job {
  const Template& kt;
  const Problem& problem;
  const Scope& scope;  // Has the problem, the device and sizeof.
  const Configuration& defaults;
  std::span<const std::shared_ptr<const DataSet>> data_sets;  // All that are tuned on, if named.
};

// The outcome of a variant that did not compile.
Outcome compile_failure(const Variant& variant);

// A failure, if no code could launch as the configuration asks.
Outcome launch_refusal(const Job& job, const DeviceInfo& device,
                       const Configuration& configuration);

// A failure, if the plan needs more workspace than the template's `limit`.
Outcome check_workspace(const Template& kt, const Plan& plan, const Scope& scope);

// Readies the configurations of one problem to be run: their code, their plans and the oracle.
class Evaluator {
 public:
  // Sets the compiles and the device going.
  Evaluator(const Job& job, DeviceSession& session, Profile& profile);
  ~Evaluator();
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  // Waits until the tuned problem is on the device. Throws InputError for a mistake in the
  // template.
  const PreparedProblem& prepare();
  // Puts another size, or other data, there beside it.
  PreparedProblem prepare_other(const Problem& problem, Conditions conditions);

  // What to send to the device, or why there is nothing to send.
  using Readied = std::variant<Runnable, Outcome>;
  [[nodiscard]] Readied ready(const Configuration& configuration, const Variant& variant) const;
  [[nodiscard]] Readied ready_at(const Problem& problem, const PreparedProblem& prepared,
                                 const Configuration& configuration, const Variant& variant) const;
  [[nodiscard]] Readied ready_baseline();
  // A variant cannot be called right or wrong by a faulty default.
  [[nodiscard]] Outcome qualified(Outcome outcome, const PreparedProblem& prepared,
                                  const Configuration& configuration) const;

  // The types of the problem. Only after prepare().
  [[nodiscard]] const Interface& interface() const { return oracle_->interface(); }
  [[nodiscard]] bool times_on_signed() const { return times_on_signed_; }
  // Empty if there is none.
  std::string tensor_benchmarks();
  VariantQueue& variants() { return code_.variants; }

 private:
  void check_default() const;
  void check_reference_compiles() const;
  std::string reference_library();
  void check_types(const Interface& interface) const;
  [[nodiscard]] Readied ready(Slot slot, const Instance& instance, const PreparedProblem& prepared,
                              const Variant& variant) const;

  Job job_;
  DeviceSession& session_;
  Profile& profile_;
  CompileCache::Code& code_;
  std::optional<Oracle> oracle_;
  std::optional<PreparedProblem> prepared_;
  bool times_on_signed_ = false;
};

}  // namespace tuner
