#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tuner/cli/output_kinds.hpp"
#include "tuner/cli/template_options.hpp"
#include "tuner/export/formats.hpp"
#include "tuner/results/stored_verdicts.hpp"
#include "tuner/support/files.hpp"
#include "tuner/support/text.hpp"
#include "tuner/tune/portable_defaults.hpp"

namespace tuner::cli {
namespace fs = std::filesystem;
namespace {

struct Request {
  std::string format = "launcher";
  std::string output;
  bool check = false;
  bool force = false;
  Selection selection;
};

void validate(const Request& request) {
  const std::string& format = request.format;
  if (format != "launcher" && format != "config" && format != "defines" && format != "json") {
    throw InputError(fmt::format("there is no format '{}'", format),
                     "--format takes launcher, config, defines or json");
  }
  if (request.check && request.output.empty())
    throw InputError("--check needs a file to compare with", "name it with -o FILE");
}

// In a build, the likeliest cause is a dump that was misspelt or never committed.
void require_cache(const fs::path& cache) {
  if (std::error_code failure; fs::exists(cache, failure) || failure) return;
  throw NoResult(fmt::format("nothing is stored: there is no cache at '{}'", cache.string()),
                 "name a cache or a dump with --cache, or tune with `tuner run`");
}

// The sizes given, else the only ones tuned, else the template's own.
Problem only_problem(const Template& kt, const Export::Device& device, const Overrides& overrides) {
  if (overrides.sizes.empty() && overrides.data.empty() && device.verdicts.size() == 1)
    return device.verdicts.front().problem;
  const std::vector<Problem> problems = device.table.problems(overrides);
  if (problems.size() == 1) return problems.front();
  throw InputError(fmt::format("flags are for one problem, and there are {}", problems.size()),
                   "choose one with --size or --fixed, such as " + describe(kt, problems.front()));
}

std::string defines_for(const Export& exported, const Selection& selection, const Warn& warn) {
  const Template& kt = exported.kt;
  const Export::Device& device = exported.devices.front();
  if (exported.devices.size() != 1) {
    throw InputError(
        fmt::format("flags are for one device, and {} were tuned", exported.devices.size()),
        fmt::format("choose one with --gpu, such as \"{}\"", device.table.record().key));
  }
  const Problem problem = only_problem(kt, device, selection.problems);
  const KernelTable::Choice choice = device.table.choose(problem);
  const std::string verdict = describe(device.table, *choice.row.stored);
  // select_export() has warned already if the sizes were given.
  if (choice.row.is_default && selection.problems.sizes.empty()) warn(choice.miss.text);
  print_notice(choice.row.is_default
                   ? "no verdict applies there, so these flags are the default's"
                   : fmt::format("these flags are from {}, tuned {}", kt.name, verdict));
  return defines_line({kt, problem, choice.row.configuration()}, device.table.device(), warn);
}

std::string export_text(Export& exported, const Request& request, const Warn& warn) {
  if (request.format != "launcher") {
    if (exported.is_cpu()) warn("these are the CPU's verdicts, which say nothing of a GPU's speed");
    if (request.format == "defines") return defines_for(exported, request.selection, warn);
    return request.format == "json" ? results_json(exported) : config_header(exported);
  }
  if (exported.is_cpu()) {
    for (Export::Device& device : exported.devices)
      compile_defaults(exported.kt, device.verdicts,
                       {.worker_program = "/proc/self/exe", .jobs = 1});
    warn(
        "these are the CPU's verdicts, so the launcher holds only the default configuration, as "
        "PTX; tune on a GPU for tuned code");
  }
  return launcher_header(exported);
}

OutputKind export_kind(const std::string& format, const std::string& text) {
  if (format == "defines") return defines_kind(text);
  if (format == "json") return exported_json_kind();
  return {fmt::format("a {} header", format), Checksum::none,
          [format](const std::string& old) { return is_unedited_header(old, format); }};
}

bool holds(const fs::path& path, const std::string& text) {
  const std::size_t most_bytes = 3 + 2 * text.size();  // With a BOM and carriage returns.
  if (std::error_code missing; fs::file_size(path, missing) > most_bytes || missing) return false;
  return plain_text(read_file(path, most_bytes)) == text;
}

Json summary_of(const Export& exported, const Request& request, const Arguments& warnings) {
  Json json = {{"template", exported.kt.name}, {"format", request.format}};
  for (const Export::Device& device : exported.devices)
    json["devices"].push_back(
        {{"name", device.table.device().name}, {"kind", device.table.device().kind}});
  json["warnings"] = warnings;
  return json;
}

// With --json, `summary` is printed too.
void deliver(const std::string& contents, const Request& request, std::optional<Json> summary) {
  const OutputKind kind = export_kind(request.format, contents);
  const std::string text = with_checksum(contents, kind);
  if (request.output.empty()) {
    if (!summary || request.format == "json") return print(text);
    (*summary)["contents"] = text;
    return print_json(*summary);
  }
  if (!request.check) write_output({request.output, text, kind}, request.force, {});
  const bool up_to_date = !request.check || holds(request.output, text);
  if (summary) {
    summary->update({{"output", request.output}, {"up_to_date", up_to_date}});
    print_json(*summary);
  }
  if (up_to_date) return;
  std::error_code ignored;
  throw NoResult(fmt::format("{} is {}", request.output,
                             fs::exists(request.output, ignored) ? "out of date" : "missing"),
                 "the same command without --check writes it");
}

}  // namespace

ExitCode export_command(const Arguments& arguments) {
  Request request;
  std::string device;
  std::string gpu;
  std::string l2;
  std::string objective;
  CommandLine line(
      "export T.kt|NAME [options]",
      "Writes the stored verdicts in a form that a program can be built with. It needs "
      "no GPU.\n\n"
      "  launcher  a header with the tuned machine code and a typed launch()\n"
      "  config    a header with constexpr params, grids and blocks\n"
      "  defines   the compiler flags for one device and size\n"
      "  json      the params and launches, for other build systems");
  line.option("format", "NAME", request.format, "launcher|config|defines|json (default: launcher)");
  line.output_option("FILE", request.output, request.force);
  line.flag("check", request.check, "write nothing; exit 1 if FILE is missing or out of date");
  line.option("device", "0|cpu", device, "only this device of this machine");
  line.option("gpu", "NAME", gpu, "only this stored GPU (default: every tuned one)");
  add_problem_options(line, request.selection.problems);
  line.option("l2", "cold|warm", l2, "which results (default: cold if there are any)");
  add_objective_option(line, objective);
  line.cache_option();
  TemplateArguments source(line);
  if (!line.parse(arguments, 1, 1)) return ExitCode::done;
  validate(request);
  request.selection.filter = {parse_l2(l2), parse_objective(objective), true};

  require_cache(line.cache_path());
  const storage::Cache cache(line.cache_path(), storage::Cache::Access::read);
  const auto [kt, source_key] = source.find(cache);
  protect_inputs(request.output, inputs_of(kt, line.cache_path()));
  if (!device.empty() || !gpu.empty())
    request.selection.device = find_device(device, gpu, kt.name, cache).record;
  Arguments warnings;
  const Warn warn = [&](const std::string& text) {
    print_notice("warning: " + warnings.emplace_back(text));
  };
  Export exported = select_export(cache, kt, source_key, request.selection, warn);
  const std::string text = export_text(exported, request, warn);
  deliver(text, request,
          line.json() ? std::optional(summary_of(exported, request, warnings)) : std::nullopt);
  return ExitCode::done;
}

}  // namespace tuner::cli
