#include "tuner/planning/members.hpp"

#include <fmt/core.h>

#include <cstring>

#include "tuner/language/limits.hpp"

namespace tuner {

using launch::Member;
using launch::Operand;

MemberBuilder::MemberBuilder(const Lowering& lowering, Schedule& schedule, CodeBuilder& code)
    : lowering_(lowering), kt_(lowering.instance.kt), schedule_(schedule), code_(code) {
  for (std::size_t value = 0; value < kt_.values.size(); ++value) {
    const auto bytes = static_cast<std::size_t>(lowering.interface.values.at(value).bytes);
    const bool is_built =
        kt_.values[value].origin != Value::Origin::caller && bytes <= limits::built_value_bytes;
    places_.push_back(is_built ? reserve(bytes) : 0);
  }
}

std::size_t MemberBuilder::reserve(std::size_t bytes) {
  return std::exchange(schedule_.built_bytes, schedule_.built_bytes + bytes);
}

std::int64_t MemberBuilder::built_at(const Buffer& buffer) const {
  return buffer.built_from ? static_cast<std::int64_t>(places_[*buffer.built_from]) : -1;
}

void MemberBuilder::add(const Member& member, Snippet fault) {
  schedule_.members.push_back(member);
  faults_.push_back(std::move(fault));
}

void MemberBuilder::require(Operand condition, Snippet fault) {
  if (condition.is_slot || condition.value == 0)
    add({Member::Kind::rule,
         {.source = launch::Argument::Source::number, .operand = condition, .low = 1}},
        std::move(fault));
}

Operand MemberBuilder::between(Operand number, Operand low, Operand high) {
  const Operand above = code_.binary(Op::less_equal, low, number);
  return code_.binary(Op::bit_and, above, code_.binary(Op::less_equal, number, high));
}

Operand MemberBuilder::is_multiple(Operand number, Operand factor) {
  return code_.binary(Op::equal, code_.binary(Op::remainder, number, factor), {0});
}

void MemberBuilder::add_to(launch::Step& step, const Launch& line) {
  step.first_member = schedule_.members.size();
  built_.clear();
  add_geometry_rules(step, line);
  for (std::size_t at = 0; at < step.argument_count; ++at) {
    launch::Argument& argument = schedule_.arguments[step.first_argument + at];
    const auto& source = line.arguments[at].source;
    if (const auto* buffer = std::get_if<Argument::OfBuffer>(&source))
      argument = address_of(*buffer);
    if (const auto* value = std::get_if<Argument::OfValue>(&source)) {
      build_once(value->index);
      argument.built = places_[value->index];
    }
  }
  for (const Buffer& buffer : kt_.buffers) {
    if (buffer.built_from) build_once(*buffer.built_from);
  }
  for (const std::size_t swap : line.swaps) {
    step.swaps |= std::uint64_t{1} << swap;
    add_swap(kt_.swaps[swap], line.position);
  }
  step.member_count = schedule_.members.size() - step.first_member;
}

void MemberBuilder::add_geometry_rules(const launch::Step& step, const Launch& line) {
  if (line.count) {
    require(between(step.count, {0}, {limits::repeats}),
            {fmt::format("the count of the `repeat` is not from 0 to {}", limits::repeats),
             line.count->position()});
  }
  const auto& built_in =
      lowering_.interface.kernels.at(&line - lowering_.lines().data()).compiled.cluster;
  for (std::size_t at = 0; at < built_in.size(); ++at) {
    if (built_in[at] == 1) continue;
    require(is_multiple(step.grid[at], {built_in[at]}),
            {fmt::format("the grid's {} is not a multiple of the {} of __cluster_dims__", "xyz"[at],
                         built_in[at]),
             line.position});
  }
  std::size_t axis = 0;
  Operand blocks{1};
  for (std::size_t at = 0; at < launch::attributes.size(); ++at) {
    const auto& [name, member, is_flag, low, high] = launch::attributes[at];
    const std::optional<Expression>& given = line.attributes[at];
    const Operand number = step.attribute_values[at];
    if (!given) continue;
    require(between(number, {low}, {high}),
            {fmt::format("`{}` takes at most {}", name, high), given->position()});
    if (name != "cluster") continue;
    blocks = code_.binary(Op::multiply, blocks, number);
    require(between(blocks, {1}, {high}),
            {fmt::format("the cluster has more than {} blocks", high), given->position()});
    require(is_multiple(step.grid[axis], number),
            {fmt::format("the grid's {} is not a multiple of the cluster's", "xyz"[axis]),
             given->position()});
    ++axis;
  }
}

void MemberBuilder::add_swap(const launch::Swap& swap, const Position& position) {
  const auto bytes_of = [&](std::size_t buffer) {
    add({.source = address_of({buffer})});
    return code_.binary(Op::multiply, code_.length_of(buffer),
                        {lowering_.interface.buffers.at(buffer).bytes});
  };
  const Operand kept = bytes_of(swap.kept);
  require(code_.binary(Op::equal, kept, bytes_of(swap.spare)),
          {fmt::format("'{}' and '{}' are swapped, but differ in size", kt_.buffers[swap.kept].name,
                       kt_.buffers[swap.spare].name),
           position});
}

launch::Argument MemberBuilder::address_of(const Argument::OfBuffer& source) {
  launch::Argument address{launch::Argument::Source::buffer,
                           {static_cast<std::int64_t>(source.index)}};
  if (!source.offset) return address;
  const Operand offset = code_.operand(*source.offset);
  require(between(offset, {0}, code_.length_of(source.index)),
          {fmt::format("the offset {} leads outside '{}'", source.offset->text(),
                       kt_.buffers[source.index].name),
           source.offset->position()});
  address.offset =
      code_.binary(Op::multiply, offset, {lowering_.interface.buffers.at(source.index).bytes});
  return address;
}

void MemberBuilder::build_once(std::size_t value) {
  if (kt_.values[value].origin != Value::Origin::caller && built_.insert(value).second)
    build(value, places_[value]);
}

void MemberBuilder::build(std::size_t value, std::size_t target) {
  const Value& written = kt_.values[value];
  if (written.descriptor) return build_descriptor(written, target);
  const bool has_layouts = lowering_.layouts != nullptr && value < lowering_.layouts->size();
  const ValueLayout layout = has_layouts ? (*lowering_.layouts)[value] : ValueLayout{};
  const bool may_be_given = written.origin == Value::Origin::either;
  if (may_be_given && layout.bytes.empty()) return;
  const std::int64_t owner = may_be_given ? static_cast<std::int64_t>(value) : -1;
  for (std::size_t at = 0; at < layout.bytes.size(); at += sizeof(std::int64_t)) {
    Member word{.target = target + at,
                .bytes = std::min(sizeof(std::int64_t), layout.bytes.size() - at),
                .unless_given = owner};
    std::memcpy(&word.source.operand.value, &layout.bytes[at], word.bytes);
    add(word);
  }
  for (std::size_t at = 0; at < written.parts.size(); ++at) {
    const Value::Part& part = written.parts[at];
    // Without a layout, the parts still say which buffers are used.
    const ValueLayout::Part place =
        layout.bytes.empty() ? ValueLayout::Part{} : layout.parts.at(at);
    Member member{.target = target + place.offset, .bytes = place.bytes, .unless_given = owner};
    if (const auto* buffer = std::get_if<Argument::OfBuffer>(&part.source)) {
      member.source = address_of(*buffer);
      add(member);
    } else if (const auto* formula = std::get_if<RealFormula>(&part.source)) {
      add_formula(*formula, part.code, place.scalar, member);
    } else if (const auto* other = std::get_if<Argument::OfValue>(&part.source); other == nullptr) {
      add_number(written, part, place, member);
    } else if (kt_.values[other->index].origin == Value::Origin::launcher) {
      build(other->index, layout.bytes.empty() ? places_[other->index] : member.target);
    } else {
      build_once(other->index);
      member.source = {.source = launch::Argument::Source::value,
                       .operand = {static_cast<std::int64_t>(other->index)},
                       .built = places_[other->index]};
      add(member);
    }
  }
}

// Its terms work on a stack of doubles.
void MemberBuilder::add_formula(const RealFormula& formula, const Snippet& code, Scalar stored_as,
                                Member result) {
  using Source = launch::Argument::Source;
  constexpr std::size_t word = sizeof(double);
  const auto operation = [](launch::RealOp op, Scalar type, Scalar to, std::size_t operands) {
    return launch::Argument{
        .operand = {static_cast<std::int64_t>(op)}, .from = type, .to = to, .built = operands};
  };
  const std::size_t bottom = schedule_.built_bytes;
  std::size_t top = bottom;
  for (const auto& term : formula.terms) {
    Member member{.bytes = word, .unless_given = result.unless_given};
    if (const auto* literal = std::get_if<double>(&term)) {
      member.source.operand.value = static_cast<std::int64_t>(launch::bits_of(*literal));
    } else if (const auto* expression = std::get_if<Expression>(&term)) {
      member.source = {Source::number, code_.operand(*expression), Scalar::i64, Scalar::f64};
    } else {
      const auto [op, type] = std::get<RealFormula::Operation>(term);
      top -= op >= launch::RealOp::add ? 2 * word : word;
      member.kind = Member::Kind::compute;
      member.source = operation(op, type, Scalar::f64, top);
    }
    member.target = std::exchange(top, top + word);
    schedule_.built_bytes = std::max(schedule_.built_bytes, top);
    add(member, {fmt::format("'{}' has no value", code.text), code.position});
  }
  result.kind = Member::Kind::compute;
  result.source = operation(launch::RealOp::convert, formula.type, stored_as, bottom);
  add(result);
}

void MemberBuilder::add_number(const Value& value, const Value::Part& part,
                               const ValueLayout::Part& place, Member member) {
  launch::Argument& number = member.source;
  number = {launch::Argument::Source::number, code_.operand(std::get<Expression>(part.source))};
  const auto narrow_to = [&](Scalar scalar) {
    const auto [low, high] = limits_of(scalar);
    number.low = std::max(number.low, low);
    number.high = std::min(number.high, high);
  };
  // A layout tells the width of an integer, but not whether it has a sign.
  const auto own = lowering_.interface.values.at(&value - kt_.values.data()).builtin();
  if (part.cast) narrow_to(*part.cast);
  if (is_floating(place.scalar)) {
    number.to = place.scalar;
  } else if (!part.is_test && !(part.cast && size_of(*part.cast) <= place.bytes)) {
    narrow_to(own ? own->scalar : place.scalar);
  }
  add(member, {fmt::format("'{}' does not fit its place in '{}'", part.code.text, value.name),
               part.code.position});
}

}  // namespace tuner
