// The kernels that make and check data, for every type and for both devices. Types are chosen at
// run time, which keeps this quick to compile.
#include "check_types.cuh"

namespace tuner::checks {

// Each block takes one stretch, so that a block of one thread on a CPU reads in order.
template <class Action>
__device__ __forceinline__ void for_each_index(Word count, Action action) {
  const Word rounds = (count + Word(gridDim.x) * blockDim.x - 1) / (Word(gridDim.x) * blockDim.x);
  const Word begin = blockIdx.x * rounds * blockDim.x;
  const Word end = begin + rounds * blockDim.x < count ? begin + rounds * blockDim.x : count;
  const Word step = blockDim.x;
#pragma unroll 1
  for (Word index = begin + threadIdx.x; index < end; index += step) action(index);
}

__device__ __forceinline__ bool is_dense(const View& view) {
  return view.run * view.bytes == view.stride;
}

__device__ __forceinline__ Word offset_of(const View& view, Word index) {
  if (is_dense(view)) return index * view.bytes;
  return index / view.run * view.stride + index % view.run * view.bytes;
}

__device__ __forceinline__ Word load(Word address, int bytes) {
  if (bytes == 8) return *reinterpret_cast<const Word*>(address);
  if (bytes == 4) return *reinterpret_cast<const unsigned*>(address);
  if (bytes == 2) return *reinterpret_cast<const unsigned short*>(address);
  return *reinterpret_cast<const unsigned char*>(address);
}

__device__ __forceinline__ void store(Word address, int bytes, Word bits) {
  if (bytes == 8) *reinterpret_cast<Word*>(address) = bits;
  if (bytes == 4) *reinterpret_cast<unsigned*>(address) = unsigned(bits);
  if (bytes == 2) *reinterpret_cast<unsigned short*>(address) = static_cast<unsigned short>(bits);
  if (bytes == 1) *reinterpret_cast<unsigned char*>(address) = static_cast<unsigned char>(bits);
}

__device__ __forceinline__ Word sign_bit(const View& view) { return 1ULL << (8 * view.bytes - 1); }

__device__ __forceinline__ Word magnitude(const View& view, Word bits) {
  return bits & (sign_bit(view) - 1);
}

// e4m3 has no infinity, and one NaN.
__device__ __forceinline__ bool is_e4m3(const View& view) { return view.fraction_bits == 3; }

// The least magnitude that is not finite.
__device__ __forceinline__ Word infinity(const View& view) {
  return sign_bit(view) - (is_e4m3(view) ? 1 : 1ULL << view.fraction_bits);
}

__device__ __forceinline__ bool is_nan(const View& view, Word bits) {
  return view.fraction_bits != 0 && magnitude(view, bits) + is_e4m3(view) > infinity(view);
}

__device__ __forceinline__ bool is_finite(const View& view, Word bits) {
  return view.fraction_bits == 0 || magnitude(view, bits) < infinity(view);
}

constexpr int bfloat_fraction_bits = 7;

// A narrower format is a float with a smaller bias, subnormals included. This is the difference.
__device__ __forceinline__ double rebias(const View& view) {
  return is_e4m3(view) ? 0x1p120 : 0x1p112;
}

// Of a finite value.
__device__ __forceinline__ double to_double(const View& view, Word bits) {
  if (view.fraction_bits == 0) {
    if (view.is_signed == 0) return double(bits);
    return double(static_cast<long long>((bits ^ sign_bit(view)) - sign_bit(view)));
  }
  if (view.bytes == 8) return __longlong_as_double(bits);
  if (view.bytes == 4) return __uint_as_float(unsigned(bits));
  if (view.fraction_bits == bfloat_fraction_bits) return __uint_as_float(unsigned(bits) << 16);
  const double size = __uint_as_float(unsigned(magnitude(view, bits)) << (23 - view.fraction_bits));
  return ((bits & sign_bit(view)) != 0 ? -size : size) * rebias(view);
}

__device__ __forceinline__ Word from_double(const View& view, double value) {
  if (view.bytes == 8) return __double_as_longlong(value);
  if (view.bytes == 4) return __float_as_uint(float(value));
  if (view.fraction_bits == bfloat_fraction_bits)
    return (__float_as_uint(float(value)) + 0x8000) >> 16;
  const unsigned rebiased = __float_as_uint(float(value * (is_e4m3(view) ? 0x1p-120 : 0x1p-112)));
  const int dropped = 23 - view.fraction_bits;
  Word size = ((rebiased & 0x7fffffff) + (1U << (dropped - 1))) >> dropped;
  if (view.bytes == 1 && size >= infinity(view)) size = infinity(view) - 1;
  return (rebiased >> 31 != 0 ? sign_bit(view) : 0) | size;
}

// Orders as the values do.
__device__ __forceinline__ Word rank_of(const View& view, Word bits) {
  if (view.fraction_bits == 0) return view.is_signed != 0 ? bits ^ sign_bit(view) : bits;
  return (bits & sign_bit(view)) != 0 ? sign_bit(view) - magnitude(view, bits)
                                      : sign_bit(view) + bits;
}

// How many representable values apart two finite ones are.
__device__ __forceinline__ Word steps_between(const View& view, Word one, Word other) {
  const Word first = rank_of(view, one);
  const Word second = rank_of(view, other);
  return first > second ? first - second : second - first;
}

__device__ __forceinline__ double distance(const View& view, Word got, Word want) {
  if (view.fraction_bits == 0) return double(steps_between(view, got, want));
  return fabs(to_double(view, got) - to_double(view, want));
}

__device__ __forceinline__ double spread_at(Word address, Word index) {
  if (address == 0) return 0;
  return __longlong_as_double(Word(reinterpret_cast<const unsigned*>(address)[index]) << 32);
}

__device__ __forceinline__ double allowance(const View& view, const Rule& rule, Word index,
                                            double want) {
  const double spread = spread_at(rule.spread_address, index);
  const double bound = rule.absolute + rule.relative * fabs(want) + rule.spread_gain * spread;
  if (rule.initial_address == 0) return bound;
  const Word bits = load(rule.initial_address + offset_of(view, index), view.bytes);
  if (!is_finite(view, bits)) return bound;
  const double initial = to_double(view, bits);
  return fmin(bound, (fabs(want - initial) + rule.typical_change) / 8 +
                         rule.own_rounding * fmax(fabs(want), fabs(initial)) +
                         rule.change_spread_gain * spread);
}

__device__ __forceinline__ bool is_unchecked(const View& view, const Rule& rule, Word want) {
  return rule.largest != 0 &&
         (!is_finite(view, want) || fabs(to_double(view, want)) > rule.largest);
}

__device__ __forceinline__ bool matches(const View& view, const Rule& rule, Word index, Word got,
                                        Word want) {
  if (got == want) return true;
  if (rule.kind == Rule::bits) return false;
  if (!is_finite(view, got) || !is_finite(view, want))
    return is_nan(view, got) && is_nan(view, want);
  if (rule.kind == Rule::ulps) return steps_between(view, got, want) <= rule.most_ulps;
  return distance(view, got, want) <= allowance(view, rule, index, to_double(view, want));
}

// Flavour 0 is a NaN or a large negative integer. A kernel that takes the maximum of its output's
// old contents gets past that, so 1 and 2 are huge and positive, and huge and negative.
__device__ __forceinline__ Word plain_poison(const View& view, int flavour) {
  const Word noise = 0x5b5b5b5b5b5b5b5bULL & (sign_bit(view) - 1);
  if (view.fraction_bits == 0) {
    return flavour == 0 ? sign_bit(view) | noise >> 1 : flavour == 1 ? noise : 3;
  }
  const Word fraction = noise & ((1ULL << view.fraction_bits) - 1);
  if (flavour == 0) return infinity(view) | 1ULL << (view.fraction_bits - 1) | fraction;
  const Word huge = (infinity(view) - (1ULL << view.fraction_bits)) | fraction;
  return flavour == 1 ? huge : sign_bit(view) | huge;
}

// Poison that cannot pass for `want`.
__device__ __forceinline__ Word poison_for(const View& view, const Rule& rule, int flavour,
                                           Word index, Word want) {
  const Word poison = plain_poison(view, flavour);
  if (!matches(view, rule, index, poison, want)) return poison;
  if (view.fraction_bits == 0) return want ^ sign_bit(view);
  return plain_poison(view, is_nan(view, want) ? 1 : 0);
}

// Most threads have nothing new to report, and reading is much cheaper than an atomic.
__device__ __forceinline__ void raise_to(void* target, Word value) {
  if (value > *static_cast<volatile Word*>(target)) atomicMax(static_cast<Word*>(target), value);
}

__device__ __forceinline__ void add_to(Tally* total, const Tally& own) {
  if (own.wrong != 0) atomicAdd(&total->wrong, own.wrong);
  if (own.unwritten != 0) atomicAdd(&total->unwritten, own.unwritten);
  if (own.excused != 0) atomicAdd(&total->excused, own.excused);
  if (own.wrong == 0 && own.unwritten == 0 && own.worst_ulps == 0) return;
  raise_to(&total->inverted_first_excused, own.inverted_first_excused);
  raise_to(&total->inverted_first_wrong, own.inverted_first_wrong);
  raise_to(&total->inverted_first_unwritten, own.inverted_first_unwritten);
  raise_to(&total->worst_ulps, own.worst_ulps);
  raise_to(&total->worst_absolute, __double_as_longlong(own.worst_absolute));
  raise_to(&total->worst_relative, __double_as_longlong(own.worst_relative));
}

__device__ __forceinline__ void note_difference(const View& view, const Rule& rule, int flavour,
                                                Word index, Word got, Word want, Tally& own) {
  if (is_unchecked(view, rule, want)) return;
  if (!matches(view, rule, index, got, want)) {
    if (flavour != no_poison && got == poison_for(view, rule, flavour, index, want)) {
      if (own.unwritten++ == 0) own.inverted_first_unwritten = ~index;
      return;
    }
    if (own.wrong++ == 0) own.inverted_first_wrong = ~index;
  } else if (view.fraction_bits == 0 && rule.spread_address != 0 &&
             distance(view, got, want) >
                 rule.absolute + rule.relative * fabs(to_double(view, want))) {
    if (own.excused++ == 0) own.inverted_first_excused = ~index;
  }
  if (is_nan(view, got) && is_nan(view, want)) return;
  const bool finite = is_finite(view, got) && is_finite(view, want);
  const double error = finite ? distance(view, got, want) : 1e308;
  const double scale = finite ? fabs(to_double(view, want)) + rule.typical : 1;
  const Word steps = steps_between(view, got, want);
  if (steps > own.worst_ulps) own.worst_ulps = steps;
  if (error > own.worst_absolute) own.worst_absolute = error;
  if (error > own.worst_relative * scale) own.worst_relative = error / scale;
}

extern "C" __global__ void tuner_compare(View view, Word want_address, Rule rule, int flavour,
                                         Tally* total) {
  Tally own = {};
  // Sixteen bytes at a time, since nearly all are equal.
  const Word group =
      is_dense(view) && (view.address | want_address) % 16 == 0 ? 16 / view.bytes : 1;
  const Word whole_groups = group > 1 ? view.count / group : 0;
  for_each_index((view.count + group - 1) / group, [&](Word at) {
    if (at < whole_groups) {
      const ulonglong2 got = reinterpret_cast<const ulonglong2*>(view.address)[at];
      const ulonglong2 want = reinterpret_cast<const ulonglong2*>(want_address)[at];
      if (got.x == want.x && got.y == want.y) return;
    }
#pragma unroll 1
    for (Word index = at * group; index < (at + 1) * group && index < view.count; ++index) {
      const Word offset = offset_of(view, index);
      const Word got = load(view.address + offset, view.bytes);
      const Word want = load(want_address + offset, view.bytes);
      if (got != want) note_difference(view, rule, flavour, index, got, want, own);
    }
  });
  add_to(total, own);
}

// With no `want_address`, every scalar gets the plain poison.
extern "C" __global__ void tuner_poison(View view, Word want_address, Rule rule, int flavour) {
  const auto poison = [&](Word index, Word want) {
    return want_address == 0 ? plain_poison(view, flavour)
                             : poison_for(view, rule, flavour, index, want);
  };
  // Sixteen bytes at a time, or too few are in flight to keep the memory busy.
  const Word group = 16 / view.bytes;
  const Word groups = is_dense(view) && want_address != 0 && (view.address | want_address) % 16 == 0
                          ? view.count / group
                          : 0;
  const auto poison_word = [&](Word index, Word wants) {
    const int width = 8 * view.bytes;
    Word word = 0;
#pragma unroll 1
    for (int shift = 0; shift < 64; shift += width)
      word |= poison(index++, wants >> shift & ~0ULL >> (64 - width)) << shift;
    return word;
  };
  for_each_index(groups, [&](Word at) {
    const ulonglong2 want = reinterpret_cast<const ulonglong2*>(want_address)[at];
    reinterpret_cast<ulonglong2*>(view.address)[at] = {poison_word(at * group, want.x),
                                                       poison_word(at * group + group / 2, want.y)};
  });
  for_each_index(view.count - groups * group, [&](Word at) {
    const Word index = groups * group + at;
    const Word offset = offset_of(view, index);
    store(view.address + offset, view.bytes,
          poison(index, want_address == 0 ? 0 : load(want_address + offset, view.bytes)));
  });
}

// Counts as unwritten the scalars that hold flavour 0 in `view` and flavour 1 at `second_address`.
extern "C" __global__ void tuner_find_poison(View view, Word second_address, Tally* total) {
  Tally own = {};
  for_each_index(view.count, [&](Word index) {
    const Word offset = offset_of(view, index);
    if (load(view.address + offset, view.bytes) != plain_poison(view, 0)) return;
    if (second_address != 0 && load(second_address + offset, view.bytes) != plain_poison(view, 1))
      return;
    if (own.unwritten++ == 0) own.inverted_first_unwritten = ~index;
  });
  add_to(total, own);
}

// Counts as wrong the bytes of a guard zone that have changed. Its first `skip` are the buffer's.
extern "C" __global__ void tuner_check_guard(const Word* words, Word count, Word skip, Word pattern,
                                             Tally* total) {
  Tally own = {};
  for_each_index(count, [&](Word index) {
    Word changes = words[index] ^ pattern;
    for (Word byte = 8 * index; changes != 0; ++byte, changes >>= 8) {
      if ((changes & 0xff) != 0 && byte >= skip && own.wrong++ == 0)
        own.inverted_first_wrong = ~byte;
    }
  });
  add_to(total, own);
}

// SplitMix64 of the scalar's index, so that data do not depend on the grid or the device.
__device__ __forceinline__ Word random_bits(Word seed, Word index) {
  Word bits = seed + (index + 1) * 0x9e3779b97f4a7c15ULL;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
  return bits ^ bits >> 31;
}

// Takes one scalar from each of `count` equal stretches.
extern "C" __global__ void tuner_sample(View view, Word initial_address, Word spread_address,
                                        Word count, Sample* samples) {
  for_each_index(count, [&](Word at) {
    const Word begin = at * view.count / count;
    const Word index =
        begin + __umul64hi(random_bits(0, at), (at + 1) * view.count / count - begin);
    const Word offset = offset_of(view, index);
    const Word bits = load(view.address + offset, view.bytes);
    const Word initial = initial_address == 0 ? bits : load(initial_address + offset, view.bytes);
    Sample sample = {-1, 0, spread_at(spread_address, index)};
    if (is_finite(view, bits)) {
      sample.value = fabs(to_double(view, bits));
      if (is_finite(view, initial)) sample.change = distance(view, bits, initial);
    }
    samples[at] = sample;
  });
}

// Moves each number by up to `share` of itself: with no seed all one way, else each its own.
extern "C" __global__ void tuner_nudge(View view, Word seed, double share) {
  for_each_index(view.count, [&](Word index) {
    const Word address = view.address + offset_of(view, index);
    const Word bits = load(address, view.bytes);
    if (!is_finite(view, bits)) return;
    const double value = to_double(view, bits);
    const Word noise = random_bits(seed, index);
    const double step = (0.5 + double(noise >> 11) * 0x1p-54) * share * fabs(value);
    const Word moved = from_double(view, seed != 0 && noise % 2 != 0 ? value - step : value + step);
    if (step != 0 && is_finite(view, moved)) store(address, view.bytes, moved);
  });
}

// `up` and `down` are the results of opposite nudges. A jump shows in only one of the two.
extern "C" __global__ void tuner_widen_spread(View want, Word up, Word down, int counts_jumps,
                                              double weight, unsigned* spread) {
  for_each_index(want.count, [&](Word index) {
    const Word offset = offset_of(want, index);
    const Word bits = load(want.address + offset, want.bytes);
    if (!is_finite(want, bits)) return;
    const auto move = [&](Word address) {
      const Word moved = load(address + offset, want.bytes);
      if (is_finite(want, moved)) return fmin(distance(want, moved, bits), 1e300);
      return counts_jumps != 0 ? 1e300 : 0;
    };
    const double one = move(up);
    const double other = move(down);
    const double size = weight * (counts_jumps != 0 ? fmax(one, other) : fmin(one, other));
    const unsigned upper = unsigned(Word(__double_as_longlong(size)) >> 32);
    if (upper > spread[index]) spread[index] = upper;
  });
}

__device__ __forceinline__ Word normal_scalar(const View& view, const RandomRange& range,
                                              Word bits) {
  const float radius = sqrtf(-2 * logf((float(bits >> 32) + 0.5f) * 0x1p-32f));
  const float angle = float(unsigned(bits)) * (6.2831853f * 0x1p-32f);
  const double value = fma(double(radius * cosf(angle)), range.high, range.low);
  if (view.fraction_bits != 0) return from_double(view, value);
  if (value <= to_double(view, range.integer_low)) return range.integer_low;
  if (value >= to_double(view, range.integer_high)) return range.integer_high;
  return value < 0 ? Word(static_cast<long long>(value - 0.5)) : Word(value + 0.5);
}

extern "C" __global__ void tuner_random(View view, Word seed, RandomRange range) {
  for_each_index(view.count, [&](Word index) {
    Word bits = random_bits(seed, index);
    if (range.shape == RandomRange::normal) {
      bits = normal_scalar(view, range, bits);
    } else if (view.fraction_bits != 0) {
      bits =
          from_double(view, fma(double(bits >> 11) * 0x1p-53, range.high - range.low, range.low));
    } else if (const Word choices = range.integer_high - range.integer_low + 1; choices != 0) {
      bits = range.integer_low + __umul64hi(bits, choices);
    }
    if (range.shape == RandomRange::without_zero && bits == 0) bits = 1;
    store(view.address + offset_of(view, index), view.bytes, bits);
  });
}

__device__ __forceinline__ Word key_of(const View& field, Word element, Word lane) {
  return load(field.address + element * field.stride + lane * field.bytes, field.bytes);
}

// Adds a hash of each element to the tally's first word, so their order does not matter.
extern "C" __global__ void tuner_digest(Keys keys, Tally* total) {
  Word sum = 0;
  for_each_index(keys.count, [&](Word element) {
    Word hash = 0;
#pragma unroll 1
    for (int at = 0; at < keys.field_count; ++at) {
#pragma unroll 1
      for (Word lane = 0; lane < keys.fields[at].run; ++lane)
        hash = random_bits(hash, key_of(keys.fields[at], element, lane));
    }
    sum += hash;
  });
  if (sum != 0) atomicAdd(&total->wrong, sum);
}

__device__ __forceinline__ bool comes_before(const Keys& keys, Word one, Word other) {
#pragma unroll 1
  for (int at = 0; at < keys.field_count; ++at) {
    const View& field = keys.fields[at];
#pragma unroll 1
    for (Word lane = 0; lane < field.run; ++lane) {
      const Word first = rank_of(field, key_of(field, one, lane));
      const Word second = rank_of(field, key_of(field, other, lane));
      if (first != second) return first < second;
    }
  }
  return false;
}

// One pass of a bitonic sort, in the form that suits any count.
extern "C" __global__ void tuner_sort_pass(Keys keys, Word mask) {
  for_each_index(keys.count, [&](Word low) {
    const Word high = low ^ mask;
    if (high <= low || high >= keys.count || !comes_before(keys, high, low)) return;
    const Word stride = keys.fields[0].stride;
    const int width = stride % 4 == 0 ? 4 : 1;
#pragma unroll 1
    for (Word at = keys.address; at < keys.address + stride; at += width) {
      const Word kept = load(at + low * stride, width);
      store(at + low * stride, width, load(at + high * stride, width));
      store(at + high * stride, width, kept);
    }
  });
}

}  // namespace tuner::checks
