// The atomic functions. Every scope is served by the host's widest.
#pragma once

namespace tuner_cpu {

template <class T, class Change>
T atomic_update(T* address, Change change) {
  T old = *address;
  for (;;) {
    T changed = change(old);
    if (__atomic_compare_exchange(address, &old, &changed, true, __ATOMIC_SEQ_CST,
                                  __ATOMIC_RELAXED))
      return old;
  }
}

template <class T>
T atomic_add(T* address, T value) {
  if constexpr (is_number<T> && !is_floating<T>) {
    return __atomic_fetch_add(address, value, __ATOMIC_SEQ_CST);
  } else if constexpr (__is_same(T, float2)) {
    return {atomic_add(&address->x, value.x), atomic_add(&address->y, value.y)};
  } else if constexpr (__is_same(T, float4)) {
    return {atomic_add(&address->x, value.x), atomic_add(&address->y, value.y),
            atomic_add(&address->z, value.z), atomic_add(&address->w, value.w)};
  } else {
    return atomic_update(address, [=](T old) -> T { return old + value; });
  }
}

// As on a GPU, most operations exist for integers only, and users overload them for the rest.
template <class T>
using IfInteger = typename EnableIf<is_number<T> && !is_floating<T>, T>::Type;

}  // namespace tuner_cpu

#define TUNER_CPU_ATOMIC(Result, name, formula)          \
  template <class T>                                     \
  Result name(T* address, tuner_cpu::Exactly<T> value) { \
    tuner_cpu::note_ordering();                          \
    return formula;                                      \
  }
#define TUNER_CPU_FETCH(name, op)                 \
  TUNER_CPU_ATOMIC(tuner_cpu::IfInteger<T>, name, \
                   __atomic_fetch_##op(address, value, __ATOMIC_SEQ_CST))
#define TUNER_CPU_UPDATE(Result, name, formula) \
  TUNER_CPU_ATOMIC(Result, name,                \
                   tuner_cpu::atomic_update(address, [=](T old) -> T { return formula; }))
#define TUNER_CPU_ATOMICS(scope)                                                          \
  TUNER_CPU_ATOMIC(T, atomicAdd##scope, tuner_cpu::atomic_add(address, value))            \
  TUNER_CPU_FETCH(atomicSub##scope, sub)                                                  \
  TUNER_CPU_FETCH(atomicAnd##scope, and)                                                  \
  TUNER_CPU_FETCH(atomicOr##scope, or)                                                    \
  TUNER_CPU_FETCH(atomicXor##scope, xor)                                                  \
  TUNER_CPU_UPDATE(T, atomicExch##scope, value)                                           \
  TUNER_CPU_UPDATE(tuner_cpu::IfInteger<T>, atomicMin##scope, value < old ? value : old)  \
  TUNER_CPU_UPDATE(tuner_cpu::IfInteger<T>, atomicMax##scope, value > old ? value : old)  \
  TUNER_CPU_UPDATE(tuner_cpu::IfInteger<T>, atomicInc##scope, old >= value ? 0 : old + 1) \
  TUNER_CPU_UPDATE(tuner_cpu::IfInteger<T>, atomicDec##scope,                             \
                   old == 0 || old > value ? value : old - 1)                             \
  template <class T>                                                                      \
  tuner_cpu::IfInteger<T> atomicCAS##scope(T* address, tuner_cpu::Exactly<T> expected,    \
                                           tuner_cpu::Exactly<T> value) {                 \
    tuner_cpu::note_ordering();                                                           \
    return __sync_val_compare_and_swap(address, expected, value);                         \
  }

TUNER_CPU_ATOMICS()
TUNER_CPU_ATOMICS(_block)
TUNER_CPU_ATOMICS(_system)
