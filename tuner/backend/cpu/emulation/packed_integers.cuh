// The SIMD intrinsics, which work on two or four small integers packed in a word.
#pragma once

namespace tuner_cpu {

template <int count, bool is_signed>
struct Packed {
  static constexpr int bits = 32 / count, mask = (1 << bits) - 1;
  static constexpr int highest = is_signed ? mask / 2 : mask, lowest = highest - mask;

  static int element(unsigned word, int i) {
    const int value = word >> bits * i & mask;
    return value > highest ? value - mask - 1 : value;
  }
  static int saturate(int value) { return max(lowest, min(highest, value)); }

  template <class Op>
  static unsigned map(unsigned a, unsigned b, Op op) {
    unsigned result = 0;
    for (int i = 0; i < count; ++i) result |= (op(element(a, i), element(b, i)) & mask) << bits * i;
    return result;
  }
  static unsigned sum_of_differences(unsigned a, unsigned b) {
    unsigned sum = 0;
    for (int i = 0; i < count; ++i) sum += abs(element(a, i) - element(b, i));
    return sum;
  }
};

}  // namespace tuner_cpu

#define TUNER_CPU_PACKED(name, count, is_signed, formula)             \
  template <class P = tuner_cpu::Packed<count, is_signed>>            \
  unsigned __v##name##count(unsigned x, unsigned y) {                 \
    return P::map(x, y, [](int a, int b) -> int { return formula; }); \
  }
#define TUNER_CPU_PACKED_BOTH(name, count, formula) \
  TUNER_CPU_PACKED(name##s, count, true, formula)   \
  TUNER_CPU_PACKED(name##u, count, false, formula)
#define TUNER_CPU_PACKED_ORDER(name, count, symbol)      \
  TUNER_CPU_PACKED_BOTH(cmp##name, count, -(a symbol b)) \
  TUNER_CPU_PACKED_BOTH(set##name, count, a symbol b)
#define TUNER_CPU_PACKED_INTRINSICS(count)                                                      \
  TUNER_CPU_PACKED(add, count, false, a + b)                                                    \
  TUNER_CPU_PACKED(sub, count, false, a - b)                                                    \
  TUNER_CPU_PACKED(addss, count, true, P::saturate(a + b))                                      \
  TUNER_CPU_PACKED(addus, count, false, P::saturate(a + b))                                     \
  TUNER_CPU_PACKED(subss, count, true, P::saturate(a - b))                                      \
  TUNER_CPU_PACKED(subus, count, false, P::saturate(a - b))                                     \
  TUNER_CPU_PACKED(haddu, count, false, (a + b) / 2)                                            \
  TUNER_CPU_PACKED(cmpeq, count, false, -(a == b))                                              \
  TUNER_CPU_PACKED(seteq, count, false, a == b)                                                 \
  TUNER_CPU_PACKED(cmpne, count, false, -(a != b))                                              \
  TUNER_CPU_PACKED(setne, count, false, a != b)                                                 \
  TUNER_CPU_PACKED_ORDER(lt, count, <)                                                          \
  TUNER_CPU_PACKED_ORDER(le, count, <=)                                                         \
  TUNER_CPU_PACKED_ORDER(gt, count, >)                                                          \
  TUNER_CPU_PACKED_ORDER(ge, count, >=)                                                         \
  TUNER_CPU_PACKED_BOTH(min, count, min(a, b))                                                  \
  TUNER_CPU_PACKED_BOTH(max, count, max(a, b))                                                  \
  TUNER_CPU_PACKED_BOTH(absdiff, count, abs(a - b))                                             \
  TUNER_CPU_PACKED_BOTH(avg, count, (a + b + (a + b >= 0)) >> 1)                                \
  inline unsigned __vneg##count(unsigned a) { return __vsub##count(0, a); }                     \
  inline unsigned __vnegss##count(unsigned a) { return __vsubss##count(0, a); }                 \
  inline unsigned __vabs##count(unsigned a) { return __vabsdiffs##count(a, 0); }                \
  inline unsigned __vabsss##count(unsigned a) { return __vmaxs##count(a, __vnegss##count(a)); } \
  inline unsigned __vsads##count(unsigned a, unsigned b) {                                      \
    return tuner_cpu::Packed<count, true>::sum_of_differences(a, b);                            \
  }                                                                                             \
  inline unsigned __vsadu##count(unsigned a, unsigned b) {                                      \
    return tuner_cpu::Packed<count, false>::sum_of_differences(a, b);                           \
  }
TUNER_CPU_PACKED_INTRINSICS(2)
TUNER_CPU_PACKED_INTRINSICS(4)

// Those for dynamic programming. In these macros `op` is min or max, and `both` applies it.
#define TUNER_CPU_DPX(op, kind, T, both, add)                                \
  inline T __vi##op##3_##kind(T a, T b, T c) { return both(both(a, b), c); } \
  inline T __viadd##op##_##kind(T a, T b, T c) { return both(add(a, b), c); }
#define TUNER_CPU_DPX_RELU(op, kind, T, both, add, relu)                                     \
  TUNER_CPU_DPX(op, kind, T, both, add)                                                      \
  inline T __vi##op##_##kind##_relu(T a, T b) { return relu(both(a, b), 0); }                \
  inline T __vi##op##3_##kind##_relu(T a, T b, T c) { return relu(both(both(a, b), c), 0); } \
  inline T __viadd##op##_##kind##_relu(T a, T b, T c) { return relu(both(add(a, b), c), 0); }
#define TUNER_CPU_DPX_PREDICATES(op, sign, T)                                               \
  inline T __vib##op##_##sign##32(T a, T b, bool* is_first) {                               \
    *is_first = op(a, b) == a;                                                              \
    return op(a, b);                                                                        \
  }                                                                                         \
  inline unsigned __vib##op##_##sign##16x2(unsigned a, unsigned b, bool* high, bool* low) { \
    const unsigned result = __v##op##sign##2(a, b);                                         \
    *high = (result ^ a) >> 16 == 0, *low = (result ^ a) << 16 == 0;                        \
    return result;                                                                          \
  }
#define TUNER_CPU_SUM(a, b) (a + b)
#define TUNER_CPU_DPX_INTRINSICS(op)                                      \
  TUNER_CPU_DPX_RELU(op, s32, int, op, TUNER_CPU_SUM, max)                \
  TUNER_CPU_DPX_RELU(op, s16x2, unsigned, __v##op##s2, __vadd2, __vmaxs2) \
  TUNER_CPU_DPX(op, u32, unsigned, op, TUNER_CPU_SUM)                     \
  TUNER_CPU_DPX(op, u16x2, unsigned, __v##op##u2, __vadd2)                \
  TUNER_CPU_DPX_PREDICATES(op, s, int)                                    \
  TUNER_CPU_DPX_PREDICATES(op, u, unsigned)
TUNER_CPU_DPX_INTRINSICS(min)
TUNER_CPU_DPX_INTRINSICS(max)
