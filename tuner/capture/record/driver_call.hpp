#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <string>

#include "tuner/support/error.hpp"

namespace tuner::capture {

inline void* driver_symbol(const char* name) {
  static void* const driver = ::dlopen("libcuda.so.1", RTLD_NOW);
  void* const address = driver == nullptr ? nullptr : ::dlsym(driver, name);
  if (address != nullptr) return address;
  throw Unavailable(std::string("the CUDA driver has no ") + name,
                    "a capture needs a driver for CUDA 12.4 or later");
}

// The macros of cuda.h add a version to many names, so the name is spelt out after they have.
#define TUNER_SPELLING(name) #name
#define TUNER_CALL(function)                                                                    \
  ([] {                                                                                         \
    static void* const tuner_entry = ::tuner::capture::driver_symbol(TUNER_SPELLING(function)); \
    return reinterpret_cast<decltype(&(function))>(tuner_entry);                                \
  }())

inline void require_success(CUresult status) {
  if (status == CUDA_SUCCESS) return;
  const char* name = "an unknown error";
  TUNER_CALL(cuGetErrorName)(status, &name);
  throw Error(name);
}

}  // namespace tuner::capture
