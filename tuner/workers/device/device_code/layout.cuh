// Finds the numbers in a buffer's element type. It follows oracle.cuh.

struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

namespace tuner_support {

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
  long long size;
  long long count;  // Above the capacity if the struct cannot be described.
  long long end;
  Field fields[capacity];
  int open_arrays;
  bool may_extend;
  bool has_loose_bytes;  // Some of what lies between its fields is not padding.

  __device__ void add(const volatile void* address, int scalar, int bytes) {
    const long long offset = static_cast<const volatile char*>(address) - base;
    if (offset < 0 || offset >= size) {  // A copy, since a bit-field has no address.
      has_loose_bytes = true;
      return;
    }
    if (count > capacity || offset < end) {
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

template <bool condition>
struct Only {};
template <>
struct Only<true> {
  using type = int;
};

template <class T>
__device__ T& some();
template <class T>
__device__ T copy_of(T);

struct AnyUnion {
  template <class T, typename Only<__is_union(T)>::type = 0>
  __device__ operator T() const;
};

struct Yes {
  char bytes[2];
};
template <class T>
__device__ char has_union(Members<0>);

// The host adds a has_union() for each place of a member, and a visit_members() for each number of
// them. The one with the most that the struct can be initialised from takes it apart.
constexpr int most_members = 24;

// Initialises any number to bytes that say what it is. A struct or an array takes a Mark for each.
struct Mark {
  template <class T, typename Only<!__is_class(T) && !__is_union(T) && sizeof(T(0)) != 0>::type = 0>
  __device__ operator T() const {
    return marked<T>();
  }
  template <class T, typename Only<!__is_aggregate(T) && __is_class(T)>::type = 0, class = void>
  __device__ operator T() const {
    return marked<T>();
  }

  template <class T>
  __device__ static T marked() {
    alignas(T) char storage[sizeof(T)];
    Layout own = {storage, sizeof(T)};
    own.open_arrays = 1;
    visit(*reinterpret_cast<const T*>(storage), own);
    for (char& byte : storage)
      byte = char(own.count == 1 && own.fields[0].scalar != 0 ? 0x80 | own.fields[0].scalar : 0);
    void* volatile untyped = storage;
    return *static_cast<T*>(untyped);
  }
};

template <int... indices>
struct Indices {
  template <int... last>
  using Doubled = Indices<indices..., (int(sizeof...(indices)) + indices)..., last...>;
};
template <int count, bool is_odd = count % 2 != 0>
struct IndicesBelow {
  using type = typename IndicesBelow<count / 2>::type::template Doubled<>;
};
template <int count>
struct IndicesBelow<count, true> {
  using type = typename IndicesBelow<count / 2>::type::template Doubled<count - 1>;
};
template <>
struct IndicesBelow<0, false> {
  using type = Indices<>;
};

template <class T, int... indices, class = decltype(T{(void(indices), Mark{})...})>
__device__ Yes takes_marks(Indices<indices...>, int);
template <class T, class List>
__device__ char takes_marks(List, long);

template <class T, int low, int high>
__device__ constexpr int most_marks() {
  constexpr int middle = (low + high + 1) / 2;
  if constexpr (low == high) {
    return low;
  } else if constexpr (sizeof(takes_marks<T>(typename IndicesBelow<middle>::type{}, 0)) ==
                       sizeof(Yes)) {
    return most_marks<T, middle, high>();
  } else {
    return most_marks<T, low, middle - 1>();
  }
}

// A struct with a union cannot be taken apart, but it can be initialised number by number. That
// reaches the first member of each union.
template <class T, int... indices>
__device__ void visit_marks(const T& value, Layout& layout, Indices<indices...>) {
  constexpr int sizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 1, 1};
  const T marked{(void(indices), Mark{})...};
  const volatile unsigned char* bytes = reinterpret_cast<const unsigned char*>(&marked);
  layout.has_loose_bytes = true;
  for (int at = 0; at < int(sizeof(T)); ++at) {
    const int scalar = bytes[at] - 0x80;
    if (scalar < 1 || scalar > 14 || at % sizes[scalar] != 0) continue;
    int length = 1;
    while (length < sizes[scalar] && at + length < int(sizeof(T)) &&
           bytes[at + length] == bytes[at])
      ++length;
    if (length != sizes[scalar]) continue;
    // The first few floating-point numbers are kept apart, as a block's step and its offset.
    layout.may_extend = layout.count > (scalar < 9 ? 0 : 8);
    layout.add(reinterpret_cast<const char*>(&value) + at, scalar, length);
    at += length - 1;
  }
  layout.may_extend = false;
}

// A complex number.
template <class T, class Part = decltype(copy_of(some<const T>().imag())),
          typename Only<sizeof(T) == 2 * sizeof(Part)>::type = 0>
__device__ void visit_class(const T& value, Layout& layout, Members<2>) {
  visit(reinterpret_cast<const Part(&)[2]>(value), layout);
}

// A wrapper round a floating-point number, whose bits for 1.5 tell its format.
template <class T, class = decltype(T(1.5f), float(some<const T>()))>
__device__ void visit_class(const T& value, Layout& layout, Members<1>) {
  const T sample(1.5f);
  // Hidden from ptxas 12.2, which takes the low byte of a constant half by converting the number.
  const unsigned char* volatile bytes = reinterpret_cast<const unsigned char*>(&sample);
  const unsigned last = bytes[sizeof(T) - 1];
  const unsigned top = sizeof(T) == 1 ? last : last << 8 | bytes[sizeof(T) > 1 ? sizeof(T) - 2 : 0];
  const int scalar = sizeof(T) == 1   ? (top == 0x3c   ? 13
                                         : top == 0x3e ? 14
                                                       : 0)
                     : sizeof(T) == 2 ? (top == 0x3e00   ? 9
                                         : top == 0x3fc0 ? 10
                                                         : 0)
                     : sizeof(T) == 4 ? (top == 0x3fc0 ? 11 : 0)
                                      : (sizeof(T) == 8 && top == 0x3ff8 ? 12 : 0);
  layout.add(&value, scalar, sizeof(T));
  if (scalar == 0) layout.count = Layout::capacity + 1;
}

template <class T>
__device__ void visit_class(const T&, Layout& layout, Members<0>) {
  layout.count = Layout::capacity + 1;
}

template <class T>
__device__ void visit(const T& value, Layout& layout) {
  if constexpr (!__is_class(T) && !__is_union(T)) {
    constexpr int width = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
    layout.add(&value, 1 + 2 * width + (T(-1) > T(0) ? 1 : 0), sizeof(T));
  } else if constexpr (!__is_aggregate(T)) {
    visit_class(value, layout, Members<2>{});
  } else if constexpr (__is_union(T) ||
                       sizeof(has_union<T>(Members<most_members>{})) == sizeof(Yes)) {
    constexpr int count = most_marks<T, 0, sizeof(T) < 512 ? int(sizeof(T)) : 512>();
    visit_marks(value, layout, typename IndicesBelow<count>::type{});
  } else {
    visit_members(value, layout, Members<most_members>{});
  }
}

template <class T>
__device__ void tuner_record_layout(Writer& writer) {
  alignas(T) char storage[sizeof(T)];
  Layout layout = {storage, sizeof(T)};
  visit(*reinterpret_cast<const T*>(storage), layout);
  tuner_record(writer, layout.count);
  tuner_record(writer, layout.has_loose_bytes);
  tuner_record(writer, layout.fields);
}

}  // namespace tuner_support

using tuner_support::tuner_record_layout;
