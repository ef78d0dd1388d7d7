#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "tuner/backend/cpu/emulation/abi.cuh"

namespace tuner::cpu {

constexpr unsigned max_block_threads = 1024;
constexpr unsigned warp_size = 32;

// A NaN in every floating-point type, and a huge integer.
constexpr tuner_cpu::Word garbage_word = 0x7ff77ff77ff77ff7;

// Which threads of a block wait for which, and who may go on. Threads that have ended hold nobody
// up, as on a GPU.
class BlockSync {
 public:
  using Word = tuner_cpu::Word;

  struct WarpRequest {
    tuner_cpu::WarpOp op;
    unsigned mask;
    Word value;
    unsigned source_lane;
  };

  // No thread may be waiting.
  void reset(unsigned threads);

  // Each of these may make threads ready, the caller among them.
  void wait_at_barrier(bool predicate);
  void wait_for_warp(unsigned thread, const WarpRequest& request);
  void wait_to_converge(unsigned thread, unsigned site);
  void end(unsigned thread);

  std::optional<unsigned> take_ready() {
    if (ready_begin_ == ready_end_) return std::nullopt;
    return ready_[ready_begin_++ % max_block_threads];
  }
  // For when nothing else can go on. False if nobody waited to converge.
  bool release_converged();

  [[nodiscard]] bool all_ended() const { return live_ == 0; }
  // What a thread gets from the wait that it has just left.
  [[nodiscard]] tuner_cpu::BarrierCount barrier_count() const { return last_barrier_; }
  [[nodiscard]] Word reply(unsigned thread) const { return replies_[thread]; }

  [[nodiscard]] std::string describe_deadlock() const;

 private:
  // Sets of lanes.
  struct Warp {
    unsigned live = 0;
    unsigned at_operation = 0;
    unsigned converging = 0;
  };

  void make_ready(unsigned thread) { ready_[ready_end_++ % max_block_threads] = thread; }
  void release_barrier_if_full();
  void release_warp_if_full(unsigned warp, unsigned mask);
  [[nodiscard]] Word result_for(unsigned thread, unsigned lanes) const;

  unsigned live_ = 0;
  unsigned warp_count_ = 0;
  tuner_cpu::BarrierCount barrier_{};
  tuner_cpu::BarrierCount last_barrier_{};
  unsigned ready_begin_ = 0;
  unsigned ready_end_ = 0;
  std::array<Warp, max_block_threads / warp_size> warps_{};
  std::array<std::uint16_t, max_block_threads> ready_{};
  std::array<WarpRequest, max_block_threads> requests_{};
  std::array<unsigned, max_block_threads> sites_{};
  std::array<Word, max_block_threads> replies_{};
};

}  // namespace tuner::cpu
