#pragma once

#include <semaphore.h>

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "tuner/backend/cpu/emulation/abi.cuh"
#include "tuner/backend/device.hpp"

namespace tuner::cpu {

// Unlike those of the standard library, it may be posted from a signal handler.
class Semaphore {
 public:
  Semaphore() { sem_init(&semaphore_, 0, 0); }
  ~Semaphore() { sem_destroy(&semaphore_); }
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;

  void post() { sem_post(&semaphore_); }
  void wait() {
    while (sem_wait(&semaphore_) != 0) continue;
  }

 private:
  sem_t semaphore_{};
};

// The first fault among a set of host threads. A thread that faults stops for good, since a
// kernel cannot be unwound.
class FaultReport {
 public:
  struct Signal {
    int number = 0;
    std::optional<Address> address;  // x86 gives none for a misaligned or impossible one.
    bool overflowed_stack = false;
    std::optional<tuner_cpu::Triple> block;
  };

  // `alarm` is posted once the report is there.
  explicit FaultReport(Semaphore& alarm) : alarm_(alarm) {}

  [[nodiscard]] bool is_filed() const { return filed_; }
  [[nodiscard]] DeviceError error() const;

  // Never returns, and is safe in a signal handler if given a Signal.
  [[noreturn]] void file(const Signal& signal);
  [[noreturn]] void file(const DeviceError& error);

 private:
  [[noreturn]] void stop(bool is_first);

  Semaphore& alarm_;
  std::atomic<bool> claimed_ = false;
  std::atomic<bool> filed_ = false;
  Signal signal_;
  std::optional<DeviceError> error_;
};

// While it lives, the faults of the thread that made it go to a report.
class FaultTrap {
 public:
  explicit FaultTrap(FaultReport& report);
  ~FaultTrap();
  FaultTrap(const FaultTrap&) = delete;
  FaultTrap& operator=(const FaultTrap&) = delete;

 private:
  std::vector<char> handler_stack_;
};

// What a thread tells the handler of the kernel that it runs.
struct FaultContext {
  const tuner_cpu::Triple* block = nullptr;
  Range stack_guard;
};
extern constinit thread_local FaultContext fault_context;

// For a thread that has a FaultTrap.
[[noreturn]] void fault(DeviceError::Kind kind, const std::string& message);

std::string to_string(const tuner_cpu::Triple& index);

}  // namespace tuner::cpu
