#pragma once

#include <optional>
#include <string>
#include <vector>

#include <map>
#include "tuner/planning/device_info.hpp"

namespace tuner {

// What one process can bring to a run.
struct RankResources {
  struct Device {
    std::string number;  // Or "cpu".
    DeviceInfo info;
  };

  std::string machine;
  std::vector<Device> gpus;
  bool wants_one_gpu = false;  // Any of them.
  std::string complaint;       // Why a GPU that was asked for is not among them.
  std::string hint;
  std::optional<Device> cpu;  // If it was asked for, or may stand in for a GPU.

  std::map<std::string, std::string> compilers;  // The version, by its back end's kind.
  std::vector<int> cores;                        // Those that it may run on.
  std::size_t machine_cores = 0;
  std::size_t jobs = 0;  // As in CompileOptions.
};

// `devices` holds GPUs' numbers, or one of "all", "cpu", and "" for no wish.
RankResources resources_of_rank(const std::vector<std::string>& devices, std::size_t jobs);

}  // namespace tuner
