#pragma once

#include <cstdint>
#include <optional>

namespace tuner {

// Conditions that CUDA allows and seldom brings about. Right code gives the same results in them.
struct Disturbance {
  // What runs out of its usual order. `warps` includes blocks, and `lanes` includes both.
  enum class Order { usual, warps, lanes };

  Order order = Order::usual;
  // Picks the order. An even number and the next one pick opposite orders.
  std::uint32_t shuffle = 0;
  std::uint32_t delay_cycles = 0;  // On a GPU, the step by which threads are held back.
  // Every byte of shared memory when a block starts.
  std::optional<std::uint8_t> shared_byte;
};

// A Disturbance as altered GPU code reads it, from a variable of its own.
struct DisturbanceWords {
  static constexpr const char* symbol = "tuner_disturbance";

  std::uint32_t seed;
  std::uint32_t rank_mask;  // Threads whose ranks agree in these bits are held back together.
  std::uint32_t flip;       // Of the two bits that count the steps of a delay.
  std::uint32_t delay_cycles;
  std::uint32_t shared_byte;
};

}  // namespace tuner
