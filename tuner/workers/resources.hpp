#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/backend/monitor.hpp"
#include "tuner/planning/device_info.hpp"
#include "tuner/workers/compile/compile_pool.hpp"

namespace tuner {

// Devices of one model and one driver, whose times may be compared, so that they share a search.
struct DeviceGroup {
  struct DeviceAddress {
    std::shared_ptr<Host> host;
    std::string device;  // "cpu" or a GPU's number on that host; or empty, as in TuneOptions.
    std::string uuid;
    std::optional<int> rank;
    std::string name;                  // For notices: "GPU 1 of rank 3 on node07".
    std::shared_ptr<Monitor> monitor;  // A GPU of this machine gets its own once it is used.
    bool under_mps = false;
  };

  std::vector<DeviceAddress> addresses;
  std::optional<DeviceInfo> model;  // If it is empty, the worker of the only device is asked.
};

// All that one run may use. Its groups are all of GPUs, or all of CPUs.
struct ComputeResources {
  std::vector<DeviceGroup> groups;
  std::vector<CompileHost> compilers;  // If it is empty, this machine compiles.
  EventSource* network = nullptr;      // What carries the messages of remote hosts.
};

constexpr std::string_view no_gpu_notice =
    "no GPU was found, so this runs on the CPU: it checks every variant, but its times say "
    "nothing of a GPU's";

}  // namespace tuner
