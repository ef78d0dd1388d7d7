#pragma once

#include <filesystem>

namespace tuner {

// Whether there is no driver, or a driver that shows no GPU. Only then may the CPU stand in: any
// other failure is of a GPU that is there. It starts the driver.
bool gpu_is_absent();

// Whether one of these PCI devices is an NVIDIA GPU for which NVIDIA's kernel module is not loaded.
bool has_gpu_without_module(const std::filesystem::path& devices = "/sys/bus/pci/devices");

}  // namespace tuner
