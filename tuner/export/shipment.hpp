#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "storage/cache.hpp"
#include "tuner/language/problems.hpp"
#include "tuner/session/tune.hpp"
#include "tuner/session/verdict.hpp"

namespace tuner {

// All that an export is made from.
struct Shipment {
  struct Tuning {
    Problem problem;
    Verdict verdict;
    storage::Code code;
  };
  // What `tuner query` gives for one problem.
  struct Answer {
    Problem problem;
    std::size_t tuning;  // By index in Device::tunings.
    bool is_default;
    std::string miss;
  };
  struct Device {
    std::string key;
    DeviceInfo info;
    std::vector<Tuning> tunings;  // The larger sizes first.
    std::vector<Answer> answers;  // For the sizes selected, or else for those tuned.
  };
  // A GPU with no verdict for these `fixed` values, on which the default was found wrong.
  struct Barred {
    std::string key;
    DeviceInfo info;
    std::vector<Literal> fixed;
  };

  const Template& kt;
  std::string source_key;
  std::vector<Device> devices;  // By key. Either all are GPUs, or none is.
  std::vector<Barred> barred;

  [[nodiscard]] bool is_cpu() const { return devices.front().info.is_cpu(); }
};

struct Selection {
  std::optional<storage::Device> device;  // Else every GPU with verdicts, or else every CPU.
  Overrides problems;
  std::optional<bool> cold_l2;
  std::optional<Objective> objective;
};

using Warn = std::function<void(const std::string&)>;

// Throws NoResult if nothing is selected. It warns of the GPUs and problems that it leaves out,
// of those that get the default, and of whatever `tuner query` would.
Shipment gather(const storage::Cache& cache, const Template& kt, const std::string& source_key,
                const Selection& selection, const Warn& warn);

// "n=1024 on NVIDIA A100, sm_80, 108 SMs, 40 GiB: BLOCK=256, 30.4 us (driver 580.1, NVRTC 13.0),
// checked from n=1 to n=4096".
std::string describe(const Template& kt, const Shipment::Device& device,
                     const Shipment::Tuning& tuning);

}  // namespace tuner
