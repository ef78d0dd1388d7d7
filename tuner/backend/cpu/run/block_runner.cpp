#include "tuner/backend/cpu/run/block_runner.hpp"

#include <fmt/core.h>

#include <chrono>
#include <deque>
#include <new>
#include <utility>

#include "tuner/backend/cpu/compile/diagnostics.hpp"
#include "tuner/backend/cpu/run/block_sync.hpp"
#include "tuner/backend/cpu/run/fault.hpp"
#include "tuner/backend/cpu/run/fiber.hpp"
#include "tuner/backend/cpu/run/rival_writes.hpp"
#include "tuner/backend/cpu/run/shared_memory.hpp"
#include "tuner/backend/cpu/run/thread_order.hpp"

namespace tuner::cpu {
namespace {

using Kind = DeviceError::Kind;
using tuner_cpu::Failure;
using tuner_cpu::Triple;
using tuner_cpu::Word;

Triple index_of(std::uint64_t rank, const Triple& size) {
  return {static_cast<unsigned>(rank % size.x), static_cast<unsigned>(rank / size.x % size.y),
          static_cast<unsigned>(rank / size.x / size.y)};
}

void advance(Triple& index, const Triple& size) {
  if (++index.x < size.x) return;
  index.x = 0;
  if (++index.y < size.y) return;
  index.y = 0;
  ++index.z;
}

class BlockRunner;
constinit thread_local BlockRunner* runner = nullptr;

// Runs one block at a time. Its threads run in turn on one fiber, in the module's own loop, until
// one has to wait. That one keeps the fiber, and another fiber takes over the loop. So a kernel
// without barriers never switches. Under a Disturbance, a ThreadOrder picks each thread instead.
class BlockRunner {
 public:
  void run(Launch& launch, std::size_t host_thread) {
    const SharedMemory shared(launch.kernel(), launch.block().shared_bytes);
    launch_ = &launch;
    host_thread_ = host_thread;
    shared_ = &shared;
    block_ = launch.block();
    block_.services = &services;
    threads_ = block_.size.x * block_.size.y * block_.size.z;
    share_ = {};
    const bool has_rivals = launch.kernel().disturbance.order == Disturbance::Order::warps;
    rivals_.watch(has_rivals ? shared.parts() : std::vector<std::span<char>>());
    fault_context.block = &block_.index;
    if (begin_block()) switch_to(take_idle_fiber());
    fault_context.block = nullptr;
  }

 private:
  // False if there is none left.
  bool begin_block() {
    if (share_.begin == share_.end) {
      share_ = launch_->take_share(host_thread_);
      if (share_.begin == share_.end) return false;
      block_.index = index_of(share_.begin, block_.grid);
    } else {
      advance(block_.index, block_.grid);
    }
    ++share_.begin;
    next_thread_ = 0;
    has_waited_ = is_reordered();
    if (is_reordered()) {
      sync_.reset(threads_);
      order_.reset(threads_, launch_->kernel().disturbance, share_.begin);
    }
    shared_->begin_block();
    begin_interval();
    return true;
  }

  void begin_interval() {
    ++interval_;
    block_.are_writes_ordered = false;
    rivals_.begin_interval();
  }

  [[nodiscard]] bool is_reordered() const { return block_.one_thread_a_call; }

  // False if it was this host thread's last.
  bool end_block() {
    shared_->end_block(block_.index);
    if (!block_.cooperative) return begin_block();
    if (!launch_->leave_grid()) fail_at_grid_barrier();
    return false;
  }

  // The life of every fiber.
  [[noreturn]] void serve() {
    for (;;) {
      if (is_reordered()) {
        run_one_thread();
      } else {
        run_threads();
      }
      const bool block_goes_on = has_waited_ && !sync_.all_ended();
      if (!block_goes_on && end_block()) continue;
      idle_.push_back(current_);
      switch_to(block_goes_on ? choose_next() : host_);
    }
  }

  void run_threads() {
    resumed_thread_.reset();
    launch_->kernel().record.run_threads(&block_, next_thread_);
    if (resumed_thread_) {
      sync_.end(*resumed_thread_);
    } else if (has_waited_) {
      end_threads_before(threads_);
    }
  }

  void run_one_thread() {
    const unsigned thread = order_.thread_at(next_thread_++);
    fiber_of_[thread] = current_;
    rivals_.enter(thread / warp_size, block_.are_writes_ordered);
    launch_->kernel().record.run_threads(&block_, thread);
    sync_.end(thread);
  }

  void end_threads_before(unsigned thread) {
    while (next_thread_ < thread) sync_.end(next_thread_++);
  }

  // `enter` tells sync_ what the thread waits for.
  template <class Enter>
  void wait(unsigned thread, Enter enter) {
    if (!is_reordered() && !resumed_thread_) {
      if (!std::exchange(has_waited_, true)) sync_.reset(threads_);
      end_threads_before(thread);
      next_thread_ = thread + 1;
      fiber_of_[thread] = current_;
    }
    enter();
    switch_to(choose_next());
    resumed_thread_ = thread;
    if (is_reordered()) rivals_.enter(thread / warp_size, block_.are_writes_ordered);
  }

  // Ready threads go before new ones, so that a kernel with only warp operations needs few stacks.
  Fiber& choose_next() {
    if (const auto thread = take_ready()) return *fiber_of_[*thread];
    if (next_thread_ < threads_) return take_idle_fiber();
    if (sync_.release_converged()) return *fiber_of_[*take_ready()];
    fault(Kind::crashed, fmt::format("deadlock in block {}: {}", to_string(block_.index),
                                     sync_.describe_deadlock()));
  }

  std::optional<unsigned> take_ready() {
    return is_reordered() ? order_.take_ready(sync_) : sync_.take_ready();
  }

  Fiber& take_idle_fiber() {
    if (idle_.empty()) add_fiber();
    Fiber& fiber = *idle_.back();
    idle_.pop_back();
    return fiber;
  }

  void add_fiber() {
    try {
      idle_.push_back(&fibers_.emplace_back([] { runner->serve(); }, fibers_.size()));
    } catch (const std::bad_alloc&) {
      fault(Kind::machine, "there is no memory for the stacks of a block's threads");
    }
  }

  void switch_to(Fiber& next) {
    if (&next != current_) std::exchange(current_, &next)->switch_to(next);
  }

  static tuner_cpu::BarrierCount sync_block(unsigned thread, bool predicate) {
    BlockRunner& self = *runner;
    const std::uint64_t interval = self.interval_;
    self.wait(thread, [&] { self.sync_.wait_at_barrier(predicate); });
    if (self.is_reordered() && self.interval_ == interval) {  // It is the first to go on.
      self.rivals_.leave(self.block_.are_writes_ordered);
      self.begin_interval();
      self.rivals_.enter(thread / warp_size, false);
    }
    return self.sync_.barrier_count();
  }

  // The first thread to leave the block's barrier holds up the host thread, and so the others.
  static void sync_grid(unsigned thread) {
    BlockRunner& self = *runner;
    if (!self.block_.cooperative) {
      fault(Kind::crashed, "the grid is synchronized, but the launch is not 'with cooperative'");
    }
    const std::uint64_t phase = self.grid_phase_;
    sync_block(thread, false);
    if (self.grid_phase_ != phase) return;
    ++self.grid_phase_;
    if (!self.launch_->wait_for_grid()) fail_at_grid_barrier();
  }

  [[noreturn]] static void fail_at_grid_barrier() {
    fault(Kind::crashed, "deadlock: a block has ended while others wait for the whole grid");
  }

  static Word sync_warp(unsigned thread, tuner_cpu::WarpOp op, unsigned mask, Word value,
                        unsigned source_lane) {
    BlockRunner& self = *runner;
    if ((mask >> (thread % warp_size) & 1) == 0) {
      fault(Kind::crashed, fmt::format("the mask {:#010x} of a warp operation leaves out its "
                                       "caller, {}",
                                       mask, self.describe(thread)));
    }
    self.wait(thread, [&] { self.sync_.wait_for_warp(thread, {op, mask, value, source_lane}); });
    return self.sync_.reply(thread);
  }

  static unsigned converge(unsigned thread, unsigned site) {
    BlockRunner& self = *runner;
    self.wait(thread, [&] { self.sync_.wait_to_converge(thread, site); });
    return self.sync_.reply(thread);
  }

  static void fail(unsigned thread, const Failure* failure) {
    const std::string who = runner->describe(thread);
    // A line of the emulation, such as that of __ldg(), would tell the user nothing.
    const std::string place =
        is_internal_file(failure->file) ? "" : fmt::format("{}:{}: ", failure->file, failure->line);
    switch (failure->kind) {
      case Failure::Kind::trap:
        fault(Kind::crashed, fmt::format("{}__trap() in {}", place, who));
      case Failure::Kind::assertion:
        fault(Kind::crashed,
              fmt::format("{}assertion `{}` failed in {}", place, failure->text, who));
      case Failure::Kind::misaligned:
        fault(Kind::misaligned, fmt::format("{}misaligned address {:#x} for {} in {}", place,
                                            failure->address, failure->text, who));
    }
  }

  static Word nanoseconds() {
    return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
  }

  [[nodiscard]] std::string describe(unsigned thread) const {
    return fmt::format("block {}, thread {}", to_string(block_.index),
                       to_string(index_of(thread, block_.size)));
  }

  static constexpr tuner_cpu::Services services = {sync_block, sync_grid, sync_warp,
                                                   converge,   fail,      nanoseconds};

  Launch* launch_ = nullptr;
  std::size_t host_thread_ = 0;
  const SharedMemory* shared_ = nullptr;
  Launch::Share share_;
  tuner_cpu::Block block_{};
  unsigned threads_ = 0;
  std::uint64_t grid_phase_ = 0;
  std::uint64_t interval_ = 0;  // Counts the stretches between barriers.

  unsigned next_thread_ = 0;                // Where the module's loop started, or is to start.
  bool has_waited_ = false;                 // Until a thread has, sync_ knows nothing of the block.
  std::optional<unsigned> resumed_thread_;  // The running thread, if it has ever waited.
  BlockSync sync_;
  RivalWrites rivals_;
  ThreadOrder order_;  // If it is in use, next_thread_ is a place in it.

  Fiber host_;
  Fiber* current_ = &host_;
  std::deque<Fiber> fibers_;
  std::vector<Fiber*> idle_;
  std::array<Fiber*, max_block_threads> fiber_of_{};
};

}  // namespace

void run_blocks(Launch& launch, std::size_t host_thread) {
  thread_local const auto own_runner = std::make_unique<BlockRunner>();
  runner = own_runner.get();
  runner->run(launch, host_thread);
}

}  // namespace tuner::cpu
