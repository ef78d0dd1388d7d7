#pragma once

// A saved launch, run again in a process of its own with code compiled from the source.

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "tuner/capture/record/records.hpp"
#include "tuner/support/scalar.hpp"
#include "tuner/support/worker_process.hpp"

namespace tuner::capture {

// Saved bytes that get a place of their own, or that fill the variable `symbol`.
struct Placement {
  Memory memory;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::string symbol;
  bool is_output = false;
  bool is_poisoned = false;
  Scalar scalar = Scalar::u8;
  std::size_t unordered_bytes = 0;  // Of an element, if their order does not matter.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Placement, memory, address, bytes, symbol, is_output,
                                   is_poisoned, scalar, unordered_bytes)

struct Replay {
  std::string image;
  KernelLaunch launch;
  std::vector<Placement> placements;
  std::vector<std::size_t> targets;  // The placement of each of the launch's pointers.
  Bytes gpu_uuid;
  double timeout_s = 0;
  bool is_traced = false;
  std::size_t sites = 0;
  bool clears_old_results = false;  // In the saved files, by the trace.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Replay, image, launch, placements, targets, gpu_uuid, timeout_s,
                                   is_traced, sites, clears_old_results)

// What a traced kernel did from one pointer up to the next.
struct Usage {
  std::uint64_t begin = 0;  // Of the bytes that it touched, if any.
  std::uint64_t end = 0;
  std::uint64_t read_bytes = 0;  // Before any write to them.
  std::uint64_t written_bytes = 0;
  std::uint64_t touched_bytes = 0;
  bool joins_previous = false;  // One instruction reached both sides of the pointer.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Usage, begin, end, read_bytes, written_bytes, touched_bytes,
                                   joins_previous)

// Between a placement and what the program left there.
struct Difference {
  bool is_identical = true;
  double error = 0;  // The largest, as a share of |want| + typical.
  double typical = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Difference, is_identical, error, typical)

struct Replayed {
  std::string failure;  // "hung", or the driver's name for an error.
  bool blames_machine = false;
  std::vector<Difference> differences;  // For each placement.
  std::vector<Usage> usages;            // For each pointer.
  bool passes_a_cut = false;
  std::uint64_t stray_bytes = 0;        // Touched just outside the placements.
  std::uint64_t unexplained_bytes = 0;  // That changed in the program, and were not written here.
  std::vector<Memory> cleared;          // Those whose files were changed, as they are now.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Replayed, failure, blames_machine, differences, usages,
                                   passes_a_cut, stray_bytes, unexplained_bytes, cleared)

class Replayer {
 public:
  Replayer(std::filesystem::path worker_program, std::filesystem::path folder)
      : program_(std::move(worker_program)), folder_(std::move(folder)) {}

  // Throws Unavailable if the machine is to blame for a failure.
  Replayed run(const Replay& replay);

 private:
  std::filesystem::path program_;
  std::filesystem::path folder_;
  std::unique_ptr<WorkerProcess> worker_;
};

}  // namespace tuner::capture
