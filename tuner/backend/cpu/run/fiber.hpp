#pragma once

#include <boost/context/detail/fcontext.hpp>

#include <cstddef>
#include <optional>

#include "tuner/backend/cpu/run/fault.hpp"
#include "tuner/backend/cpu/run/mapping.hpp"

namespace tuner::cpu {

// A stack and the place where its code stopped. It rests on Boost.Context's bare switch, because
// boost::context::fiber ends by unwinding, which a kernel's frames do not allow.
class Fiber {
 public:
  // The host thread's own stack.
  Fiber() = default;
  // `body` starts at the first switch to the fiber, and never returns. Fibers with different
  // numbers use different cache sets. Throws std::bad_alloc.
  Fiber(void (*body)(), std::size_t number);
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // Called on the running fiber; returns when another switches back to it.
  void switch_to(Fiber& next) {
    fault_context.stack_guard = next.guard_;
    next.caller_ = this;
    const auto transfer = boost::context::detail::jump_fcontext(next.context_, &next);
    caller_->context_ = transfer.fctx;
  }

 private:
  static void start(boost::context::detail::transfer_t transfer);
  void guard_stack();

  boost::context::detail::fcontext_t context_ = nullptr;
  Fiber* caller_ = nullptr;
  Range guard_;
  void (*body_)() = nullptr;
  std::optional<Mapping> stack_;
  bool splits_mapping_ = false;
};

}  // namespace tuner::cpu
