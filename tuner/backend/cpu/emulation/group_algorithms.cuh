// What the threads of a cooperative group do together.
#pragma once

#include "groups.cuh"

namespace cooperative_groups {

template <class Group>
void sync(const Group& group) {
  group.sync();
}

#define TUNER_CPU_FUNCTOR(name, formula)             \
  template <class T>                                 \
  struct name {                                      \
    T operator()(T a, T b) const { return formula; } \
  };
TUNER_CPU_FUNCTOR(plus, a + b)
TUNER_CPU_FUNCTOR(less, b < a ? b : a)
TUNER_CPU_FUNCTOR(greater, a < b ? b : a)
TUNER_CPU_FUNCTOR(bit_and, a& b)
TUNER_CPU_FUNCTOR(bit_or, a | b)
TUNER_CPU_FUNCTOR(bit_xor, a ^ b)

template <class T, class Op = plus<T>>
T inclusive_scan(const coalesced_group& group, T value, Op op = {}) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const T earlier = group.shfl_up(value, distance);
    if (group.thread_rank() >= distance) value = op(earlier, value);
  }
  return value;
}

template <class T, class Op = plus<T>>
T exclusive_scan(const coalesced_group& group, T value, Op op = {}) {
  const T earlier = group.shfl_up(inclusive_scan(group, value, op), 1);
  return group.thread_rank() == 0 ? T() : earlier;
}

template <class T, class Op>
T reduce(const coalesced_group& group, T value, Op op) {
  return group.shfl(inclusive_scan(group, value, op), group.size() - 1);
}

template <class Group, class Function, class... Arguments>
void invoke_one(const Group& group, Function function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}

template <class Function, class... Arguments>
auto invoke_one_broadcast(const coalesced_group& group, Function function,
                          Arguments&&... arguments) {
  decltype(function(static_cast<Arguments&&>(arguments)...)) result{};
  if (group.thread_rank() == 0) result = function(static_cast<Arguments&&>(arguments)...);
  return group.shfl(result, 0);
}

// Each thread copies its own part at once, so waiting is only a barrier.
template <class Group>
void memcpy_async(const Group& group, void* target, const void* source, size_t bytes) {
  const size_t begin = bytes * group.thread_rank() / group.size();
  const size_t end = bytes * (group.thread_rank() + 1) / group.size();
  memcpy((char*)target + begin, (const char*)source + begin, end - begin);
}
template <class Group, class T>
void memcpy_async(const Group& group, T* target, size_t room, const T* source, size_t count) {
  memcpy_async(group, target, source, min(room, count) * sizeof(T));
}
template <class Group>
void wait(const Group& group) {
  group.sync();
}
template <unsigned stages, class Group>
void wait_prior(const Group& group) {
  group.sync();
}

}  // namespace cooperative_groups
