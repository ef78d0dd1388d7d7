
// Plain kernels that each reach one ceiling of a GPU. worker/microbenchmarks.cpp launches them.

namespace tuner::microbenchmarks {

// One side of a stream, in words. Block b has tile (b * share) >> 32 if no later block has it, so
// the side with fewer tiles is spread evenly over the grid.
struct Side {
  unsigned long long address;
  unsigned long long share;
  unsigned words;
};

__device__ inline unsigned first_word(const Side& side, unsigned tile_words) {
  const unsigned long long position = blockIdx.x * side.share;
  const unsigned tile = position >> 32;
  return (position + side.share) >> 32 != tile ? tile * tile_words + threadIdx.x : side.words;
}

__device__ inline unsigned fold(uint4 word) { return word.x ^ word.y ^ word.z ^ word.w; }
__device__ inline unsigned fold(uint2 word) { return word.x ^ word.y; }
__device__ inline unsigned fold(unsigned word) { return word; }

// The data never fold to `never`, but the compiler cannot know, and so keeps every load.
template <class Word, int count>
__device__ void stream(const Side& from, const Side& to, Word filler, unsigned never) {
  const unsigned read_at = first_word(from, blockDim.x * count);
  const unsigned write_at = first_word(to, blockDim.x * count);
  const Word* source = reinterpret_cast<const Word*>(from.address);
  Word* target = reinterpret_cast<Word*>(to.address);
  Word held[count];
  unsigned folded = 0;
#pragma unroll
  for (int k = 0; k < count; ++k) {
    const unsigned at = read_at + k * blockDim.x;
    held[k] = at < from.words ? source[at] : filler;
  }
#pragma unroll
  for (int k = 0; k < count; ++k) {
    const unsigned at = write_at + k * blockDim.x;
    if (at < to.words) target[at] = held[k];
    folded ^= fold(held[k]);
  }
  if (folded == never) *target = filler;
}

#define TUNER_STREAM(name, Word, count, ...)                            \
  extern "C" __global__ void name(Side from, Side to, unsigned never) { \
    stream<Word, count>(from, to, {__VA_ARGS__}, never);                \
  }
TUNER_STREAM(tuner_stream_1x1, unsigned char, 1, 1)
TUNER_STREAM(tuner_stream_2x1, unsigned short, 1, 1)
TUNER_STREAM(tuner_stream_4x1, unsigned, 1, 1)
TUNER_STREAM(tuner_stream_8x1, uint2, 1, 1, 1)
TUNER_STREAM(tuner_stream_16x1, uint4, 1, 1, 1, 1, 1)
TUNER_STREAM(tuner_stream_16x2, uint4, 2, 1, 1, 1, 1)
TUNER_STREAM(tuner_stream_16x4, uint4, 4, 1, 1, 1, 1)

// Reads the same `tiles` again and again, past L1. A tile is eight words for each thread.
extern "C" __global__ void tuner_reread(uint4* words, unsigned tiles, unsigned never) {
  const uint4* word = words + blockIdx.x % tiles * blockDim.x * 8 + threadIdx.x;
  unsigned folded = 0;
#pragma unroll
  for (int k = 0; k < 8; ++k) folded ^= fold(__ldcg(word + k * blockDim.x));
  if (folded == never) words->x = 0;
}

extern "C" __global__ void tuner_empty() {}

__device__ inline float multiply_add(float x, float a) { return fmaf(x, a, a); }
__device__ inline double multiply_add(double x, double a) { return fma(x, a, a); }

// Each round is 512 multiply-adds, in chains that do not wait for each other.
template <class Number>
__device__ void arithmetic(Number* data, int rounds, Number factor) {
  constexpr int chains = 8;
  Number values[chains];
#pragma unroll
  for (int k = 0; k < chains; ++k) values[k] = data[k * blockDim.x + threadIdx.x];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < 512; ++k) values[k % chains] = multiply_add(values[k % chains], factor);
  }
#pragma unroll
  for (int k = 0; k < chains; ++k)
    if (values[k] == factor) data[1] = factor;  // Never, but it keeps the work.
}

extern "C" __global__ void tuner_fp32(float* data, int rounds) { arithmetic(data, rounds, 0.5f); }
extern "C" __global__ void tuner_fp64(double* data, int rounds) { arithmetic(data, rounds, 0.5); }

#ifndef TUNER_WITHOUT_FP16
// Without cuda_fp16.h, which need not be installed.
struct HalfPair {
  unsigned bits;
  __device__ bool operator==(HalfPair other) const { return bits == other.bits; }
};

__device__ inline HalfPair multiply_add(HalfPair x, HalfPair a) {
  asm("fma.rn.f16x2 %0, %0, %1, %1;" : "+r"(x.bits) : "r"(a.bits));
  return x;
}

// With a constant factor, the compiler uses only one of the two pipes that Hopper has for these.
extern "C" __global__ void tuner_fp16(HalfPair* data, int rounds) {
  arithmetic(data, rounds, *data);
}
#endif

}  // namespace tuner::microbenchmarks
