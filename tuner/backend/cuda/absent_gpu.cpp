#include "tuner/backend/cuda/absent_gpu.hpp"

#include <algorithm>
#include <fstream>

#include "tuner/backend/cuda/driver.hpp"

namespace tuner {

bool gpu_is_absent() try {
  int count = 0;
  return driver().device_get_count(&count) == CUDA_SUCCESS && count == 0;
} catch (const NoGpu&) {
  return true;
} catch (const Unavailable&) {
  return false;
}

bool has_gpu_without_module(const std::filesystem::path& devices) {
  const auto first_word = [](const std::filesystem::path& file) {
    std::string word;
    std::ifstream(file) >> word;
    return word;
  };
  std::error_code ignored;
  return std::ranges::any_of(
      std::filesystem::directory_iterator(devices, ignored),
      [&](const std::filesystem::path& device) {
        const std::filesystem::path bound = read_symlink(device / "driver", ignored).filename();
        return (bound.empty() || bound == "nouveau") && first_word(device / "vendor") == "0x10de" &&
               first_word(device / "class").starts_with("0x03");
      });
}

}  // namespace tuner
