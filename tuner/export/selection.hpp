#pragma once

#include <deque>
#include <functional>

#include "tuner/results/kernel_table.hpp"

namespace tuner {

struct Selection {
  std::optional<storage::Device> device;  // Else every GPU with verdicts, or else every CPU.
  Overrides problems;
  VerdictFilter filter;
};

// All that an export is made from.
struct Export {
  struct Device {
    KernelTable table;
    std::vector<KernelTable::Choice> answers;  // For the sizes selected, or else for those tuned.
    std::vector<StoredVerdict> verdicts;       // Those that give the answers, the larger first.
  };
  // A GPU with no verdict for these `fixed` values, on which the default was found wrong.
  struct Barred {
    std::string key;
    DeviceInfo info;
    std::vector<Literal> fixed;
  };

  const Template& kt;
  std::string source_key;
  std::deque<Device> devices;  // By key. Either all are GPUs, or none is.
  std::vector<Barred> barred;

  [[nodiscard]] bool is_cpu() const { return devices.front().table.device().is_cpu(); }
};

// What a header holds for one combination of `fixed` values.
struct Specialization {
  std::vector<Literal> fixed;
  std::vector<KernelTable> tables;     // The tuned devices, then portable ones, the newest first.
  std::vector<Export::Barred> barred;  // These get nothing, unlike an untuned device.

  [[nodiscard]] const KernelTable::Row& sample() const { return tables.front().rows().front(); }
};

using Warn = std::function<void(const std::string&)>;

// Throws NoResult if nothing is selected. It warns of the GPUs and problems that it leaves out,
// of those that get the default, and of whatever `tuner query` would.
Export select_export(const storage::Cache& cache, const Template& kt, const std::string& source_key,
                     const Selection& selection, const Warn& warn);

std::vector<Specialization> specializations_of(const Export& exported);

// "n=1024 on NVIDIA A100, sm_80, 108 SMs, 40 GiB: BLOCK=256, 30.4 us (driver 580.1, NVRTC 13.0),
// checked from n=1 to n=4096".
std::string describe(const KernelTable& table, const StoredVerdict& stored);

}  // namespace tuner
