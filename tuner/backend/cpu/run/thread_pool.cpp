#include "tuner/backend/cpu/run/thread_pool.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <deque>
#include <string>
#include <system_error>
#include <thread>

#include "tuner/backend/cpu/run/fault.hpp"
#include "tuner/support/stopwatch.hpp"

namespace tuner::cpu {
namespace {

long preemptions() {
  rusage usage{};
  ::getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nivcsw;
}

double thread_clock_us() {
  timespec now{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e6 * now.tv_sec + 1e-3 * now.tv_nsec;
}

}  // namespace

// The thread's own clock is coarse on some systems, so it serves only where the wall clock cannot.
double working_us(const std::function<void()>& work) {
  const long preempted = preemptions();
  const double start_us = thread_clock_us();
  const Stopwatch stopwatch;
  work();
  const double wall_us = 1e6 * stopwatch.seconds();
  return preemptions() == preempted ? wall_us : std::min(wall_us, thread_clock_us() - start_us);
}

// Each thread shares in owning this, since after a fault some never end.
struct ThreadPool::State {
  struct Worker {
    Semaphore start;
    std::thread thread;
    double worked_us = 0;
  };

  pid_t process = ::getpid();  // A forked child has none of the threads.
  Job job;                     // Empty tells a thread to end.
  std::atomic<std::size_t> running = 0;
  Semaphore finished;
  FaultReport report{finished};
  std::deque<Worker> workers;

  void serve(Worker& worker, std::size_t index) {
    const FaultTrap trap(report);
    for (worker.start.wait(); job; worker.start.wait()) {
      worker.worked_us = working_us([&] { job(index); });
      if (--running == 0) finished.post();
    }
  }
};

ThreadPool::ThreadPool() : state_(std::make_shared<State>()) {}

ThreadPool::~ThreadPool() {
  if (state_->process != ::getpid()) return;
  for (State::Worker& worker : state_->workers) {
    if (state_->report.is_filed()) {
      worker.thread.detach();
    } else {
      worker.start.post();
      worker.thread.join();
    }
  }
}

double ThreadPool::run(std::size_t count, Job job) {
  if (state_->process != ::getpid()) state_ = std::make_shared<State>();
  State& state = *state_;
  if (state.report.is_filed()) throw state.report.error();
  while (state.workers.size() < count) {
    const std::size_t index = state.workers.size();
    State::Worker& worker = state.workers.emplace_back();
    try {
      worker.thread = std::thread(&State::serve, state_, std::ref(worker), index);
    } catch (const std::system_error& error) {
      state.workers.pop_back();
      throw DeviceError(DeviceError::Kind::out_of_memory,
                        std::string("cannot start a host thread: ") + error.what());
    }
  }
  state.job = std::move(job);
  state.running = count;
  for (std::size_t i = 0; i < count; ++i) state.workers[i].start.post();
  state.finished.wait();
  if (state.report.is_filed()) throw state.report.error();
  state.job = nullptr;
  double longest_us = 0;
  for (std::size_t i = 0; i < count; ++i)
    longest_us = std::max(longest_us, state.workers[i].worked_us);
  return longest_us;
}

}  // namespace tuner::cpu
