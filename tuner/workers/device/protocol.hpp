#pragma once

// What the session asks of the worker that owns a device, and what it answers.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tuner/backend/device.hpp"
#include "tuner/language/arrays/given_reference.hpp"
#include "tuner/language/template.hpp"
#include "tuner/planning/planner.hpp"
#include "tuner/results/readings.hpp"
#include "tuner/results/status.hpp"
#include "tuner/workers/device/device_code/check_types.cuh"
#include "tuner/workers/device/draws.hpp"
#include "tuner/workers/device/judging.hpp"
#include "tuner/workers/device/race_request.hpp"

namespace tuner {

// `run` scalars in a row, `offset` bytes into each element of a buffer.
struct Field {
  std::int64_t offset = 0;
  Scalar scalar = Scalar::u8;
  std::int64_t run = 1;
};

// Where the contents of a buffer come from.
struct Generator {
  enum class Kind { none, random, kernel, bytes, reference_run, default_run, given_reference };

  Kind kind = Kind::none;
  std::string data;                         // The kernel's symbol, or the bytes.
  std::vector<checks::RandomRange> ranges;  // For each field.
};

struct BufferSpec {
  std::string name;
  Buffer::Role role = Buffer::Role::in;
  std::int64_t length = 0;  // 0 for scratch, whose size is in each plan.
  std::int64_t element_bytes = 1;
  std::vector<Field> fields;
  Generator initial;
  Generator expected;
  std::optional<Tolerance> tolerance;
  bool is_absent = false;  // Kernels are given a null pointer for it.
  bool is_unordered = false;
  std::optional<std::size_t> count_buffer;
  std::int64_t compared = 0;  // Elements, from the start. The worker reads a count from its buffer.
  std::string predicate;      // The symbol of its `accept`.

  [[nodiscard]] std::size_t bytes() const { return length * element_bytes; }
  [[nodiscard]] bool has_right_values() const { return expected.kind != Generator::Kind::none; }
  // Whether other inputs leave each result at its index.
  [[nodiscard]] bool is_positional() const {
    return has_right_values() && !is_unordered && !count_buffer;
  }
  [[nodiscard]] bool is_output() const {
    return role == Buffer::Role::out || role == Buffer::Role::inout;
  }
};

// The worker holds two problems at once: the one being tuned, and one with other sizes or data.
enum class Slot { tuned, other };

struct Runnable {
  Slot slot = Slot::tuned;
  std::string image;
  Plan plan;
  // Of its configuration. One must not find right values that another left in the code's variables.
  std::string owner;
};

namespace request {

// Starts the device's context ahead of need.
struct Open {};

struct Configure {
  std::string checks_image;
  std::vector<std::string> check_symbols;
  double timeout_s = 0;
  bool cold_l2 = true;
};

// Runs the oracle's kernel of constants, and returns its records.
struct Evaluate {
  std::string image;
  std::string symbol;
  std::vector<std::int64_t> numbers;
  std::size_t buffer_count = 0;
};

// Makes the inputs and the right outputs.
struct Prepare {
  Slot slot = Slot::tuned;
  std::string oracle_image;
  std::vector<std::int64_t> numbers;
  std::vector<BufferSpec> buffers;
  std::vector<Plan::Symbol> symbols;
  Plan reference_run;
  std::string host_library;  // If that is_host.
  Plan default_run;
  std::vector<SharedAddress> in_place;
  Judging judging;
  ReferenceCall reference_call;  // The worker adds the buffers.
};

// The tuned problem is from now on timed on other data than it is checked on. By buffer.
struct SetTimingData {
  std::vector<Draws> draws;
};

// Frees the memory of the other problem.
struct Release {};

// Checks a variant, then times it for as long as it might beat `best_us`.
struct Measure {
  Runnable runnable;
  std::optional<double> best_us;
};

// Checks it over and over, with other poison each time, until either limit is reached.
struct Check {
  Runnable runnable;
  int least_rounds = 1;
  int most_rounds = 1;
  double seconds = 0;
};

// Checks it with every buffer ending just before an unmapped page, or as near as `alignment`
// allows.
struct CheckOverread {
  Runnable runnable;
  std::size_t alignment = 16;
};

// Checks it under conditions that bring races and stale state out.
struct CheckRaces {
  Runnable runnable;
  RacePlan plan;
};

// Times one long batch.
struct Sample {
  Runnable runnable;
  double expected_us = 0;
};

// Runs it without a pause, and times the second half.
struct Sustain {
  Runnable runnable;
  double expected_us = 0;
  double seconds = 0;
  bool watches_power = false;  // Which lets the card rest a little before and after.
};

// Hands the timing data to the GivenReference, and keeps the device idle while that is timed.
struct TimeReference {};

// A GPU's checks include the microbenchmarks. The cpu device is given microbenchmarks_program().
struct MeasureCeilings {
  std::string image;
  std::vector<std::string> symbols;  // Of its kernels.
  std::string tensor_image;          // Of tensor_benchmarks_program(), if the device has that.
};

// The rest are for GPUs only.

struct MeasureReferenceTimes {
  Runnable runnable;
  Work work;
  std::string tensor_image;
};

// Runs it over and over, for long enough to see the energy counter move several times.
struct MeasureEnergy {
  Runnable runnable;
  double expected_us = 0;
};

// The worker ends after it, so that nothing is timed with a profiler loaded.
struct ReadCounters {
  Runnable runnable;
  double expected_us = 0;
};

}  // namespace request

using Request =
    std::variant<request::Open, request::Configure, request::Evaluate, request::Prepare,
                 request::Release, request::Measure, request::Check, request::CheckOverread,
                 request::CheckRaces, request::Sample, request::Sustain, request::SetTimingData,
                 request::MeasureReferenceTimes, request::MeasureCeilings, request::MeasureEnergy,
                 request::ReadCounters, request::TimeReference>;

// What a worker needs of the GivenReference. It answers through the ReferenceMemory at `path`.
struct ReferenceQuestion {
  ReferenceCall call;
  std::string path;
  std::size_t bytes = 0;
};

struct Reply {
  // A request that could not be served at all.
  enum class Refusal { none, bad_input, unavailable };
  Refusal refusal = Refusal::none;
  std::string hint;

  Outcome outcome;
  std::optional<DeviceError::Kind> fault;
  bool worker_ends = false;

  DeviceInfo device;    // Of the greeting, which the worker sends unasked.
  std::string records;  // Of Evaluate.
  OracleReport oracle;  // Of Prepare.
  OracleStep step;      // Where the oracle failed, if it did.
  double time_us = 0;
  bool at_power_limit = false;
  std::uint64_t worst_ulps = 0;
  double worst_error = 0;
  std::string l2_method;  // "rotate", "flush" or "warm".
  double seconds_checking = 0;
  double seconds_timing = 0;
  double seconds_waiting = 0;  // For its turn on the GPU.
  std::optional<ReferenceTimes> reference_times;
  std::optional<Ceilings> ceilings;
  std::optional<Energy> energy;
  std::optional<Counters> counters;
  // With one of these, the real reply is still to come.
  std::optional<ReferenceQuestion> question;
  std::optional<std::string> waiting_notice;
};

std::string encode(const Request& request);
std::string encode(const Reply& reply);
Request decode_request(std::string bytes);
Reply decode_reply(std::string bytes);

}  // namespace tuner
