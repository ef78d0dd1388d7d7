// What the generated kernels of an oracle build on. It comes before the user's source and macros.

namespace tuner_support {

// Appends (length, bytes) records to a block of memory, whose first word ends up as its length.
struct Writer {
  unsigned char* begin;
  unsigned long long used = 8;

  // Not inlined: ptxas miscompiles the bytes of a bfloat16 that it can fold to a constant.
  __device__ __noinline__ void bytes(const void* source, unsigned long long count) {
    for (unsigned long long at = 0; at < count; ++at) {
      begin[used++] = static_cast<const unsigned char*>(source)[at];
    }
    *reinterpret_cast<unsigned long long*>(begin) = used;
  }
};

template <class T>
__device__ void tuner_record(Writer& writer, const T& value) {
  const unsigned long long length = sizeof(T);
  writer.bytes(&length, sizeof(length));
  writer.bytes(&value, length);
}

// A record that the caller fills in.
__device__ inline unsigned char* tuner_reserve(Writer& writer, unsigned long long length) {
  writer.bytes(&length, sizeof(length));
  *reinterpret_cast<unsigned long long*>(writer.begin) = writer.used += length;
  return writer.begin + writer.used - length;
}

// A number, both ways, before any narrowing.
struct Number {
  double real;
  long long integer;
};

template <class T>
__device__ Number tuner_number(T value) {
  return {static_cast<double>(value), static_cast<long long>(value)};
}

// A literal `value`, or the one in `bytes` if a check has chosen to change it.
template <class T>
__device__ T tuner_value(T literal, bool is_changed, long long bytes) {
  for (unsigned at = 0; is_changed && at < sizeof(T); ++at) {
    reinterpret_cast<unsigned char*>(&literal)[at] = static_cast<unsigned char>(bytes >> 8 * at);
  }
  return literal;
}

template <class Action>
__device__ void for_each_index(long long count, Action action) {
  const long long threads = 1LL * gridDim.x * blockDim.x;
  const long long stretch = (count + threads - 1) / threads * blockDim.x;
  const long long end = (blockIdx.x + 1) * stretch < count ? (blockIdx.x + 1) * stretch : count;
  for (long long index = blockIdx.x * stretch + threadIdx.x; index < end; index += blockDim.x)
    action(index);
}

template <class T, class Formula>
__device__ void tuner_generate(T* out, long long count, Formula formula) {
  for_each_index(count, [&](long long index) { out[index] = formula(index); });
}

// `tally` is the start of a checks::Tally.
template <class Predicate>
__device__ void tuner_count_failures(unsigned long long* tally, long long count, Predicate holds) {
  unsigned long long failures = 0;
  for_each_index(count, [&](long long index) {
    if (!holds(index) && failures++ == 0) atomicMax(tally + 1, ~0ULL - index);
  });
  if (failures != 0) atomicAdd(tally, failures);
}

// The functions of EXPR. Sizes and indices are `long long`, for which CUDA's own min(i, 0) is
// ambiguous.
template <class A, class B>
__device__ constexpr auto min(A a, B b) -> decltype(a + b) {
  return b < a ? b : a;
}
template <class A, class B>
__device__ constexpr auto max(A a, B b) -> decltype(a + b) {
  return a < b ? b : a;
}
__device__ constexpr long long ceil_div(long long a, long long b) {
  return a / b + (a % b != 0 && (a < 0) == (b < 0) ? 1 : 0);
}
__device__ constexpr long long round_up(long long a, long long b) { return ceil_div(a, b) * b; }

}  // namespace tuner_support

// After the user's macros, only names with this prefix are safe to use.
using tuner_support::tuner_count_failures;
using tuner_support::tuner_generate;
using tuner_support::tuner_number;
using tuner_support::tuner_record;
using tuner_support::tuner_reserve;
using tuner_support::tuner_value;
using tuner_Writer = tuner_support::Writer;
