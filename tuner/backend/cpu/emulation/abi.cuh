// What a compiled module and the cpu device agree on. Both include it, so it includes nothing.
#pragma once

namespace tuner_cpu {

using Word = unsigned long long;

// What the lanes named in a mask do with the values that they bring. `min` and `max` are signed.
enum class WarpOp { shuffle, ballot, match, add, min, max, bit_and, bit_or, bit_xor };

struct BarrierCount {
  unsigned arrived;
  unsigned agreed;  // Those whose predicate held.
};

struct Failure {
  enum class Kind { trap, assertion, misaligned };
  Kind kind;
  const char* file;
  unsigned line;
  const char* text;  // The expression asserted, or the type accessed.
  Word address;
};

// The device's side of the intrinsics. `thread` is the caller's rank in its block.
struct Services {
  BarrierCount (*sync_block)(unsigned thread, bool predicate);
  void (*sync_grid)(unsigned thread);
  Word (*sync_warp)(unsigned thread, WarpOp op, unsigned mask, Word value, unsigned source_lane);
  // Waits until no other thread can go on, and gives the lanes that then wait at the same site.
  unsigned (*converge)(unsigned thread, unsigned site);
  void (*fail)(unsigned thread, const Failure* failure);  // Never returns.
  Word (*nanoseconds)();
};

struct Triple {
  unsigned x, y, z;
};

struct Block {
  Triple index;
  Triple size;
  Triple grid;
  unsigned shared_bytes;
  bool cooperative;
  void* const* arguments;  // Aligned for their types.
  const Services* services;
  bool one_thread_a_call;  // Of run_threads, so that the device chooses their order.
  mutable bool
      are_writes_ordered;  // An atomic, a fence or a pause has come since the last barrier.
};

struct KernelRecord {
  // Runs the threads from `first` on in turn. It returns early, at the end of a thread that had to
  // wait, since by then another call has taken over the rest.
  void (*run_threads)(const Block* block, unsigned first);
  unsigned parameter_count;
  const unsigned* parameter_bytes;
};

struct VariableRecord {
  const volatile void* address;
  Word bytes;
};

// Shared memory is thread-local storage, as a block never leaves its host thread. Every
// `extern __shared__` array starts `dynamic_margin` bytes into one area of it.
constexpr unsigned max_shared_bytes = 227 * 1024;
constexpr unsigned dynamic_margin = 64 * 1024;
constexpr unsigned dynamic_area_bytes = dynamic_margin + 256 * 1024 + dynamic_margin;

}  // namespace tuner_cpu
