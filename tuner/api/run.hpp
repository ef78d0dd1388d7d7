#pragma once

#include <string>
#include <tuner/runtime.hpp>
#include <vector>

#include "tuner/api/choice.hpp"
#include "tuner/api/loaded_modules.hpp"
#include "tuner/api/signature.hpp"

namespace tuner {

// A run of one build at one size in one context, with all done that the arguments do not change.
class Run {
 public:
  Run(const Template& kt, const Problem& problem, const Build& build, LoadedModules& modules);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }
  [[nodiscard]] bool is_aligned_for(runtime::List<runtime::Argument> arguments) const;

  // Checks everything before it queues anything.
  void launch(runtime::List<runtime::Argument> arguments, runtime::Stream stream,
              runtime::Workspace workspace) const;

 private:
  struct ValueSlot {
    std::size_t slot;
    bool is_large;  // Its word holds its address.
    Value::Origin origin;
  };

  void check_constants() const;
  void check(runtime::Workspace workspace) const;
  [[noreturn, gnu::cold]] void refuse(launch::Fault fault, const launch::Bindings& bindings) const;

  Problem problem_;
  Lowering lowering_;
  const LoadedModules& modules_;
  Plan plan_;
  Signature signature_;
  std::size_t workspace_bytes_;
  std::vector<KernelHandle> kernels_;
  std::vector<Plan::Symbol> constants_;
  // Where each of the template's buffers and values is in the signature, and each constant's
  // address.
  std::vector<std::pair<std::size_t, std::size_t>> buffer_slots_;
  std::vector<ValueSlot> value_slots_;
  std::vector<Address> symbol_addresses_;
  // The lengths of a call's two arrays, and where their parts start.
  struct {
    std::size_t words, addresses, own_words, built;
    std::size_t pointers, parameters;
  } frame_{};
  bool has_scratch_ = false;
  const Value* unbuilt_ = nullptr;
};

}  // namespace tuner
