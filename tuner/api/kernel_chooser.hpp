#pragma once

#include <exception>
#include <list>
#include <optional>
#include <string>
#include <tuner/runtime.hpp>
#include <vector>

#include <map>
#include "tuner/api/build.hpp"
#include "tuner/results/kernel_table.hpp"
#include "tuner/results/later_failures.hpp"
#include "tuner/results/locate/templates.hpp"

namespace tuner {

// What to run at some size.
struct Pick {
  Build& build;
  const StoredVerdict* verdict = nullptr;  // Null for the default.
  std::string miss;
  bool is_outside_range = false;  // Only that keeps a verdict from serving.
  bool has_earlier_checks = false;
  bool is_tuned = false;  // For these very sizes, alone or by a rule.
};

// All that one template, at one set of `fixed` values, may run on one kind of device. The cache is
// read once, at the start, and is not kept open.
class KernelChooser {
 public:
  // Without `present`, the device is the one that options.device names in the cache.
  KernelChooser(const KeyedTemplate& source, const std::vector<Literal>& fixed,
                const runtime::Options& options, std::optional<DeviceInfo> present);

  [[nodiscard]] const DeviceInfo& device() const { return device_; }

  // Throws NoResult, or what kept the cache from being read.
  Pick select(const Problem& problem);
  // For buffers that are not aligned as `first` needs: what needs least, or else `first` itself.
  Build& less_aligned(const Problem& problem, Build& first);
  // For the types of the buffers and values, which all configurations and sizes share.
  const Interface& any_interface(const std::vector<Literal>& fixed);
  // Compiles a default whose code is not stored.
  void provide_image(Build& build, const Problem& problem) const;

 private:
  [[nodiscard]] std::string miss_at(const Problem& problem) const;
  Build& build_of(const KernelTable::Row& row);
  Scope scope_at(const Problem& problem);
  Build& compiled(const Problem& problem, const Configuration& configuration);
  Build& compiled_default(const Problem& problem);

  const Template& kt_;
  const runtime::Options& options_;
  DeviceInfo device_;
  std::optional<KernelTable> table_;
  std::map<const std::string*, Build> builds_;  // By the stored image, which rows may share.
  std::exception_ptr failure_;                  // Why there are no verdicts.
  std::string failure_text_;
  std::vector<KnownFault> faults_;  // Read only if there is no verdict to serve.
  std::vector<std::int64_t> type_sizes_;
  std::list<Build> compiled_;
};

}  // namespace tuner
