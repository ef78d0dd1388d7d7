#pragma once

// What the mock driver takes from the environment, so that tests can steer programs that they
// start.
//
//   MOCK_CUDA_VERSION     What cuDriverGetVersion gives, such as 12020; or -1 for the toolkit's
//   stub. MOCK_CUDA_INIT        The error of cuInit. MOCK_CUDA_LOAD        The error of
//   cuModuleLoadData. MOCK_CUDA_MEBIBYTES   Each GPU's memory. MOCK_CUDA_UUID        A number that
//   the UUID starts with. MOCK_CUDA_HELD        1 if another process has a context.
//   MOCK_CUDA_ATTRIBUTE_n The value of the CUdevice_attribute with that number.

#include <cstdlib>
#include <string>

inline int mock_setting(const std::string& name, int otherwise = 0) {
  const char* text = std::getenv(("MOCK_CUDA_" + name).c_str());
  return text != nullptr ? std::stoi(text) : otherwise;
}
