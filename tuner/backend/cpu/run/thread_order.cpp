#include "tuner/backend/cpu/run/thread_order.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>
#include <span>

namespace tuner::cpu {

void ThreadOrder::reset(unsigned threads, const Disturbance& disturbance, std::uint64_t block) {
  std::minstd_rand random(block * 1021 + disturbance.shuffle / 2);
  const auto reorder = [&](std::span<std::uint16_t> items) {
    if (disturbance.shuffle >= 2) std::ranges::shuffle(items, random);
    if (disturbance.shuffle % 2 == 0) std::ranges::reverse(items);
  };
  std::array<std::uint16_t, max_block_threads / warp_size> all_warps{};
  const auto warps = std::span(all_warps).first((threads + warp_size - 1) / warp_size);
  std::iota(warps.begin(), warps.end(), 0);
  reorder(warps);
  std::span<std::uint16_t> rest(threads_);
  for (const unsigned warp : warps) {
    const auto lanes = rest.first(std::min(warp_size, threads - warp * warp_size));
    std::iota(lanes.begin(), lanes.end(), warp * warp_size);
    if (disturbance.order == Disturbance::Order::lanes) reorder(lanes);
    rest = rest.subspan(lanes.size());
  }
  for (unsigned place = 0; place < threads; ++place) places_[threads_[place]] = place;
}

std::optional<unsigned> ThreadOrder::take_ready(BlockSync& sync) {
  while (const auto thread = sync.take_ready()) {
    const unsigned place = places_[*thread];
    ready_[place / 64] |= std::uint64_t{1} << place % 64;
  }
  for (std::size_t index = 0; index < ready_.size(); ++index) {
    std::uint64_t& bits = ready_[index];
    if (bits == 0) continue;
    const std::size_t place = index * 64 + std::countr_zero(bits);
    bits &= bits - 1;
    return threads_[place];
  }
  return std::nullopt;
}

}  // namespace tuner::cpu
