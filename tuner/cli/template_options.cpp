#include "tuner/cli/template_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tuner/backend/cpu/cpu_device.hpp"
#include "tuner/backend/cuda/absent_gpu.hpp"
#include "tuner/backend/cuda/gpu_info.hpp"
#include "tuner/language/arrays/data_set.hpp"
#include "tuner/language/source/code.hpp"
#include "tuner/results/stored_device.hpp"
#include "tuner/results/stored_verdicts.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cli {

TemplateArguments::TemplateArguments(CommandLine& line) : line_(line) {
  line.option("include-path,I", "FOLDER", flags_.include_folders, "also look for headers there");
  line.option("define-macro,D", "NAME[=VALUE]", flags_.definitions, "define a macro");
}

Template TemplateArguments::load() const {
  Template kt = load_template(line_.operands().front(), print_notice, flags_);
  for (const Macro* param : unread_params(kt)) {
    if (param->values.size() < 2) continue;
    print_notice(fmt::format(
        "{}:{}: the param {} is used by no code, launch or option, so its values change nothing{}",
        param->position.file, param->position.line, param->name,
        param->reaches_code ? " unless a system header reads it" : ""));
  }
  return kt;
}

KeyedTemplate TemplateArguments::find(const storage::Cache& cache) const {
  return find_template(line_.operands().front(), cache, print_notice, flags_);
}

NamedDevice find_device(const std::string& device, const std::string& gpu_name,
                        const std::string& template_name, const storage::Cache& cache) {
  if (!gpu_name.empty()) {
    if (!device.empty())
      throw InputError("--device and --gpu both say which device is meant", "give one of them");
    return {stored_device(cache, template_name, gpu_name)};
  }
  const std::vector<std::string> devices = parse_devices(device);
  if (devices.size() != 1) throw InputError("this command takes one device");
  DeviceInfo info;
  try {
    info = device == "cpu" ? cpu_info() : gpu_info(device.empty() ? 0 : std::stoi(devices.front()));
  } catch (const Unavailable&) {
    if (!device.empty() || !gpu_is_absent()) throw;
    print_notice(
        "no GPU was found, so this is for the CPU; --gpu NAME asks about a GPU without needing it");
    info = cpu_info();
  }
  return {record_in(cache, info), info};
}

std::vector<std::filesystem::path> inputs_of(const std::filesystem::path& cache) {
  return {cache, cache.native() + "-wal", cache.native() + "-shm", cache.native() + "-journal"};
}

std::vector<std::filesystem::path> inputs_of(const Template& kt,
                                             const std::filesystem::path& cache) {
  std::vector<std::filesystem::path> inputs = inputs_of(cache);
  for (const SourceFile& file : kt.files) inputs.emplace_back(file.name);
  for (const FileData* data : data_files(kt)) {
    if (!data->is_in_data_set) inputs.emplace_back(data->path);
    for (const Snippet& folder : kt.data_folders)
      inputs.push_back(std::filesystem::path(folder.text) / data->path);
  }
  return inputs;
}

void add_problem_options(CommandLine& line, Overrides& overrides) {
  line.option("size", "n=V[,V...]", overrides.sizes,
              "replace the values of a size; a range is n=LEAST..MOST");
  line.option("fixed", "F=VALUES", overrides.fixed, "replace the values of a `fixed`");
  line.option("data", "FOLDER", overrides.data, "replace the data sets; give it once for each");
}

void add_shapes_option(CommandLine& line, std::string& path) {
  line.option("shapes", "FILE.csv", path,
              "a workload: a column for each size, and perhaps `weight`");
}

void add_param_option(CommandLine& line, Overrides& overrides) {
  line.option("param", "P=VALUES", overrides.params, "replace the values of a param");
}

CompileArguments::CompileArguments(CommandLine& line) {
  line.option("jobs,j", "N", jobs_, "compiler processes (default: one for each core)");
  line.option("compile-timeout", "TIME", timeout_, "the limit for one compile (default: 60s)");
}

CompileOptions CompileArguments::parsed() const {
  constexpr std::uint64_t most_jobs = 256;
  // It stays valid even if the file is replaced while we run.
  CompileOptions options{.worker_program = "/proc/self/exe"};
  if (!jobs_.empty()) options.jobs = std::min(parse_count(jobs_, "--jobs", 1), most_jobs);
  if (!timeout_.empty()) options.timeout_s = parse_seconds(timeout_, "--compile-timeout");
  return options;
}

std::vector<std::string> parse_devices(const std::string& text) {
  if (text.empty() || text == "cpu") return {text};
  std::vector<std::string> devices;
  if (text == "all") {
    for (int ordinal = 0; ordinal < std::max(gpu_count(), 1); ++ordinal)
      devices.push_back(std::to_string(ordinal));
    return devices;
  }
  const std::string list = replace_all(text, ",", "\n") + "\n";
  for (const std::string_view item : split_lines(list)) {
    if (item.empty() || item.size() > 4 ||
        item.find_first_not_of("0123456789") != std::string_view::npos) {
      throw InputError(fmt::format("'{}' is not a device", text),
                       "--device takes 0, 0,1, all or cpu");
    }
    if (std::ranges::count(devices, item) == 0) devices.emplace_back(item);
  }
  return devices;
}

search::Kind parse_strategy(const std::string& name) {
  if (const auto kind = search::kind_named(name)) return *kind;
  throw InputError(fmt::format("unknown strategy '{}'", name),
                   "choose auto, exhaustive, random, hill-climb or model");
}

void add_objective_option(CommandLine& line, std::string& text) {
  line.option("objective", "time|sustained|energy", text,
              "which verdicts (default: time if there are any)");
}

std::optional<Objective> parse_objective(const std::string& text) {
  if (text.empty()) return std::nullopt;
  return objective_named(text);
}

std::optional<bool> parse_l2(const std::string& text) {
  if (text.empty()) return std::nullopt;
  if (text != "cold" && text != "warm")
    throw InputError(fmt::format("--l2 takes cold or warm, not '{}'", text));
  return text == "cold";
}

}  // namespace tuner::cli
