#pragma once

#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "tuner/backend/variant.hpp"
#include "tuner/language/instance.hpp"
#include "tuner/workers/compile/compile_pool.hpp"
#include "tuner/workers/compile/compile_times.hpp"

namespace tuner {

// Turns the configurations of one problem into variants, with as little compiling as it can:
// configurations with the same source share a variant, and small variants share a compile.
class VariantQueue : public EventSource {
 public:
  using Handle = std::shared_ptr<const Variant>;

  struct Totals {
    std::size_t programs = 0;
    std::size_t variants = 0;
    double seconds = 0;      // Summed over the processes.
    std::size_t stored = 0;  // Variants that needed no compile.

    void add(const Compiled& compiled) {
      if (compiled.was_stored) return;
      ++programs;
      seconds += compiled.seconds;
    }
  };

  // `arch` is empty for the cpu device. The default is requested at once, alone.
  VariantQueue(const Template& kt, Problem problem, Configuration default_configuration,
               std::string arch, CompilePool& pool, EventLoop& loop);
  ~VariantQueue() override;
  VariantQueue(const VariantQueue&) = delete;
  VariantQueue& operator=(const VariantQueue&) = delete;

  // The variant's state changes while the event loop runs.
  Handle request(const Configuration& configuration);
  // The very code that the configuration compiles to by itself.
  Handle request_alone(const Configuration& configuration);
  // That code as disturbed_program() alters it, for a GPU. It has no interface, and no image where
  // there is nothing to disturb.
  Handle request_disturbed(const Configuration& configuration);
  [[nodiscard]] const Handle& default_variant() const { return default_; }

  // For when all that is requested will be needed. Quick compiles then come last, where they fill
  // the time that the slow ones take to finish.
  void put_slow_first(bool wanted) { slow_first_ = wanted; }
  // Gives idle processes something to do. Call it after a round of requests.
  void advance() override;
  void add_interests(std::vector<pollfd>& /*interests*/) const override {}
  // Drops what is not compiled yet.
  void abandon();

  [[nodiscard]] std::size_t waiting() const { return waiting_.size(); }
  // How many should be waiting, if there is no harm in asking far ahead.
  [[nodiscard]] std::size_t ample_waiting() const;
  // What a request for it is expected to add to the work of the compilers.
  [[nodiscard]] double seconds_to_compile(const Configuration& configuration) const;
  [[nodiscard]] const Totals& totals() const { return totals_; }

 private:
  struct Order {
    Configuration configuration;
    std::shared_ptr<Variant> variant;
    std::string options;
    bool alone = false;
  };
  struct Alteration {
    Configuration configuration;
    Handle original;
    std::shared_ptr<Variant> variant;
  };
  enum class Sharing { untried, proven, impossible };

  [[nodiscard]] Instance instance(const Configuration& configuration) const;
  [[nodiscard]] std::string code_key(const Configuration& configuration) const;
  Handle enqueue(const Configuration& configuration, bool alone);
  // How many variants the next compile would take, if that many were waiting.
  [[nodiscard]] std::size_t largest_batch() const;
  void bring_slowest_forward();
  std::vector<Order> take_batch();
  [[nodiscard]] Program program_of(const Configuration& configuration) const;
  bool take_from_store(const Order& order);
  void compile_alone(Order order);
  void finish_alone(const Order& order, Compiled compiled);
  void compile_shared(std::vector<Order> batch);
  void finish_shared(std::vector<Order> batch, bool has_witness, Compiled compiled);
  void compile_altered(const Alteration& alteration);
  void remember(const std::string& key, Handle variant);

  const Template& kt_;
  Problem problem_;
  Configuration default_configuration_;
  std::string arch_;
  CompilePool& pool_;
  EventLoop& loop_;
  Handle default_;
  std::unordered_map<std::string, Handle> known_;
  std::deque<std::string> known_order_;
  std::deque<Order> waiting_;
  std::vector<Alteration> alterations_;  // Whose originals are still compiling.
  Sharing sharing_ = Sharing::untried;
  std::size_t failed_batches_ = 0;
  std::size_t good_batches_ = 0;
  double seconds_per_variant_ = 0;
  CompileTimes times_;
  bool slow_first_ = false;
  Totals totals_;
};

}  // namespace tuner
