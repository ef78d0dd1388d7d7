#include <fmt/core.h>

#include <algorithm>

#include "tuner/cli/output_kinds.hpp"
#include "tuner/cli/template_options.hpp"
#include "tuner/report/reports.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cli {
namespace {

using report::Study;

std::string choose_format(const std::string& given, const std::filesystem::path& output) {
  if (given == "html" || given == "csv" || given == "t4") return given;
  if (!given.empty()) {
    throw InputError(fmt::format("there is no format named '{}'", given),
                     "--format takes html, csv or t4");
  }
  const std::string ending = lowercase(output.extension().string());
  if (ending == ".csv") return "csv";
  return ending == ".json" ? "t4" : "html";
}

// T4 has no place for a result's device or size.
void narrow_to_one(const Template& kt, std::vector<Study>& studies) {
  if (std::ranges::any_of(studies, &Study::cold_l2))
    std::erase_if(studies, [](const Study& study) { return !study.cold_l2; });
  if (studies.size() == 1) return;
  throw InputError(
      fmt::format("a T4 file is of one problem on one device, and {} are stored, such as {} and {}",
                  studies.size(), describe(kt, studies[0]), describe(kt, studies[1])),
      "choose one with --gpu, --size or --fixed");
}

std::string report_text(const Template& kt, std::vector<Study>& studies, std::string_view format) {
  if (format == "html") return report::html_report(kt, studies);
  if (format == "csv") return report::csv_report(kt, studies);
  narrow_to_one(kt, studies);
  return report::t4_report(kt, studies.front());
}

}  // namespace

ExitCode report_command(const Arguments& arguments) {
  std::string format;
  std::string output;
  bool force = false;
  std::string device;
  std::string gpu;
  std::string l2;
  std::string objective;
  report::Selection selection;
  CommandLine line("report T.kt|NAME [options]",
                   "Writes what the cache holds of a template. It needs no GPU.\n\n"
                   "  html  one self-contained page with the verdicts, charts and every result\n"
                   "  csv   a row for each measurement\n"
                   "  t4    the results of one problem, in the JSON that other tuners share");
  line.option("format", "FORMAT", format, "one of the above (default: by FILE's ending, or html)");
  line.output_option("FILE", output, force);
  line.option("device", "0|cpu", device, "only this device of this machine");
  line.option("gpu", "NAME", gpu, "only this stored GPU (default: every device)");
  line.option("size", "n=V[,V...]", selection.problems.sizes, "only these sizes");
  line.option("fixed", "F=VALUES", selection.problems.fixed, "only these values of a `fixed`");
  line.option("l2", "cold|warm", l2, "only these results");
  add_objective_option(line, objective);
  line.cache_option();
  TemplateArguments source(line);
  if (!line.parse(arguments, 1, 1)) return ExitCode::done;
  format = choose_format(format, output);
  selection.cold_l2 = parse_l2(l2);
  selection.objective = parse_objective(objective);

  const storage::Cache cache(line.cache_path(), storage::Cache::Access::read);
  const auto [kt, source_key] = source.find(cache);
  if (!device.empty() || !gpu.empty())
    selection.device = find_device(device, gpu, kt.name, cache).record;
  std::vector<Study> studies = find_studies(cache, kt, source_key, selection);
  std::string text = report_text(kt, studies, format);
  const OutputKind kind = report_kind(format, text);
  text = with_checksum(std::move(text), kind);
  if (!output.empty()) write_output({output, text, kind}, force, inputs_of(kt, line.cache_path()));

  std::int64_t measurements = 0;
  for (const Study& study : studies) measurements += std::ssize(study.evaluations);
  if (output.empty() && (!line.json() || format == "t4")) {
    print(text);
  } else if (line.json()) {
    print_json({{"template", kt.name},
                {"format", format},
                {"measurements", measurements},
                {output.empty() ? "contents" : "output", output.empty() ? text : output}});
  } else {
    print_notice(fmt::format("wrote {}: {}", output, count_of(measurements, "measurement")));
  }
  return ExitCode::done;
}

}  // namespace tuner::cli
