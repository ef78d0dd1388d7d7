#pragma once

namespace tuner::launch {

enum class Status {
  ok,
  bad_argument,
  no_code,     // Nothing was shown to be right at these sizes, or on this GPU.
  misaligned,  // There is code for these sizes, but not for these pointers.
  no_driver,
  cuda_error,
};

// Which code ran.
enum class Origin {
  none,
  tuned,     // Tuned for this GPU and these sizes.
  nearest,   // Tuned for this GPU at other sizes.
  fallback,  // The default configuration.
};

class [[nodiscard]] Result {
 public:
  constexpr Result() = default;
  constexpr Result(Origin from, const char* ran, const char* text)
      : origin_(from), message_(text), params_(ran) {}
  constexpr Result(Status failure, const char* reason, int code = 0)
      : status_(failure), cuda_error_(code), message_(reason) {}

  constexpr explicit operator bool() const { return status_ == Status::ok; }
  [[nodiscard]] constexpr Status status() const { return status_; }
  [[nodiscard]] constexpr Origin origin() const { return origin_; }
  // "BLOCK=256 UNROLL=2"; empty if nothing ran.
  [[nodiscard]] constexpr const char* params() const { return params_; }
  // The driver's CUresult.
  [[nodiscard]] constexpr int cuda_error() const { return cuda_error_; }

  [[nodiscard]] constexpr const char* message() const { return message_; }

 private:
  Status status_ = Status::ok;
  Origin origin_ = Origin::none;
  int cuda_error_ = 0;
  const char* message_ = "done";
  const char* params_ = "";
};

}  // namespace tuner::launch
