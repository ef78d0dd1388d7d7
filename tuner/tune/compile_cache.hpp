#pragma once

#include <list>
#include <optional>
#include <string>

#include "tuner/tune/tune.hpp"
#include "tuner/workers/compile/background_compile.hpp"
#include "tuner/workers/compile/variant_queue.hpp"
#include "tuner/workers/resources.hpp"

namespace tuner {

// What outlives the work on one device and size: the compilers, and the code that they have made.
class CompileCache {
 public:
  // Good for every size, and for every device of one architecture.
  struct Code {
    Code(const Instance& defaults, const std::string& arch, CompilePool& pool, EventLoop& loop);
    [[nodiscard]] VariantQueue::Totals totals() const;

    std::string key;
    VariantQueue variants;
    std::optional<Compiled> oracle;  // Empty while it is being compiled.
    // These two only for a GPU, and where the template has a use for them.
    std::optional<BackgroundCompile> host_library;
    std::optional<BackgroundCompile> tensor_benchmarks;
    VariantQueue::Totals reported;  // The part of totals() that is in some result's profile.
  };

  CompileCache(const Template& kt, const TuneOptions& options, const Observer& observer,
               const ComputeResources& resources = {});
  CompileCache(const CompileCache&) = delete;
  CompileCache& operator=(const CompileCache&) = delete;

  // Keeps the pool and its code if they are of that back end.
  void set_up_for(const Backend& backend);
  // Sets the default and the oracle compiling, unless they have been. It is valid until the next
  // call.
  Code& code_for(const Problem& problem, const Configuration& defaults, const std::string& arch);
  // The same before the device is known. If the next code_for() asks for other code, this goes.
  Code& guess_code(const Problem& problem, const Configuration& defaults, const std::string& arch);
  void drop_guess();

  [[nodiscard]] const Template& kt() const { return kt_; }
  [[nodiscard]] const TuneOptions& options() const { return options_; }
  [[nodiscard]] const Observer& observer() const { return observer_; }
  EventLoop& loop() { return loop_; }
  CompilePool& pool() { return *pool_; }
  Progress& progress() { return progress_; }
  void count_shapes(std::size_t shapes) { shapes_ = shapes; }

 private:
  const Template& kt_;
  const TuneOptions& options_;
  const Observer& observer_;
  Progress progress_;
  std::size_t shapes_ = 0;
  EventLoop loop_;
  std::vector<CompileHost> compilers_;
  std::optional<CompilePool> pool_;
  std::list<Code> code_;
  bool last_is_guess_ = false;
};

}  // namespace tuner
