#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tuner/planning/code_builder.hpp"

namespace tuner {

// Adds to a schedule what its steps build and must obey: see launch::Member.
class MemberBuilder {
 public:
  MemberBuilder(const Lowering& lowering, Schedule& schedule, CodeBuilder& code);

  // The step has its arguments, whose offsets and places this fills in.
  void add_to(launch::Step& step, const Launch& line);
  // For BufferUse::built.
  [[nodiscard]] std::int64_t built_at(const Buffer& buffer) const;
  [[nodiscard]] const std::vector<Snippet>& faults() const { return faults_; }

 private:
  using Operand = launch::Operand;
  using Op = launch::Op;

  void add(const launch::Member& member, Snippet fault = {});
  void require(Operand condition, Snippet fault);
  Operand between(Operand number, Operand low, Operand high);
  Operand is_multiple(Operand number, Operand factor);
  std::size_t reserve(std::size_t bytes);

  void add_geometry_rules(const launch::Step& step, const Launch& line);
  void add_swap(const launch::Swap& swap, const Position& position);
  launch::Argument address_of(const Argument::OfBuffer& source);
  void build_once(std::size_t value);
  void build(std::size_t value, std::size_t target);
  void add_formula(const RealFormula& formula, const Snippet& code, Scalar stored_as,
                   launch::Member result);
  void add_number(const Value& value, const Value::Part& part, const ValueLayout::Part& place,
                  launch::Member member);

  // In descriptors.cpp.
  class DescriptorWriter;
  void build_descriptor(const Value& value, std::size_t target);

  const Lowering& lowering_;
  const Template& kt_;
  Schedule& schedule_;
  CodeBuilder& code_;
  std::vector<std::size_t> places_;  // Of each value, among the built bytes.
  std::set<std::size_t> built_;      // For the current step.
  std::vector<Snippet> faults_;
};

}  // namespace tuner
