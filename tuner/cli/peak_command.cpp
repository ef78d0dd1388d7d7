#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/cli/command.hpp"
#include "tuner/cli/console.hpp"
#include "tuner/cli/template_options.hpp"
#include "tuner/report/document/limit_fields.hpp"
#include "tuner/report/document/limit_rows.hpp"
#include "tuner/report/explain/ceilings.hpp"
#include "tuner/report/explain/wording.hpp"
#include "tuner/results/records.hpp"
#include "tuner/support/text.hpp"
#include "tuner/tune/peak.hpp"

namespace tuner::cli {
namespace {

struct Roof {
  std::string name;
  std::string_view unit;
  std::optional<double> measured;
  std::optional<double> theoretical;
  bool is_of_tensor_cores = false;
};

std::vector<Roof> roofs_of(const Peak& peak) {
  const auto& [device, ceilings, reused] = peak;
  std::vector<Roof> roofs = {{"read", "GB/s", ceilings.read_gb_per_s, peak_gb_per_s(device)},
                             {"write", "GB/s", ceilings.write_gb_per_s, peak_gb_per_s(device)},
                             {"copy", "GB/s", ceilings.copy_gb_per_s, peak_gb_per_s(device)},
                             {"l2", "GB/s", ceilings.l2_gb_per_s, std::nullopt}};
  for (std::size_t at = 0; at < precisions.size(); ++at) {
    const double rate = at < ceilings.gflop_per_s.size() ? ceilings.gflop_per_s[at] : 0;
    const auto measured = rate > 0 ? std::optional(rate) : std::nullopt;
    roofs.push_back({std::string(name_of(precisions[at])), "GFLOP/s", measured,
                     peak_gflop_per_s(device, precisions[at], measured),
                     is_of_tensor_cores(precisions[at])});
  }
  return roofs;
}

std::string title_of(const DeviceInfo& device) {
  if (device.is_cpu())
    return "the CPU (" + device.name + "), running CUDA kernels; these are not a GPU's figures";
  return fmt::format("{}: sm_{}, {} SMs at {} MHz, {} of L2", device.name, device.arch,
                     device.sm_count, with_commas(device.clock_khz / 1000),
                     bytes_text(device.l2_bytes));
}

std::string peak_text(const Peak& peak) {
  const auto& [device, ceilings, reused] = peak;
  std::string text = emphasized(title_of(device)) + "\n";
  for (const auto& [name, unit, measured, theoretical, is_tensor] : roofs_of(peak)) {
    if (!measured && !theoretical) continue;
    std::string figures =
        fmt::format("{:>9} {:<7}", rate_text(measured ? *measured : *theoretical), unit);
    if (!measured) {
      figures += "  in theory";
    } else if (theoretical) {
      figures += fmt::format("  {:>5} of the theoretical {}",
                             percent_text(*measured / *theoretical), rate_text(*theoretical));
    }
    if (is_tensor) figures += ", on tensor cores";
    figures.erase(figures.find_last_not_of(' ') + 1);
    text += report::row(name.substr(name.find('_') + 1), figures);
  }
  text += report::row("launch",
                      fmt::format("{:9.2f} us for each, one after the other", ceilings.launch_us));
  text +=
      report::row("block", fmt::format("{:9.2f} ns for each, of 256 threads", ceilings.block_ns));
  if (!ceilings.warning.empty()) text += report::row("warning", ceilings.warning);
  return text + report::row("measured", fmt::format("{} with {}", reused ? "earlier" : "now",
                                                    ceilings.toolchain));
}

Json peak_json(const Peak& peak) {
  const auto& [device, ceilings, reused] = peak;
  Json json = {{"device", {{"name", device.name}, {"kind", device.kind}}}};
  for (const auto& [name, unit, measured, theoretical, is_tensor] : roofs_of(peak)) {
    json[name + (unit == "GB/s" ? "_gb_per_s" : "_gflop_per_s")] = {
        {"measured", report::or_null(measured)}, {"peak", report::or_null(theoretical)}};
  }
  json.update(
      {{"launch_us", ceilings.launch_us},
       {"block_ns", ceilings.block_ns},
       {"reused", reused},
       {"warnings", ceilings.warning.empty() ? Json::array() : Json::array({ceilings.warning})}});
  return json;
}

std::vector<Peak> stored_peaks(const storage::Cache& cache, const std::string& name) {
  std::vector<Peak> peaks;
  std::vector<std::string> others;
  for (const storage::Device& record : cache.devices()) {
    const auto ceilings = ceilings_from(record);
    if (!ceilings) continue;
    others.push_back("\"" + record.name + "\"");
    if (!name.empty() && lowercase(record.key).find(lowercase(name)) != std::string::npos)
      peaks.push_back({device_from(record), *ceilings, true});
  }
  if (!peaks.empty()) return peaks;
  throw NoResult(
      fmt::format("no ceilings are stored for '{}'", name),
      others.empty() ? "run `tuner peak` on that GPU" : "there are some for " + join(others, ", "));
}

std::vector<Peak> present_peaks(storage::Cache& cache, const std::vector<std::string>& devices,
                                bool force) {
  std::vector<Peak> peaks;
  peaks.reserve(devices.size());
  for (const std::string& device : devices) {
    // Like GPUs share one record, but each is measured if that is asked for.
    const TuneOptions options{.device = device, .force = force, .compile = {"/proc/self/exe", 1}};
    peaks.push_back(find_peak(cache, options, {.on_notice = print_notice}));
  }
  return peaks;
}

}  // namespace

ExitCode peak_command(const Arguments& arguments) {
  std::string device;
  std::string gpu;
  bool force = false;
  CommandLine line(
      "peak [options]",
      "Shows what a GPU can do: its bandwidth, its arithmetic and the cost of a launch, "
      "as measured\nwith plain kernels and in theory. They are measured once and stored.");
  line.option("device", "0|0,1|all|cpu", device,
              "which devices (default: GPU 0, or the CPU if there is none)");
  line.option("gpu", "NAME", gpu, "stored GPUs, by their name or a part of it; no GPU is needed");
  line.flag("force", force, "measure again what is stored");
  line.cache_option();
  if (!line.parse(arguments, 0, 0)) return ExitCode::done;
  if (!gpu.empty() && (force || !device.empty())) {
    throw InputError(
        "--gpu only reads what is stored, so it goes with neither --device nor --force",
        "to measure, name a GPU in this machine with --device");
  }

  std::vector<Peak> peaks;
  if (gpu.empty()) {
    const std::vector<std::string> devices = parse_devices(device);
    storage::Cache cache(line.cache_path(), storage::Cache::Access::write);
    peaks = present_peaks(cache, devices, force);
  } else {
    peaks = stored_peaks(storage::Cache(line.cache_path(), storage::Cache::Access::read), gpu);
  }
  Json list = Json::array();
  for (const Peak& peak : peaks) {
    if (!line.json()) print((list.empty() ? "" : "\n") + peak_text(peak));
    list.push_back(peak_json(peak));
  }
  if (line.json()) print_json({{"results", list}});
  return ExitCode::done;
}

}  // namespace tuner::cli
