#include <nlohmann/json.hpp>

#include "tuner/backend/cpu/cpu_device.hpp"
#include "tuner/backend/cuda/absent_gpu.hpp"
#include "tuner/backend/cuda/gpu_info.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/console.hpp"
#include "tuner/report/document/result_text.hpp"

namespace tuner::cli {

ExitCode devices_command(const Arguments& arguments) {
  CommandLine line("devices [options]", "Lists what --device can name.");
  if (!line.parse(arguments, 0, 0)) return ExitCode::done;
  std::vector<DeviceInfo> devices;
  try {
    for (int ordinal = 0; ordinal < gpu_count(); ++ordinal) devices.push_back(gpu_info(ordinal));
  } catch (const Unavailable& error) {
    if (!gpu_is_absent()) throw;
    print_notice(error.message());
  }
  devices.push_back(cpu_info());
  if (line.json()) {
    print_json(report::devices_json(devices));
  } else {
    print(report::devices_text(devices));
  }
  return ExitCode::done;
}

}  // namespace tuner::cli
