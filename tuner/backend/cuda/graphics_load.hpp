#pragma once

#include "tuner/backend/cuda/nvml_gpu.hpp"

namespace tuner {

// Tells whether a desktop or a game is drawing on a GPU. One that is only open takes no time away.
class GraphicsLoad {
 public:
  explicit GraphicsLoad(const NvmlGpu& gpu);

  // Since the last call.
  bool has_drawn();

 private:
  struct Process;
  struct Sample;

  void* device_;
  int (*processes_)(void*, unsigned*, Process*);
  int (*samples_)(void*, Sample*, unsigned*, unsigned long long);
  unsigned long long seen_until_us_;
};

}  // namespace tuner
