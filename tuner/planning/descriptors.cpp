#include <fmt/core.h>

#include <bit>
#include <cstddef>

#include "tuner/planning/members.hpp"

namespace tuner {

// Writes the ArrayShape of a tensor map or a texture, and the driver's rules for it.
class MemberBuilder::DescriptorWriter {
 public:
  DescriptorWriter(MemberBuilder& members, const Value& value, const ArrayDescriptor& descriptor)
      : members_(members),
        code_(members.code_),
        value_(value),
        made_(descriptor),
        element_(members.lowering_.interface.buffers.at(descriptor.source.index)),
        start_(members.reserve(sizeof(Shape))) {}

  void write(std::size_t target) {
    add_array();
    if (made_.is_texture) {
      add_texture();
    } else {
      add_tensor_map();
    }
    for (std::size_t at = 1; at < words_.size(); ++at) {
      members_.add({.source = {launch::Argument::Source::number, words_[at]},
                    .target = start_ + (at * word),
                    .bytes = word},
                   fault("an EXPR overflows or divides by zero"));
    }
    using Kind = launch::Member::Kind;
    members_.add({made_.is_texture ? Kind::texture : Kind::tensor_map, {.built = start_}, target});
  }

 private:
  using Shape = launch::ArrayShape;
  static constexpr std::size_t word = sizeof(std::int64_t);

  Operand& field(std::size_t offset, std::size_t axis = 0) {
    return words_.at((offset / word) + axis);
  }

  [[nodiscard]] Snippet fault(std::string_view text) const {
    return {fmt::format("in the {} '{}', {}", made_.is_texture ? "texture" : "tensor map",
                        value_.name, text),
            value_.position};
  }

  void add_array() {
    const launch::Argument address = members_.address_of(made_.source);
    members_.add({.source = address, .target = start_, .bytes = word});
    const auto alignment =
        static_cast<std::int64_t>(made_.is_texture ? launch::texture_alignment : 16);
    members_.require(members_.is_multiple(address.offset, {alignment}),
                     fault(fmt::format("the offset is not a multiple of {} bytes", alignment)));
    const Operand room =
        code_.binary(Op::subtract, code_.length_of(made_.source.index),
                     made_.source.offset ? code_.operand(*made_.source.offset) : Operand{0});
    const std::size_t rank = std::max<std::size_t>(made_.dims.size(), 1);
    field(offsetof(Shape, rank)) = {static_cast<std::int64_t>(rank)};
    Operand stride{1};
    Operand last{0};  // The offset of the farthest element.
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const Operand extent = made_.dims.empty() ? room : code_.operand(made_.dims[axis]);
      if (axis != 0 && !made_.strides.empty()) stride = code_.operand(made_.strides[axis - 1]);
      add_axis(axis, extent, code_.binary(Op::multiply, stride, {element_.bytes}));
      last =
          code_.binary(Op::add, last,
                       code_.binary(Op::multiply, code_.binary(Op::subtract, extent, {1}), stride));
      stride = code_.binary(Op::multiply, stride, extent);
    }
    members_.require(code_.binary(Op::less, last, room),
                     fault("the elements reach past the end of the buffer"));
  }

  void add_axis(std::size_t axis, Operand extent, Operand stride_bytes) {
    // The limits of textures are those of every GPU from sm_60 on.
    const int bits = !made_.is_texture ? 32 : made_.dims.size() < 2 ? 28 : 17;
    const std::int64_t most = made_.is_texture && axis == 1 ? 65000 : std::int64_t{1} << bits;
    members_.require(members_.between(extent, {1}, {most}),
                     fault(fmt::format("dimension {} is not from 1 to {}", axis + 1, most)));
    field(offsetof(Shape, dims), axis) = extent;
    field(offsetof(Shape, strides), axis) = stride_bytes;
    if (axis == 0) return;
    const std::int64_t unit = made_.is_texture ? 32 : 16;
    members_.require(members_.is_multiple(stride_bytes, {unit}),
                     fault(fmt::format("the stride of dimension {} is not a multiple of {} bytes",
                                       axis + 1, unit)));
    members_.require(members_.between(stride_bytes, {0},
                                      {(std::int64_t{1} << (made_.is_texture ? 21 : 40)) - 1}),
                     fault("a stride is negative or too large"));
  }

  // 0, or one of three powers of two.
  Operand bytes_among(const std::vector<Expression>& given, std::int64_t least,
                      std::string_view clause) {
    const Operand bytes = given.empty() ? Operand{0} : code_.operand(given.front());
    Operand is_known = code_.binary(Op::equal, bytes, {0});
    for (const std::int64_t each : {least, 2 * least, 4 * least})
      is_known = code_.binary(Op::bit_or, is_known, code_.binary(Op::equal, bytes, {each}));
    members_.require(is_known, fault(fmt::format("`{}` is not 0, {}, {} or {} bytes", clause, least,
                                                 2 * least, 4 * least)));
    return bytes;
  }

  // A CUtensorMapDataType. The kind of number matters only to a copy that adds.
  [[nodiscard]] std::int64_t tensor_format() const {
    constexpr std::array<int, 13> by_scalar = {0, 0, 0, 1, 1, 3, 2, 5, 4, 6, 9, 7, 8};
    if (const auto type = element_.builtin(); type && type->lanes == 1)
      return by_scalar.at(static_cast<std::size_t>(type->scalar));
    if (element_.bytes <= 8 && std::has_single_bit(static_cast<std::uint64_t>(element_.bytes)))
      return element_.bytes / 2;
    throw InputError(value_.position,
                     fmt::format("a tensor map cannot have elements of {}", element_.name),
                     "its elements have 1, 2, 4 or 8 bytes");
  }

  void add_tensor_map() {
    field(offsetof(Shape, format)) = {tensor_format()};
    for (std::size_t axis = 0; axis < made_.box.size(); ++axis) {
      const Operand extent = field(offsetof(Shape, box), axis) = code_.operand(made_.box[axis]);
      members_.require(members_.between(extent, {1}, {256}),
                       fault("an extent of the box is not from 1 to 256"));
    }
    const Operand row = code_.binary(Op::multiply, field(offsetof(Shape, box)), {element_.bytes});
    members_.require(members_.is_multiple(row, {16}),
                     fault("a row of the box is not a multiple of 16 bytes"));
    const Operand swizzle = field(offsetof(Shape, swizzle)) =
        bytes_among(made_.swizzle, 32, "swizzle");
    const Operand is_plain = code_.binary(Op::equal, swizzle, {0});
    members_.require(code_.binary(Op::bit_or, is_plain, code_.binary(Op::less_equal, row, swizzle)),
                     fault("a row of the box has more bytes than the swizzle"));
    field(offsetof(Shape, promotion)) = bytes_among(made_.promotion, 64, "promotion");
  }

  void add_texture() {
    // The CUarray_format of each Scalar, or 0.
    constexpr std::array<int, 13> formats = {0, 0x08, 0x01, 0x09, 0x02, 0x0a, 0x03,
                                             0, 0,    0x10, 0,    0x20, 0};
    const BuiltinType type = element_.builtin().value_or(BuiltinType{Scalar::boolean});
    const int format = formats.at(static_cast<std::size_t>(type.scalar));
    if (format == 0 || type.lanes == 3 || (made_.is_filtered && !is_floating(type.scalar))) {
      throw InputError(value_.position,
                       fmt::format("this texture cannot have elements of {}", element_.name),
                       "they are 1, 2 or 4 of float, __half or, unless it is filtered, an integer "
                       "of up to 32 bits");
    }
    field(offsetof(Shape, format)) = {format};
    field(offsetof(Shape, channels)) = {type.lanes};
    field(offsetof(Shape, address_mode)) = {made_.address_mode};
    field(offsetof(Shape, is_filtered)) = {made_.is_filtered ? 1 : 0};
    field(offsetof(Shape, is_normalized)) = {made_.is_normalized ? 1 : 0};
  }

  MemberBuilder& members_;
  CodeBuilder& code_;
  const Value& value_;
  const ArrayDescriptor& made_;
  const ProbedType& element_;
  std::size_t start_;
  std::array<Operand, sizeof(Shape) / word> words_{};
};

void MemberBuilder::build_descriptor(const Value& value, std::size_t target) {
  DescriptorWriter(*this, value, value.descriptor.value()).write(target);
}

}  // namespace tuner
