// The built-in variables, the loop over a block's threads, and the ways in which a thread fails.
#pragma once

#include "abi.cuh"

// The labels tell these from the user's thread-local variables, which are all __shared__.
// As their addresses never escape, the optimiser keeps them in registers.
static thread_local uint3 threadIdx __asm__("tuner_cpu_thread_index");
static thread_local uint3 blockIdx __asm__("tuner_cpu_block_index");
static thread_local dim3 blockDim __asm__("tuner_cpu_block_size");
static thread_local dim3 gridDim __asm__("tuner_cpu_grid_size");
constexpr int warpSize = 32;

#define TUNER_CPU_EXPORT extern "C" __attribute__((__used__, __visibility__("default")))

// The device finds a host thread's shared memory relative to this.
extern "C" {
__attribute__((used, visibility("default"))) thread_local char tuner_cpu_anchor;
__attribute__((
    used, aligned(4096))) thread_local char tuner_cpu_dynamic_area[tuner_cpu::dynamic_area_bytes];
}

namespace tuner_cpu {

static thread_local const Block* block __asm__("tuner_cpu_block");
static thread_local bool waited __asm__("tuner_cpu_waited");

inline unsigned thread_rank() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

inline void note_ordering() { block->are_writes_ordered = true; }

// Held round a service during which other threads run.
struct Waiting {
  const unsigned x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
  ~Waiting() {
    threadIdx.x = x, threadIdx.y = y, threadIdx.z = z;
    waited = true;
  }
};

template <auto kernel, class... Parameters>
__attribute__((always_inline)) inline void run_each(unsigned first, Parameters... arguments) {
  const Triple size = block->size;
  unsigned x = first, y = 0, z = 0;
  if (first >= size.x) x = first % size.x, y = first / size.x % size.y, z = first / size.x / size.y;
  waited = block->one_thread_a_call;
  for (; z < size.z; ++z, y = 0) {
    for (; y < size.y; ++y, x = 0) {
      threadIdx.y = y, threadIdx.z = z;
      for (; x < size.x; ++x) {
        threadIdx.x = x;
        kernel(arguments...);
        if (waited) return;
      }
    }
  }
}

template <unsigned... indices>
struct Indices {};
template <unsigned count, unsigned... indices>
struct IndicesBelow : IndicesBelow<count - 1, count - 1, indices...> {};
template <unsigned... indices>
struct IndicesBelow<0, indices...> {
  using Type = Indices<indices...>;
};

template <auto kernel, class Sequence, class... Parameters>
struct Entry;
template <auto kernel, unsigned... indices, class... Parameters>
struct Entry<kernel, Indices<indices...>, Parameters...> {
  static constexpr unsigned parameter_bytes[] = {sizeof(Parameters)..., 0};

  static void run_threads(const Block* given, unsigned first) {
    block = given;
    blockIdx = {given->index.x, given->index.y, given->index.z};
    blockDim.x = given->size.x, blockDim.y = given->size.y, blockDim.z = given->size.z;
    gridDim.x = given->grid.x, gridDim.y = given->grid.y, gridDim.z = given->grid.z;
    run_each<kernel, Parameters...>(first, *(Parameters*)given->arguments[indices]...);
  }
};

template <auto kernel, class... Parameters>
constexpr KernelRecord record(void (*)(Parameters...)) {
  using Kernel = Entry<kernel, typename IndicesBelow<sizeof...(Parameters)>::Type, Parameters...>;
  return {&Kernel::run_threads, sizeof...(Parameters), Kernel::parameter_bytes};
}

[[noreturn]] inline void fail(const Failure& failure) {
  block->services->fail(thread_rank(), &failure);
  __builtin_unreachable();
}

// What -fsanitize=alignment passes to its handler.
struct AccessSite {
  const char* file;
  unsigned line, column;
  const struct {
    unsigned short kind, info;
    char name[1];
  }* type;
};

[[noreturn]] void misaligned(const AccessSite* site,
                             Word address) __asm__("__ubsan_handle_type_mismatch_v1_abort");
__attribute__((used, cold, no_sanitize("alignment"))) void misaligned(const AccessSite* site,
                                                                      Word address) {
  const Failure failure = {Failure::Kind::misaligned, site->file, site->line, site->type->name,
                           address};
  block->services->fail(thread_rank(), &failure);
  __builtin_unreachable();
}

}  // namespace tuner_cpu

// The names that code after the user's macros may use.
using tuner_cpu_kernel_record = tuner_cpu::KernelRecord;
using tuner_cpu_variable_record = tuner_cpu::VariableRecord;
template <auto kernel>
constexpr tuner_cpu::KernelRecord tuner_cpu_record = tuner_cpu::record<kernel>(kernel);
template <int index, class T>
char tuner_cpu_type;
constexpr long long tuner_cpu_first(long long threads, int = 0, int = 0) { return threads; }

[[noreturn]] __attribute__((cold)) inline void tuner_cpu_assertion(const char* text,
                                                                   const char* file, int line) {
  tuner_cpu::fail({tuner_cpu::Failure::Kind::assertion, file, unsigned(line), text, 0});
}

[[noreturn]] inline void __trap(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  tuner_cpu::fail({tuner_cpu::Failure::Kind::trap, file, unsigned(line), "", 0});
}
#define __brkpt() __trap()

// Nanoseconds stand for cycles.
inline long long clock64() { return tuner_cpu::block->services->nanoseconds(); }
extern "C" inline clock_t clock() noexcept { return clock64(); }
