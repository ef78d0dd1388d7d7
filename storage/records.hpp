#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Fields marked JSON hold compact JSON text, which the cache stores and compares as it is given.
namespace tuner::storage {

struct Device {
  std::string key;  // Equal for interchangeable devices.
  std::string name;
  std::string properties;      // JSON.
  std::int64_t stored_at = 0;  // Seconds since 1970, as are the other times of day.
  std::string ceilings;        // JSON, or nothing. A record without them never displaces them.

  auto operator<=>(const Device&) const = default;
};

struct File {
  std::string name;
  std::string contents;  // Any bytes.

  auto operator<=>(const File&) const = default;
};

// One version of one template.
struct Source {
  std::string name;
  std::string key;
  std::string path;  // Where it was when last stored.
  std::vector<File> files;
  std::int64_t stored_at = 0;

  auto operator<=>(const Source&) const = default;
};

// What was tuned, where and how. Results belong to a task.
struct Task {
  std::string template_name;
  std::string source_key;
  std::string device_key;
  std::string problem;  // JSON: sizes and fixed values.
  std::string method;   // JSON: all else that results depend on.

  bool operator==(const Task&) const = default;
};

// The outcome of one configuration. A task has one for each `params`.
struct Measurement {
  std::string params;  // JSON.
  std::string status;
  std::string message;
  std::optional<double> time_us;   // From the search.
  std::optional<double> final_us;  // From the last final that it took part in.
  std::optional<double> limit_s;   // The time limit that it ran into, if it did.
  std::string toolchain;           // Driver and compiler versions.
  std::string details;             // JSON.
  std::int64_t measured_at = 0;

  auto operator<=>(const Measurement&) const = default;
};

// The winner of a task.
struct Verdict {
  std::string params;  // JSON.
  double time_us = 0;
  std::string toolchain;
  std::string details;  // JSON.
  std::int64_t decided_at = 0;

  auto operator<=>(const Verdict&) const = default;
};

// What a verdict is shipped as. It is kept apart since few readers need it.
struct Code {
  std::string image;        // Any bytes.
  std::string default_ptx;  // Text.

  auto operator<=>(const Code&) const = default;
};

// All that is stored for one task.
struct TaskResults {
  Task task;
  std::int64_t void_until = 0;  // Verdicts decided up to then were withdrawn.
  std::optional<Verdict> verdict;
  Code code;  // The verdict's.
  std::vector<std::string> finished_searches;
  std::vector<Measurement> measurements;
};

// A task at a glance.
struct TaskSummary {
  Task task;
  std::string path;  // Of its source.
  std::string device_name;
  bool superseded = false;  // Another version of the template has since been stored from `path`.
  std::int64_t measurements = 0;
  std::int64_t failures = 0;  // Measurements whose status is not "ok".
  std::int64_t updated_at = 0;
  std::int64_t void_until = 0;
  std::optional<Verdict> verdict;
};

}  // namespace tuner::storage
