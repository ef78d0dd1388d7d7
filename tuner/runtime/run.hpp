#pragma once

#include <string>
#include <tuner/runtime.hpp>
#include <vector>

#include "tuner/embedded/overlap.hpp"
#include "tuner/runtime/choice.hpp"
#include "tuner/runtime/residence.hpp"
#include "tuner/runtime/signature.hpp"

namespace tuner {

// A run of one build at one size in one context, with all done that the arguments do not change.
class Run {
 public:
  Run(const Template& kt, const Problem& problem, const Build& build, Residence& residence);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_.bytes; }
  [[nodiscard]] bool is_aligned_for(runtime::List<runtime::Argument> arguments) const;

  // Checks everything before it queues anything.
  void launch(runtime::List<runtime::Argument> arguments, runtime::Stream stream,
              runtime::Workspace workspace) const;

 private:
  // Where a kernel's parameter comes from.
  struct Parameter {
    enum class Source { plan, slot, large_value, converted_value, workspace, symbol };

    Source source = Source::plan;
    std::size_t at = 0;  // The slot in the signature, the offset in the workspace, or an address.
    const Plan::Argument* planned = nullptr;
    const Argument* written = nullptr;
    Scalar converted_to = Scalar::i32;
  };
  struct NeededConstant {
    std::size_t buffer;
    std::size_t bytes;
  };
  // Of a buffer that the run uses. The slot after the signature's last is the workspace.
  struct Span {
    std::size_t slot;
    std::size_t bytes;
  };
  struct OverlapRule {
    embedded::Apart pair;
    Span one;
    Span other;
  };

  Run(const Planner& planner, const Template& kt, const Build& build, Residence& residence);
  [[nodiscard]] Parameter parameter(const Plan::Argument& planned, const Argument& written,
                                    const ProbedType& type, Module& module) const;
  [[nodiscard]] std::uint64_t convert(const Parameter& parameter, std::uint64_t bits) const;
  // Where a parameter is that comes from neither a slot nor the plan. It may use `word` for it.
  void* compute(const Parameter& parameter, runtime::List<runtime::Argument> arguments,
                const std::uint64_t* slots, Address workspace, std::uint64_t& word) const;
  [[nodiscard]] Span span_of(std::size_t buffer) const;
  [[noreturn, gnu::cold]] void refuse_overlap(const embedded::Apart& pair) const;
  void check_constants() const;
  void check(runtime::Workspace workspace) const;

  const Template& kt_;
  const Residence& residence_;
  Plan plan_;
  Signature signature_;
  WorkspaceLayout workspace_;
  std::int64_t last_stream_;
  std::vector<NeededConstant> constants_;
  std::vector<OverlapRule> overlap_rules_;
  std::vector<Context::Call> calls_;
  std::vector<Parameter> parameters_;  // Of all the calls.
};

}  // namespace tuner
