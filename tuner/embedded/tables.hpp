#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "tuner/embedded/arguments.hpp"
#include "tuner/embedded/lookup.hpp"
#include "tuner/embedded/overlap.hpp"

// What a launcher holds.
namespace tuner::embedded {

enum class Role { callers, scratch, constant };

struct OverlapRule {
  Apart pair;
  const char* refusal;
};

struct Image {
  const std::uint64_t* words;  // Ended by a zero byte.
  int ptx_arch;                // 0 for machine code.
};

struct Kernel {
  const char* symbol;
  std::int64_t most_shared_bytes;
  const Argument* arguments;
  std::size_t argument_count;
};

// The symbol of a constant, or the pattern that fills a scratch buffer.
struct Text {
  const char* bytes;
  std::size_t size;
};

template <class Shape>
struct Variant {
  const char* params;
  const Image* image;
  std::uintptr_t alignment;
  std::array<Kernel, Shape::lines> kernels;
  std::array<Text, Shape::buffers> buffers;
};

template <class Shape>
struct Row {
  Candidate<Shape> candidate;
  const Variant<Shape>* variant;
};

// The tuned GPUs come first. The rest have no name and are for any other, the newest arch first.
template <class Shape>
struct Gpu {
  const char* name;
  std::int64_t arch;
  std::int64_t sm_count;
  std::int64_t gibibytes;
  const Row<Shape>* rows;
  std::size_t verdicts;
  std::size_t count;  // 0 if it has no verdict, and the default was found wrong on it.
};

}  // namespace tuner::embedded
