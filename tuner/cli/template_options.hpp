#pragma once

// The arguments that the commands which take a template have in common.

#include <optional>
#include <string>

#include "tuner/cli/command.hpp"
#include "tuner/results/locate/templates.hpp"
#include "tuner/tune/tune.hpp"

namespace tuner::cli {

// The command's first operand, with -I and -D. Notices are printed.
class TemplateArguments {
 public:
  explicit TemplateArguments(CommandLine& line);

  [[nodiscard]] Template load() const;
  [[nodiscard]] KeyedTemplate find(const storage::Cache& cache) const;

 private:
  const CommandLine& line_;
  SourceFlags flags_;
};

// The stored record of --gpu if that is given, else of --device, else of GPU 0 or the CPU.
struct NamedDevice {
  storage::Device record;
  std::optional<DeviceInfo> present;  // If it is in this machine.
};
NamedDevice find_device(const std::string& device, const std::string& gpu_name,
                        const std::string& template_name, const storage::Cache& cache);

// The files that -o must never replace: those of a cache, and those of a template too.
std::vector<std::filesystem::path> inputs_of(const std::filesystem::path& cache);
std::vector<std::filesystem::path> inputs_of(const Template& kt,
                                             const std::filesystem::path& cache);

void add_problem_options(CommandLine& line, Overrides& overrides);
void add_shapes_option(CommandLine& line, std::string& path);
void add_param_option(CommandLine& line, Overrides& overrides);

// --jobs and --compile-timeout.
class CompileArguments {
 public:
  explicit CompileArguments(CommandLine& line);
  [[nodiscard]] CompileOptions parsed() const;

 private:
  std::string jobs_;
  std::string timeout_;
};

// "cpu" or a GPU's number, for each device that --device names; one empty entry if it is not given.
std::vector<std::string> parse_devices(const std::string& text);
search::Kind parse_strategy(const std::string& name);

// --objective, for the commands that read verdicts. Empty if it is not given.
void add_objective_option(CommandLine& line, std::string& text);
std::optional<Objective> parse_objective(const std::string& text);

// Whether --l2 is "cold"; empty if it is not given.
std::optional<bool> parse_l2(const std::string& text);

}  // namespace tuner::cli
