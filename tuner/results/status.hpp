#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tuner {

enum class Status {
  ok,
  wrong,
  unwritten,
  out_of_bounds,
  compile_error,
  cannot_launch,
  crashed,
  timeout,
  over_limit
};

// As in JSON and in the cache: "out-of-bounds".
std::string_view name_of(Status status);
std::optional<Status> status_named(std::string_view name);

// Ends the message of a variant that changes a value which the default, as the reference, does not.
inline constexpr std::string_view default_leaves_it = "; the default leaves that value untouched";

// How a variant fared.
struct Outcome {
  Status status = Status::ok;
  std::string message;
  bool blames_machine = false;  // It may go differently next time, so it is not remembered.
  std::optional<double> exceeded_limit_s;

  [[nodiscard]] bool ok() const { return status == Status::ok; }
};

// Puts `context` before the message of a failure.
void add_context(Outcome& outcome, std::string_view context);

}  // namespace tuner
