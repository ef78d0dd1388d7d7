#pragma once

#include <string>

#include "tuner/backend/compiler.hpp"
#include "tuner/planning/planner.hpp"
#include "tuner/workers/device/device_client.hpp"
#include "tuner/workers/device/draws.hpp"
#include "tuner/workers/device/oracle_program.hpp"

namespace tuner {

// How a check differs from what the template says, apart from its sizes.
struct Conditions {
  std::vector<Draws> draws;  // For each buffer, or empty. They apply where there is no INIT.
  std::optional<ValueChange> value;
  std::vector<SharedAddress> in_place;
  std::vector<std::optional<Tolerance>> tolerances;  // For each buffer, or empty.
  bool has_given_arrays = false;                     // They fit only the tuned size.
  Judging judging;
  std::vector<std::size_t> absent;  // The `optional` buffers that are null.

  [[nodiscard]] bool changes_inputs() const { return !draws.empty() || value || !absent.empty(); }
};

// A problem whose data and right results are on the device.
struct PreparedProblem {
  Constants constants;
  std::vector<std::vector<Field>> fields;  // Of each buffer.
  OracleReport report;
  // What went wrong with the default configuration, where it is the reference.
  Outcome reference;
  bool usable = true;  // False if that took the worker down, and nothing can be run.
};

// A compiled oracle_program(), good for every size.
class Oracle {
 public:
  // Throws InputError if `binary` did not compile.
  Oracle(const Instance& defaults, Binary binary, const DeviceInfo& device,
         std::string host_library = {});

  // `problem` has the `fixed` values that the oracle was compiled for. Throws InputError.
  PreparedProblem prepare(DeviceClient& client, Slot slot, const Problem& problem,
                          const Conditions& conditions) const;

  // Finds the mistakes that prepare() would, as far as that takes no device.
  void check(const Problem& problem) const;
  // The same at the `verify` sizes of `scope`'s problem, and for the default's arguments there.
  void check_verify_sizes(const Scope& scope, const Variant& by_default) const;

  [[nodiscard]] const Interface& interface() const { return interface_; }

 private:
  const Template& kt_;
  Configuration defaults_;
  Binary binary_;
  std::string host_library_;  // For a `reference` on the host.
  const DeviceInfo& device_;
  Interface interface_;
};

// The error for a program of the user's that did not compile.
InputError compile_error(const Template& kt, std::string_view log);

}  // namespace tuner
