#include "tuner/backend/cpu/run/fiber.hpp"

#include <sys/mman.h>

#include <atomic>

namespace tuner::cpu {
namespace {

// A GPU thread has at most 512 KiB of local memory. Only the pages that are touched cost any.
constexpr std::size_t stack_bytes = std::size_t{512 + 64} << 10;
constexpr std::size_t guard_bytes = std::size_t{64} << 10;

// MADV_GUARD_INSTALL, of Linux 6.13, which older headers lack.
constexpr int install_guard = 102;

// Before that version a guard costs two of the 65,530 mappings that a process may have.
constexpr int most_split_mappings = 24'000;
std::atomic<int> split_mappings = 0;

}  // namespace

Fiber::Fiber(void (*body)(), std::size_t number)
    : body_(body), stack_(std::in_place, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE) {
  madvise(stack_->begin(), guard_bytes + stack_bytes, MADV_NOHUGEPAGE);
  guard_stack();
  const std::size_t stagger = number * 320 % (std::size_t{32} << 10);
  context_ =
      boost::context::detail::make_fcontext(stack_->end() - stagger, stack_bytes - stagger, start);
}

Fiber::~Fiber() {
  if (splits_mapping_) --split_mappings;
}

void Fiber::guard_stack() {
  guard_ = {reinterpret_cast<Address>(stack_->begin()), guard_bytes};
  if (madvise(stack_->begin(), guard_bytes, install_guard) == 0) return;
  if (split_mappings >= most_split_mappings) return;
  splits_mapping_ = mprotect(stack_->begin(), guard_bytes, PROT_NONE) == 0;
  if (splits_mapping_) ++split_mappings;
}

void Fiber::start(boost::context::detail::transfer_t transfer) {
  const Fiber& self = *static_cast<Fiber*>(transfer.data);
  self.caller_->context_ = transfer.fctx;
  self.body_();
}

}  // namespace tuner::cpu
