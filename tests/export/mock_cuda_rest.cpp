// The driver's functions that must exist, but that mock_cuda.cpp has no use for.

#include "tuner/backend/cuda/driver.hpp"

#define TUNER_UNSUPPORTED(member, symbol)                    \
  [[gnu::weak]] int unsupported_##member() __asm__(#symbol); \
  int unsupported_##member() { return CUDA_ERROR_NOT_SUPPORTED; }

TUNER_DRIVER_FUNCTIONS(TUNER_UNSUPPORTED)
TUNER_UNSUPPORTED(elapsed_time, cuEventElapsedTime)
TUNER_UNSUPPORTED(memset_16, cuMemsetD16Async)
TUNER_UNSUPPORTED(memset_32, cuMemsetD32Async)
TUNER_UNSUPPORTED(memset_2d_8, cuMemsetD2D8Async)
