#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tuner/launch/arithmetic.hpp"

namespace tuner::launch {

using Address = std::uint64_t;
using Extent = std::array<std::int64_t, 3>;

// The numbers that buffers and arguments are made of.
enum class Scalar : std::int32_t {
  boolean,
  i8,
  u8,
  i16,
  u16,
  i32,
  u32,
  i64,
  u64,
  f16,
  bf16,
  f32,
  f64
};

enum class Role { in, out, inout, scratch, constant };

// What `device.…` stands for.
struct DeviceFacts {
  std::int64_t sm_count = 0;
  std::int64_t l2_bytes = 0;
  std::int64_t shared_bytes = 0;
  std::int64_t arch = 0;
};

struct Geometry {
  Extent grid = {1, 1, 1};
  Extent block = {1, 1, 1};
  std::int64_t shared_bytes = 0;
  std::int64_t stream = 0;
  std::int64_t cooperative = 0;
};

// What may follow `with` in a `launch` line. One that is left out is 0.
struct Attribute {
  using Member = std::int64_t Geometry::*;

  std::string_view name;
  Member member;
};
inline constexpr std::array attributes = {Attribute{"cooperative", &Geometry::cooperative}};

inline constexpr std::int64_t last_stream_number = 31;

// A constant, or a slot of the plan. The sizes fill the first slots, and each instruction the next.
struct Operand {
  std::int64_t value = 0;
  bool is_slot = false;
};

struct Instruction {
  Op op;
  std::array<Operand, 3> operands;
};

// What is passed for one parameter of a kernel.
struct Argument {
  // Of a buffer or a value, `operand` is the index. Of a literal, it holds the bytes.
  enum class Source { buffer, value, number, literal };

  Source source = Source::literal;
  Operand operand;
  Scalar from = Scalar::i64;  // Equal to `to` if nothing is converted.
  Scalar to = Scalar::i64;
  std::int64_t low = least;  // What an integer parameter holds.
  std::int64_t high = most;
};

// Two buffers of which the first is written. The workspace counts as the one after the last.
struct DisjointPair {
  std::size_t one = 0;
  std::size_t other = 0;
  bool in_place = false;  // They may start at the same address.
};

// The numbers of one `launch` line.
struct Step {
  Operand condition;
  bool suits_kernel = true;  // Its arguments need not, as long as its condition never holds.
  std::array<Operand, 3> grid;
  std::array<Operand, 3> block;
  Operand shared_bytes;
  Operand stream;
  std::array<Operand, attributes.size()> attribute_values;
  Operand resident_blocks;  // 0 if the device refuses the block.
  Operand most_cooperative_blocks;
  std::size_t first_argument = 0;
  std::size_t argument_count = 0;
};

struct BufferUse {
  Role role = Role::in;
  Operand length;
  std::int64_t element_bytes = 1;
  std::int64_t symbol_bytes = 0;  // Of a constant.
};

// One configuration's run as plain data, with only the sizes left open.
template <class Storage>
struct BasicSchedule {
  template <class Item>
  using List = typename Storage::template List<Item>;
  using Text = typename Storage::Text;

  List<Instruction> code;
  List<Operand> requirements;
  List<Step> steps;
  List<Text> kernels;  // The symbol of each step's.
  List<Argument> arguments;
  List<BufferUse> buffers;
  List<Text> buffer_texts;  // The symbol of a constant, or the element that fills scratch.
  List<DisjointPair> disjoint_pairs;
};

}  // namespace tuner::launch
