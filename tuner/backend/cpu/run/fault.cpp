#include "tuner/backend/cpu/run/fault.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <mutex>

namespace tuner::cpu {

constinit thread_local FaultContext fault_context;

namespace {

constexpr std::array fault_signals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};

std::array<struct sigaction, NSIG> earlier_actions;
constinit thread_local FaultReport* thread_report = nullptr;

void on_signal(int number, siginfo_t* info, void* /*context*/) {
  const bool was_sent = info->si_code <= 0;
  if (thread_report == nullptr || (was_sent && info->si_pid != getpid())) {
    // No kernel's doing. Once this returns, it happens again and takes its usual course.
    sigaction(number, &earlier_actions[number], nullptr);
    if (was_sent) raise(number);
    return;
  }
  const auto address = reinterpret_cast<Address>(info->si_addr);
  const Range guard = fault_context.stack_guard;
  FaultReport::Signal signal{.number = number,
                             .overflowed_stack = address >= guard.begin && address < guard.end()};
  if (info->si_code != SI_KERNEL) signal.address = address;
  if (fault_context.block != nullptr) signal.block = *fault_context.block;
  thread_report->file(signal);
}

void install_handlers() {
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int number : fault_signals) {
    struct sigaction earlier{};
    sigaction(number, &action, &earlier);
    if (earlier.sa_sigaction != on_signal) earlier_actions[number] = earlier;
  }
}

DeviceError describe(const FaultReport::Signal& signal) {
  using Kind = DeviceError::Kind;
  const std::string where = signal.block ? " in block " + to_string(*signal.block) : "";
  if (signal.overflowed_stack) {
    return {Kind::crashed,
            fmt::format("stack overflow{}: endless recursion, or too much local memory", where)};
  }
  if (signal.number == SIGSEGV || signal.number == SIGBUS) {
    const std::string target = signal.address ? fmt::format("address {:#x}", *signal.address)
                                              : "a wild or misaligned address";
    return {Kind::illegal_access, fmt::format("illegal memory access at {}{}", target, where)};
  }
  if (signal.number == SIGFPE) {
    return {Kind::crashed, fmt::format("integer division by zero or overflow{} (a GPU would go on "
                                       "with an undefined value)",
                                       where)};
  }
  return {Kind::crashed, fmt::format("the kernel was stopped{} by signal {} ({})", where,
                                     signal.number, strsignal(signal.number))};
}

}  // namespace

DeviceError FaultReport::error() const { return error_ ? *error_ : describe(signal_); }

void FaultReport::file(const Signal& signal) {
  const bool is_first = !claimed_.exchange(true);
  if (is_first) signal_ = signal;
  stop(is_first);
}

void FaultReport::file(const DeviceError& error) {
  const bool is_first = !claimed_.exchange(true);
  if (is_first) error_ = error;
  stop(is_first);
}

void FaultReport::stop(bool is_first) {
  if (is_first) {
    filed_ = true;
    alarm_.post();
  }
  for (;;) pause();
}

FaultTrap::FaultTrap(FaultReport& report) : handler_stack_(std::size_t{64} << 10) {
  static std::mutex installing;
  {
    const std::scoped_lock lock(installing);
    install_handlers();
  }
  const stack_t stack{.ss_sp = handler_stack_.data(), .ss_size = handler_stack_.size()};
  sigaltstack(&stack, nullptr);
  // Signals meant for the process are left to its other threads.
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int number : fault_signals) sigdelset(&blocked, number);
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  thread_report = &report;
}

FaultTrap::~FaultTrap() {
  thread_report = nullptr;
  const stack_t none{.ss_flags = SS_DISABLE};
  sigaltstack(&none, nullptr);
}

void fault(DeviceError::Kind kind, const std::string& message) {
  thread_report->file(DeviceError(kind, message));
}

std::string to_string(const tuner_cpu::Triple& index) {
  return fmt::format("({}, {}, {})", index.x, index.y, index.z);
}

}  // namespace tuner::cpu
