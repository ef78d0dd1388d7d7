#pragma once

#include <cstdint>
#include <limits>

namespace tuner::launch {

// A value of an EXPR. A fault, such as an overflow, spreads to whatever uses the value, so both
// sides of `?:`, `&&` and `||` can be computed beforehand.
struct Int {
  std::int64_t value = 0;
  bool ok = true;
};

inline constexpr std::int64_t least = (std::numeric_limits<std::int64_t>::min)();
inline constexpr std::int64_t most = (std::numeric_limits<std::int64_t>::max)();
inline constexpr Int undefined{0, false};

enum class Op : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  remainder,
  shift_left,
  shift_right,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  bit_and,
  bit_xor,
  bit_or,
  ceil_div,
  round_up,
  min,
  max,
  // The rest are not for apply().
  conditional,
  device_fact,      // The operand counts the members of DeviceFacts.
  resident_blocks,  // The operand is a step.
};

constexpr Int product(std::int64_t a, std::int64_t b) {
  if (((a | b) >> 31) == 0 || a == 0 || b == 0) return {a * b};
  const bool fits =
      a > 0 ? (b > 0 ? a <= most / b : b >= least / a) : (b > 0 ? a >= least / b : a >= most / b);
  return fits ? Int{a * b} : undefined;
}

constexpr Int division(Op op, std::int64_t a, std::int64_t b) {
  if (b == 0 || (b == -1 && a == least)) return undefined;
  const std::int64_t rest = a % b;
  if (op == Op::divide || op == Op::remainder) return {op == Op::divide ? a / b : rest};
  const std::int64_t ceiling = a / b + (rest != 0 && (rest < 0) == (b < 0));
  return op == Op::ceil_div ? Int{ceiling} : product(ceiling, b);
}

constexpr Int shift(Op op, std::int64_t a, std::int64_t count) {
  if (count < 0 || count > 63) return undefined;
  if (op == Op::shift_right) return {a >> count};
  const auto shifted = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) << count);
  return {shifted, shifted >> count == a};
}

constexpr Int apply(Op op, std::int64_t a, std::int64_t b) {
  switch (op) {
    case Op::add:
      return (b > 0 ? a > most - b : a < least - b) ? undefined : Int{a + b};
    case Op::subtract:
      return (b < 0 ? a > most + b : a < least + b) ? undefined : Int{a - b};
    case Op::multiply:
      return product(a, b);
    case Op::shift_left:
    case Op::shift_right:
      return shift(op, a, b);
    case Op::less:
      return {a < b};
    case Op::less_equal:
      return {a <= b};
    case Op::greater:
      return {a > b};
    case Op::greater_equal:
      return {a >= b};
    case Op::equal:
      return {a == b};
    case Op::not_equal:
      return {a != b};
    case Op::bit_and:
      return {a & b};
    case Op::bit_xor:
      return {a ^ b};
    case Op::bit_or:
      return {a | b};
    case Op::min:
      return {a < b ? a : b};
    case Op::max:
      return {a < b ? b : a};
    default:
      return division(op, a, b);
  }
}

}  // namespace tuner::launch
