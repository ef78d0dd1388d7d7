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
  f64,
  e4m3,  // The two of 8 bits are only ever elements of buffers.
  e5m2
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
  std::int64_t cluster_x = 1;
  std::int64_t cluster_y = 1;
  std::int64_t cluster_z = 1;
  std::int64_t dependent = 0;
  std::int64_t carveout = -1;  // In percent.
};

// What may follow `with` in a `launch` line. One that is left out is as in Geometry.
struct Attribute {
  using Member = std::int64_t Geometry::*;
  std::string_view name;  // The same for each of the numbers in its brackets.
  Member member;
  bool is_flag = false;
  std::int64_t low = 0;
  std::int64_t high = 1;

  [[nodiscard]] constexpr bool is_set_in(const Geometry& geometry) const {
    return geometry.*member != Geometry{}.*member;
  }
};
inline constexpr std::array attributes = {
    Attribute{"cooperative", &Geometry::cooperative, true},
    Attribute{"cluster", &Geometry::cluster_x, false, 1, 16},
    Attribute{"cluster", &Geometry::cluster_y, false, 1, 16},
    Attribute{"cluster", &Geometry::cluster_z, false, 1, 16},
    Attribute{"dependent", &Geometry::dependent, true},
    Attribute{"carveout", &Geometry::carveout, false, -1, 100}};

inline constexpr std::int64_t last_stream_number = 31;
inline constexpr std::size_t texture_alignment = 512;  // The most that any code needs.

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
  Operand offset;         // Into a buffer, in bytes.
  std::size_t built = 0;  // Where a value that the caller leaves out is among the built bytes.
};

enum class RealOp {
  convert,
  negate,
  sqrt,
  rsqrt,
  exp,
  log,
  log2,
  // These take two operands.
  add,
  subtract,
  multiply,
  divide,
  pow
};

// A part of what a step builds before it is launched: structs, tensor maps and textures.
struct Member {
  enum class Kind {
    write,  // Of `source`.
    rule,   // The step can run only if `source` is not 0.
    // The RealOp `source.operand` of the doubles at `source.built`, in the type `source.from`.
    compute,
    // These two are made from the ArrayShape at `source.built`.
    tensor_map,
    texture
  };

  Kind kind = Kind::write;
  Argument source;
  std::size_t target = 0;  // Among the built bytes.
  std::size_t bytes = 0;
  std::int64_t unless_given = -1;  // The value that it is for, if a caller may pass that instead.
};

// What a tensor map or a texture describes. The first dimension is the innermost.
struct ArrayShape {
  using Numbers = std::array<std::int64_t, 5>;

  Address address = 0;
  std::int64_t format = 0;  // A CUtensorMapDataType or a CUarray_format.
  std::int64_t rank = 0;
  Numbers dims{};
  Numbers strides{};  // In bytes.
  // Of a tensor map. The last two are in bytes.
  Numbers box{};
  std::int64_t swizzle = 0;
  std::int64_t promotion = 0;
  // Of a texture.
  std::int64_t channels = 0;
  std::int64_t address_mode = 0;
  std::int64_t is_filtered = 0;
  std::int64_t is_normalized = 0;
};

// Two buffers whose names trade places after each launch of some steps.
struct Swap {
  std::size_t kept = 0;  // Its contents must end in its own memory.
  std::size_t spare = 0;
  bool has_contents = false;  // At the start, so the two cannot simply start traded.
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
  bool has_attributes = false;
  Operand resident_blocks;  // 0 if the device refuses the block.
  Operand most_cooperative_blocks;
  std::size_t first_argument = 0;
  std::size_t argument_count = 0;
  std::size_t first_member = 0;
  std::size_t member_count = 0;
  Operand count;            // How many times it is launched.
  std::uint64_t swaps = 0;  // A bit for each of the schedule's.
};

struct BufferUse {
  Role role = Role::in;
  Operand length;
  std::int64_t element_bytes = 1;
  std::int64_t symbol_bytes = 0;  // Of a constant.
  std::int64_t built = -1;        // Where a constant that holds addresses is among the built bytes.
  bool may_be_null = false;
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
  List<Member> members;
  List<Swap> swaps;
  std::size_t built_bytes = 0;
  Operand most_workspace{most};
};

}  // namespace tuner::launch
