#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>
#include <thread>

namespace tuner {

// Holds a stream back until a word of host memory changes, so that work can be queued behind it.
class Gate {
 public:
  Gate();
  ~Gate();
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  void close(CUstream stream);
  void open();

 private:
  void open_if_stuck(const std::stop_token& stop);

  std::uint32_t* opened_ = nullptr;  // The last ticket let through; the GPU polls it.
  CUdeviceptr opened_on_device_ = 0;
  std::atomic<std::uint32_t> ticket_ = 0;
  std::jthread keeper_;
};

}  // namespace tuner
