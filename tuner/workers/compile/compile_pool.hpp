#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/backend/backend.hpp"
#include "tuner/backend/compiler.hpp"
#include "tuner/support/event_loop.hpp"
#include "tuner/support/stopwatch.hpp"
#include "tuner/support/worker.hpp"
#include "tuner/workers/compile/code_store.hpp"

namespace tuner {

struct Compiled {
  Binary binary;
  double seconds = 0;
  bool timed_out = false;
  bool killed = false;      // From outside, as when memory runs out: no fault of the program.
  bool was_stored = false;  // The seconds are then an earlier run's.
};

// So many compiler processes in one place.
struct CompileHost {
  std::shared_ptr<Host> host;
  std::size_t jobs = 1;
  std::string name;  // For notices: "rank 3 on node07".
};

// Compiles in long-lived processes, since NVRTC's threads contend. A compiler that crashes or hangs
// costs one program and a restart. What one of several hosts is slow with is also given to another.
class CompilePool : public EventSource {
 public:
  struct Settings {
    std::filesystem::path worker_program;
    const Backend* backend = &cuda_backend();
    std::size_t jobs = 1;
    double timeout_s = 60;
    // If there are any, this machine is the first, and `jobs` becomes the sum of theirs.
    std::vector<CompileHost> hosts;
    std::function<void(std::string_view)> on_notice = [](std::string_view) {};
    std::shared_ptr<CodeStore> store;
  };
  using Callback = std::function<void(Compiled)>;

  CompilePool(Settings settings, EventLoop& loop);
  ~CompilePool() override;

  // Starts all the processes now rather than on demand.
  void warm_up();
  // `done` is called from advance(), or at once if the store has the program. Programs start in the
  // order given.
  void submit(const Program& program, Callback done);
  // The same for a program that will not come again, and so is not for the store.
  void submit_once(const Program& program, Callback done);
  // Waits for it.
  Compiled compile(const Program& program);
  // Forgets every program, and stops those that would take long to finish.
  void abandon();

  [[nodiscard]] const Settings& settings() const { return settings_; }
  // How many more programs could start at once.
  [[nodiscard]] std::size_t idle() const;

  void add_interests(std::vector<pollfd>& interests) const override;
  void advance() override;

 private:
  struct Site;
  struct Job {
    std::string request;
    Callback done;             // Empty once it has been answered.
    std::vector<Site*> sites;  // Where it is being compiled; the earliest first.
    Stopwatch since_given;
    Site* lacked_header = nullptr;  // If one did, only the first site may answer.
  };
  struct Slot {
    std::unique_ptr<Worker> process;
    std::shared_ptr<Job> job;  // Null while idle.
    Stopwatch running;
  };
  struct Site {
    const CompileHost* where = nullptr;
    std::vector<Slot> slots;
    std::size_t busy = 0;
    std::size_t overtaken = 0;  // How often another finished its job first.
    bool broken = false;

    [[nodiscard]] std::size_t idle() const {
      return broken || where->host->is_silent() ? 0 : slots.size() - busy;
    }
  };

  void start(const Site& site, Slot& slot) const;
  // False if no site that lacks the job has room for it.
  bool give(const std::shared_ptr<Job>& job);
  void dispatch();
  void back_up(double patience);
  void advance(Site& site, Slot& slot);
  [[nodiscard]] std::optional<Compiled> outcome(Slot& slot) const;
  bool is_conclusive(Site& site, Job& job, const Compiled& compiled);
  void give_up_on(Site& site, std::string_view reason) const;

  Settings settings_;
  EventLoop& loop_;
  std::vector<Site> sites_;
  std::deque<std::shared_ptr<Job>> waiting_;
  double usual_s_ = 0;  // Of late, for one program.
};

}  // namespace tuner
