#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace tuner::cpu {

// How long `work` takes this thread, without the time for which another process had its core.
double working_us(const std::function<void()>& work);

// Host threads that stay from one job to the next. The caller takes no part in a job, so that it
// can answer a fault at once, whatever the other threads are doing.
class ThreadPool {
 public:
  using Job = std::function<void(std::size_t index)>;

  ThreadPool();
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  // Runs `job` on `count` threads at once and waits for them. A fault is thrown as a DeviceError,
  // by later calls too. Threads may then still be at work, so `job` must own what it uses.
  // Returns the longest of the threads' working_us().
  double run(std::size_t count, Job job);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace tuner::cpu
