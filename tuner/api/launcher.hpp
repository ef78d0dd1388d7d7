#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuner/runtime.hpp>

#include "tuner/api/kernel_chooser.hpp"
#include "tuner/api/loaded_modules.hpp"
#include "tuner/api/run_table.hpp"

namespace tuner {

// What is behind a runtime::Kernel.
class Launcher {
 public:
  using Sizes = runtime::List<runtime::Size>;

  Launcher(const runtime::Source& source, runtime::Options options);

  [[nodiscard]] const Template& kt() const { return source_.kt; }
  void on_notice(std::function<void(std::string_view)> tell) { on_notice_ = std::move(tell); }
  std::vector<runtime::Parameter> parameters();
  runtime::Choice lookup(Sizes sizes);
  runtime::Explanation explain(Sizes sizes);
  // These three are for the calling thread's context.
  std::size_t workspace_bytes(Sizes sizes);
  void launch(Sizes sizes, runtime::List<runtime::Argument> arguments, runtime::Stream stream,
              runtime::Workspace workspace);
  void set_constant(std::string_view name, const runtime::Argument& data, runtime::Stream stream);

 private:
  [[nodiscard]] std::uint64_t context_id() const;
  [[nodiscard]] Problem problem_at(Sizes sizes) const;
  [[nodiscard]] std::optional<DeviceInfo> present_device() const;
  KernelChooser& chooser_for(const std::optional<DeviceInfo>& device);
  LoadedModules& modules_in(std::uint64_t context);
  const Run& run_at(const RunTable::Key& key);
  const Run& add_run(const RunTable::Key& key);
  void tell_of_checks(const Pick& pick);
  void tell_of_range(const Pick& pick);

  runtime::Options options_;
  KeyedTemplate source_;
  std::vector<Literal> fixed_;
  std::function<void(std::string_view)> on_notice_;
  std::atomic<bool> told_of_checks_ = false;
  std::atomic<bool> told_of_range_ = false;

  std::mutex mutex_;                               // Of the two maps and all in them.
  std::map<std::string, KernelChooser> choosers_;  // By the device's key, which like GPUs share.
  std::map<std::uint64_t, LoadedModules> modules_by_context_;
  RunTable runs_;
};

// Throws InputError if it has a negative ordinal.
void validate(const runtime::Device& device);

// "NAME=VALUES", as an option of the command would have it, for each entry.
std::vector<std::string> assignments(const std::map<std::string, std::string>& values);

}  // namespace tuner
