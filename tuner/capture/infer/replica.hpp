#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tuner/capture/infer/layout.hpp"
#include "tuner/capture/record/recording.hpp"

namespace tuner::capture {

// A saved launch, and code from the source that does what the program's did.
class Replica {
 public:
  // Throws InputError if there is no such code, or a template could not hold the launch.
  Replica(KernelSource& source, Replayer& replayer, std::filesystem::path folder, Snapshot snapshot,
          double expected_s);

  // Whether other code, or another geometry, gives the program's results.
  bool reproduces(const BuiltKernel& other, const KernelLaunch& launch);
  // Of another launch of the same kernel. Empty unless it has the same buffers and variables.
  std::optional<Layout> layout_of(Snapshot other);
  [[nodiscard]] std::string saved(const Placement& place, Moment moment) const;
  // The holder and the member that a pointer is, if it is one.
  [[nodiscard]] std::pair<const Holder*, const Member*> place_of(const Pointer& pointer) const;

  Snapshot snapshot;
  Variation variation;
  BuiltKernel built;
  std::vector<Holder> holders;
  Layout layout;
  std::vector<std::string> notes;

 private:
  struct Attempt;

  void read_variables();
  void read_arguments();
  void drop_unused(Snapshot& saved) const;
  void choose_variation();
  Attempt attempt(const Variation& tried, const BuiltKernel& code);
  void clear_old_results();
  Replayed trace(const Snapshot& saved, bool clears_old_results = false);
  Replayed trace_finding_ends(Snapshot& saved);
  Layout layout_from(const Snapshot& saved, const Replayed& traced, bool joins_all);
  const Element& as_output(const Element& element);
  Replayed run(const BuiltKernel& code, const KernelLaunch& launch, const Layout& places);
  [[noreturn]] void refuse(const Attempt& failed) const;

  KernelSource& source_;
  Replayer& replayer_;
  std::filesystem::path folder_;
  double expected_s_;
  std::map<std::string, Element> variables_;
  std::map<std::string, Element> output_elements_;
  Replay traced_;
};

}  // namespace tuner::capture
