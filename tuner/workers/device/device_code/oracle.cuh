// What the generated kernels of an oracle build on. It comes before the user's source and macros.

struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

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

// Where the scalars of a struct are. `scalar` counts as tuner::Scalar does. A field has a tolerance
// of its own, so members are kept apart, and only the elements of an array share one.
struct Layout {
  static constexpr int capacity = 128;
  struct Field {
    int offset;
    int scalar;
    int run;
  };

  const char* base;
  long long count;  // Above the capacity if the struct cannot be described.
  long long end;
  Field fields[capacity];
  int open_arrays;
  bool may_extend;

  __device__ void add(const void* address, int scalar, int bytes) {
    const long long offset = static_cast<const char*>(address) - base;
    if (count > capacity || offset < end || offset > 1 << 30) {  // A bit-field has no address.
      count = capacity + 1;
    } else if (may_extend && offset == end && fields[count - 1].scalar == scalar) {
      ++fields[count - 1].run;
    } else if (count++ < capacity) {
      fields[count - 1] = {int(offset), scalar, 1};
    }
    end = offset + bytes;
    may_extend = open_arrays > 0;
  }
};

template <int count>
struct Members : Members<count - 1> {};
template <>
struct Members<0> {};

template <class T>
__device__ void visit(const T& value, Layout& layout);

template <class T, unsigned long count>
__device__ void visit(const T (&array)[count], Layout& layout) {
  ++layout.open_arrays;
  for (const T& element : array) visit(element, layout);
  layout.may_extend = --layout.open_arrays > 0;
}

#define TUNER_SCALAR(type, scalar, bytes, lanes)                                         \
  __device__ inline void visit(const type& value, Layout& layout) {                      \
    for (int lane = 0; lane < (lanes); ++lane) {                                         \
      layout.add(reinterpret_cast<const char*>(&value) + lane * (bytes), scalar, bytes); \
    }                                                                                    \
  }
TUNER_SCALAR(bool, 0, 1, 1)
TUNER_SCALAR(__half, 9, 2, 1)
TUNER_SCALAR(__half2, 9, 2, 2)
TUNER_SCALAR(__nv_bfloat16, 10, 2, 1)
TUNER_SCALAR(__nv_bfloat162, 10, 2, 2)
TUNER_SCALAR(float, 11, 4, 1)
TUNER_SCALAR(double, 12, 8, 1)
#undef TUNER_SCALAR

template <class T>
__device__ void visit_members(const T&, Layout& layout, Members<0>) {
  layout.count = Layout::capacity + 1;
}

// The host adds a visit_members() for each number of members. The one with the most that the
// struct can be initialised from is chosen, and takes it apart with a structured binding.
constexpr int most_members = 24;

template <class T>
__device__ void visit(const T& value, Layout& layout) {
  if constexpr (__is_class(T) || __is_union(T)) {
    visit_members(value, layout, Members<__is_union(T) ? 0 : most_members>{});
  } else {
    constexpr int width = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
    layout.add(&value, 1 + 2 * width + (T(-1) > T(0) ? 1 : 0), sizeof(T));
  }
}

template <class T>
__device__ void tuner_record_layout(Writer& writer) {
  alignas(T) char storage[sizeof(T)];
  Layout layout = {storage};
  visit(*reinterpret_cast<const T*>(storage), layout);
  tuner_record(writer, layout.count);
  tuner_record(writer, layout.fields);
}

template <class T, class Formula>
__device__ void tuner_generate(T* out, long long count, Formula formula) {
  const long long threads = 1LL * gridDim.x * blockDim.x;
  const long long stretch = (count + threads - 1) / threads * blockDim.x;
  const long long end = (blockIdx.x + 1) * stretch < count ? (blockIdx.x + 1) * stretch : count;
  for (long long index = blockIdx.x * stretch + threadIdx.x; index < end; index += blockDim.x) {
    out[index] = formula(index);
  }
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
using tuner_support::tuner_generate;
using tuner_support::tuner_number;
using tuner_support::tuner_record;
using tuner_support::tuner_record_layout;
using tuner_support::tuner_value;
using tuner_Writer = tuner_support::Writer;
