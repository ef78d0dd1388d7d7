// Barriers, fences and the operations of a warp.
#pragma once

namespace tuner_cpu {

inline BarrierCount sync_block(bool predicate) {
  const Waiting waiting;
  return block->services->sync_block(thread_rank(), predicate);
}

inline Word sync_warp(WarpOp op, unsigned mask, Word value, unsigned source_lane = 0) {
  const Waiting waiting;
  return block->services->sync_warp(thread_rank(), op, mask, value, source_lane);
}

inline unsigned converge(unsigned site) {
  const Waiting waiting;
  return block->services->converge(thread_rank(), site);
}

inline unsigned lane() { return thread_rank() % 32; }

// Moves a value of any size, a word at a time.
template <class T>
T shuffle(unsigned mask, T value, unsigned source_lane) {
  Word words[(sizeof(T) + 7) / 8] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  for (Word& word : words) word = sync_warp(WarpOp::shuffle, mask, word, source_lane);
  __builtin_memcpy((void*)&value, words, sizeof(T));
  return value;
}

template <class T>
unsigned match(unsigned mask, T value) {
  Word word = 0;
  __builtin_memcpy(&word, &value, sizeof(T));
  return sync_warp(WarpOp::match, mask, word);
}

}  // namespace tuner_cpu

inline void __syncthreads() { tuner_cpu::sync_block(false); }
inline int __syncthreads_count(int predicate) { return tuner_cpu::sync_block(predicate).agreed; }
inline int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
inline int __syncthreads_and(int predicate) { return !__syncthreads_or(!predicate); }

inline void __threadfence_block() {
  tuner_cpu::note_ordering();
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}
inline void __threadfence() {
  tuner_cpu::note_ordering();
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
inline void __threadfence_system() { __threadfence(); }

// Gives the block's other threads their turn, which is what a polling loop needs.
inline void __nanosleep(unsigned) {
  tuner_cpu::note_ordering();
  tuner_cpu::converge(0);
}
inline unsigned __activemask(unsigned line = __builtin_LINE()) { return tuner_cpu::converge(line); }

inline unsigned __ballot_sync(unsigned mask, int predicate) {
  return tuner_cpu::sync_warp(tuner_cpu::WarpOp::ballot, mask, predicate != 0);
}
inline void __syncwarp(unsigned mask = ~0u) { __ballot_sync(mask, 0); }
inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
inline int __all_sync(unsigned mask, int predicate) { return !__any_sync(mask, !predicate); }
inline int __uni_sync(unsigned mask, int predicate) {
  const int any = __any_sync(mask, predicate);
  return any == __all_sync(mask, predicate);
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  return tuner_cpu::shuffle(mask, value, (tuner_cpu::lane() & -width) | (source & (width - 1)));
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const unsigned lane = tuner_cpu::lane();
  delta %= 32;
  return tuner_cpu::shuffle(mask, value, (lane & (width - 1)) >= delta ? lane - delta : lane);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const unsigned lane = tuner_cpu::lane(), source = lane + delta % 32;
  return tuner_cpu::shuffle(mask, value, source <= (lane | (width - 1)) ? source : lane);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lanes, int width = 32) {
  const unsigned lane = tuner_cpu::lane(), source = lane ^ (lanes & 31);
  return tuner_cpu::shuffle(mask, value, source <= (lane | (width - 1)) ? source : lane);
}

template <class T>
unsigned __match_any_sync(unsigned mask, T value) {
  return tuner_cpu::match(mask, value);
}
template <class T>
unsigned __match_all_sync(unsigned mask, T value, int* all_match) {
  const unsigned matching = tuner_cpu::match(mask, value);
  *all_match = matching == __ballot_sync(mask, 1);
  return *all_match ? mask : 0;
}

#define TUNER_CPU_REDUCE(T, name, op)                                           \
  inline T __reduce_##name##_sync(unsigned mask, T value) {                     \
    return tuner_cpu::sync_warp(tuner_cpu::WarpOp::op, mask, (long long)value); \
  }
TUNER_CPU_REDUCE(int, add, add)
TUNER_CPU_REDUCE(unsigned, add, add)
TUNER_CPU_REDUCE(int, min, min)
TUNER_CPU_REDUCE(unsigned, min, min)
TUNER_CPU_REDUCE(int, max, max)
TUNER_CPU_REDUCE(unsigned, max, max)
TUNER_CPU_REDUCE(unsigned, and, bit_and)
TUNER_CPU_REDUCE(unsigned, or, bit_or)
TUNER_CPU_REDUCE(unsigned, xor, bit_xor)
