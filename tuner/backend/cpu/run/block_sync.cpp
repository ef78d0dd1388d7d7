#include "tuner/backend/cpu/run/block_sync.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace tuner::cpu {
namespace {

using tuner_cpu::WarpOp;
using tuner_cpu::Word;

unsigned lane_bit(unsigned thread) { return 1U << (thread % warp_size); }

template <class Visit>
void for_each_thread(unsigned warp, unsigned lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(warp * warp_size + std::countr_zero(lanes));
}

template <class Test>
unsigned lanes_where(unsigned warp, unsigned lanes, Test test) {
  unsigned chosen = 0;
  for_each_thread(warp, lanes, [&](unsigned thread) {
    if (test(thread)) chosen |= lane_bit(thread);
  });
  return chosen;
}

Word combine(WarpOp op, Word a, Word b) {
  const bool a_is_less = static_cast<std::int64_t>(a) < static_cast<std::int64_t>(b);
  switch (op) {
    case WarpOp::min:
      return a_is_less ? a : b;
    case WarpOp::max:
      return a_is_less ? b : a;
    case WarpOp::bit_and:
      return a & b;
    case WarpOp::bit_or:
      return a | b;
    case WarpOp::bit_xor:
      return a ^ b;
    default:
      return a + b;
  }
}

}  // namespace

void BlockSync::reset(unsigned threads) {
  live_ = threads;
  warp_count_ = (threads + warp_size - 1) / warp_size;
  for (unsigned warp = 0; warp < warp_count_; ++warp) {
    warps_[warp] = {.live = ~0U >> (warp_size - std::min(warp_size, threads - warp * warp_size))};
  }
}

void BlockSync::wait_at_barrier(bool predicate) {
  ++barrier_.arrived;
  barrier_.agreed += predicate ? 1 : 0;
  release_barrier_if_full();
}

void BlockSync::wait_for_warp(unsigned thread, const WarpRequest& request) {
  requests_[thread] = request;
  warps_[thread / warp_size].at_operation |= lane_bit(thread);
  release_warp_if_full(thread / warp_size, request.mask);
}

void BlockSync::wait_to_converge(unsigned thread, unsigned site) {
  sites_[thread] = site;
  warps_[thread / warp_size].converging |= lane_bit(thread);
}

void BlockSync::end(unsigned thread) {
  const unsigned warp = thread / warp_size;
  --live_;
  warps_[warp].live &= ~lane_bit(thread);
  for_each_thread(warp, warps_[warp].at_operation,
                  [&](unsigned waiter) { release_warp_if_full(warp, requests_[waiter].mask); });
  release_barrier_if_full();
}

void BlockSync::release_barrier_if_full() {
  if (barrier_.arrived < live_) return;
  last_barrier_ = barrier_;
  barrier_ = {};
  for (unsigned warp = 0; warp < warp_count_; ++warp) {
    for_each_thread(warp, warps_[warp].live, [&](unsigned thread) { make_ready(thread); });
  }
}

void BlockSync::release_warp_if_full(unsigned warp, unsigned mask) {
  const unsigned lanes = mask & warps_[warp].live;
  if ((lanes & ~warps_[warp].at_operation) != 0) return;
  // A lane may still be at an earlier operation, with other lanes.
  const auto has_same_lanes = [&](unsigned thread) {
    return (requests_[thread].mask & warps_[warp].live) == lanes;
  };
  if (lanes_where(warp, lanes, has_same_lanes) != lanes) return;

  warps_[warp].at_operation &= ~lanes;
  std::optional<Word> common;
  for_each_thread(warp, lanes, [&](unsigned thread) {
    const WarpOp op = requests_[thread].op;
    const bool differs_by_lane = op == WarpOp::shuffle || op == WarpOp::match;
    if (!differs_by_lane && !common) common = result_for(thread, lanes);
    replies_[thread] = differs_by_lane ? result_for(thread, lanes) : *common;
    make_ready(thread);
  });
}

Word BlockSync::result_for(unsigned thread, unsigned lanes) const {
  const unsigned warp = thread / warp_size;
  const WarpRequest& own = requests_[thread];
  switch (own.op) {
    case WarpOp::shuffle: {
      const unsigned source = warp * warp_size + own.source_lane % warp_size;
      return (lanes & lane_bit(source)) != 0 ? requests_[source].value : garbage_word;
    }
    case WarpOp::ballot:
      return lanes_where(warp, lanes, [&](unsigned other) { return requests_[other].value != 0; });
    case WarpOp::match:
      return lanes_where(warp, lanes,
                         [&](unsigned other) { return requests_[other].value == own.value; });
    default: {
      Word result = own.value;
      for_each_thread(warp, lanes & ~lane_bit(thread), [&](unsigned other) {
        result = combine(own.op, result, requests_[other].value);
      });
      return result;
    }
  }
}

bool BlockSync::release_converged() {
  for (unsigned warp = 0; warp < warp_count_; ++warp) {
    const unsigned lanes = std::exchange(warps_[warp].converging, 0);
    for_each_thread(warp, lanes, [&](unsigned thread) {
      replies_[thread] =
          lanes_where(warp, lanes, [&](unsigned other) { return sites_[other] == sites_[thread]; });
      make_ready(thread);
    });
  }
  return ready_begin_ != ready_end_;
}

std::string BlockSync::describe_deadlock() const {
  const auto* stuck = std::ranges::find_if(warps_, [](Warp w) { return w.at_operation != 0; });
  const unsigned warp = stuck - warps_.data();
  const unsigned thread = warp * warp_size + std::countr_zero(stuck->at_operation);
  const unsigned mask = requests_[thread].mask;
  const unsigned arrived = lanes_where(
      warp, stuck->at_operation, [&](unsigned other) { return requests_[other].mask == mask; });
  return fmt::format(
      "thread {} waits at a warp operation with mask {:#010x}, but lanes {:#010x} wait {}", thread,
      mask, mask & stuck->live & ~arrived,
      barrier_.arrived > 0 ? "at __syncthreads() or with another mask" : "with another mask");
}

}  // namespace tuner::cpu
