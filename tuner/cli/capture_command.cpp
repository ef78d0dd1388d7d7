#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "tuner/capture/capture.hpp"
#include "tuner/capture/record/observe.hpp"
#include "tuner/capture/record/symbol_names.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output_file.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/support/text.hpp"
#include "tuner/support/worker_process.hpp"

namespace tuner::cli {
namespace {

namespace fs = std::filesystem;
using capture::CapturedFile;
using KernelTally = std::pair<std::string, capture::Tally>;

constexpr const char* this_program = "/proc/self/exe";
const OutputKind captured_template{"a captured template", Checksum::cpp_comment};

std::uint64_t parse_limit(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const std::string unit = lowercase({end, text.end()});
  const std::size_t power = unit.empty() ? 0 : std::string_view("bkmg").find(unit[0]);
  const std::string rest = unit.empty() ? "" : unit.substr(1);
  const double bytes = power > 3 ? 0 : number * static_cast<double>(1 << (10 * power));
  if (error != std::errc() || !(bytes >= 1 && bytes <= 0x1p40) ||
      (!rest.empty() && rest != "b" && rest != "ib"))
    throw InputError(fmt::format("--limit takes a size of up to 1024G, not '{}'", text),
                     "write it like 500M or 20G");
  return static_cast<std::uint64_t>(bytes);
}

std::vector<KernelTally> by_time(const capture::Recording& recording) {
  std::map<std::string, capture::Tally> named;
  for (const auto& [symbol, tally] : recording.kernels)
    named[capture::source_name(symbol)] += tally;
  std::vector<KernelTally> kernels(named.begin(), named.end());
  std::ranges::stable_sort(kernels, std::greater(),
                           [](const KernelTally& each) { return each.second.nanoseconds; });
  return kernels;
}

capture::Tally sum_of(const std::vector<KernelTally>& kernels) {
  capture::Tally sum;
  for (const auto& [name, tally] : kernels) sum += tally;
  return sum;
}

double microseconds(const capture::Tally& tally) {
  return static_cast<double>(tally.nanoseconds) / 1e3;
}

double share_of(const capture::Tally& tally, const capture::Tally& sum) {
  return sum.nanoseconds == 0 ? 0 : microseconds(tally) / microseconds(sum);
}

std::string kernels_text(const std::vector<KernelTally>& kernels) {
  constexpr std::size_t most_rows = 30;
  constexpr std::size_t longest_name = 100;
  const capture::Tally sum = sum_of(kernels);
  std::string text =
      fmt::format("{:>7} {:>9} {:>10} {:>9}  kernel\n", "share", "time", "launches", "each");
  for (const auto& [name, tally] : std::span(kernels).first(std::min(kernels.size(), most_rows))) {
    text += fmt::format("{:>6.1f}% {:>9} {:>10} {:>9}  {}{}\n", 100 * share_of(tally, sum),
                        duration_text(microseconds(tally)), with_commas(tally.launches()),
                        duration_text(microseconds(tally) /
                                      static_cast<double>(std::max<std::int64_t>(tally.timed, 1))),
                        name.size() > longest_name ? name.substr(0, longest_name) + "..." : name,
                        tally.calls == 0 ? "  (only in graphs)" : "");
  }
  if (kernels.size() > most_rows)
    text += fmt::format("and {} more, which --json lists\n", kernels.size() - most_rows);
  return text + "next: tuner capture --kernel NAME --source FILE.cu -- PROGRAM\n";
}

Json kernels_json(const std::vector<KernelTally>& kernels) {
  const capture::Tally sum = sum_of(kernels);
  Json list = Json::array();
  for (const auto& [name, tally] : kernels) {
    list.push_back({{"name", name},
                    {"launches", tally.launches()},
                    {"time_us", microseconds(tally)},
                    {"share", share_of(tally, sum)},
                    {"launches_in_graphs", tally.in_graphs}});
  }
  return list;
}

void report_gaps(const capture::Recording& recording, const capture::Tally& sum) {
  if (!recording.obstacles.empty() && sum.launches() == 0)
    throw Unavailable(recording.obstacles[0].message, recording.obstacles[0].hint);
  if (!recording.used_cuda) {
    print_notice("the program did not start CUDA, or cleared its environment before it did");
  } else if (sum.timed < sum.launches()) {
    print_notice(
        fmt::format("{} of {} launches have no time: the program ended before they did, or "
                    "another CUPTI client, such as its own profiler, took the records",
                    with_commas(sum.launches() - sum.timed), with_commas(sum.launches())));
  }
}

// All are written in private, and only then put in their places. The template comes last.
std::vector<fs::path> save(capture::Captured& captured,
                           const capture::KernelSource::Request& request, const fs::path& scratch,
                           bool force) {
  const fs::path& output = request.output;
  const fs::path folder = output.parent_path();
  std::vector<Output> outputs;
  std::uintmax_t bytes = 0;
  for (auto& [name, contents, kind] : captured.files) {
    const bool is_code = kind == CapturedFile::Kind::code;
    const OutputKind own{"a captured file",
                         is_code ? Checksum::cpp_comment : Checksum::file_attribute};
    if (contents.size() > limits::data_bytes)
      throw InputError(name + " is larger than a template can read");
    bytes += contents.size();
    outputs.push_back({folder / name,
                       is_code ? with_checksum(std::move(contents), own) : std::move(contents),
                       own});
  }
  outputs.push_back(
      {output, with_checksum(captured.written.text, captured_template), captured_template});
  if (const std::uintmax_t free = fs::space(folder / ".").available; free < bytes) {
    throw Unavailable(fmt::format("the kernel's data need {} of the disk, which has {} free",
                                  bytes_text(bytes), bytes_text(free)),
                      "give -o a folder on a disk with more room");
  }
  std::vector<fs::path> paths;
  for (Output& each : outputs) {
    check_replaceable(each, force, {&request.source, 1});
    paths.push_back(std::exchange(each.path, scratch / each.path.filename()));
    write_output(each, true, {});
    fs::permissions(each.path, fs::perms::owner_read | fs::perms::owner_write);
  }
  for (const fs::path& path : paths) fs::rename(scratch / path.filename(), path);
  return paths;
}

void report_template(const capture::Captured& captured, const std::vector<fs::path>& paths,
                     Json& document) {
  const std::string output = paths.back();
  std::string text = fmt::format("wrote {} for {}, and {} beside it\n", output, captured.kernel,
                                 count_of(std::ssize(paths) - 1, "file"));
  document.update({{"template", paths.back().stem().string()},
                   {"path", output},
                   {"kernel", captured.kernel},
                   {"files", std::vector<std::string>(paths.begin(), paths.end() - 1)},
                   {"shapes", nullptr},
                   {"pinned", Json::array()},
                   {"notes", captured.notes}});
  for (const auto& [line, directive, reason] : captured.written.remarks) {
    text += fmt::format("  {}:{}: pinned: {}\n", output, line, reason);
    document["pinned"].push_back({{"line", line}, {"directive", directive}, {"reason", reason}});
  }
  for (const std::string& note : captured.notes) text += fmt::format("  note: {}\n", note);
  text += fmt::format("next: tuner run {}\n", output);
  for (std::size_t index = 0; index < captured.files.size(); ++index) {
    if (captured.files[index].kind != CapturedFile::Kind::shapes) continue;
    document["shapes"] = paths[index].string();
    text += fmt::format("      tuner run {} --shapes {}, for all {} shapes\n", output,
                        paths[index].string(), captured.shapes);
  }
  std::fputs(text.c_str(), stderr);
}

void check_request(capture::KernelSource::Request& request, const std::string& kernel, bool force) {
  const std::string_view name = capture::without_template_arguments(kernel);
  if (request.output.empty())
    request.output = std::string(name.substr(name.rfind(':') + 1)) + ".kt";
  if (is_stream(request.output) || request.output == "-" || fs::is_directory(request.output))
    throw InputError("-o must name a file, since the data go beside it");
  std::vector<std::string> words = request.flags.definitions;
  words.push_back(request.options);
  if (join(words, " ").find_first_of("\r\n") != std::string::npos)
    throw InputError("-D and --options cannot hold the end of a line");
  read_file(request.source, limits::file_bytes);
  check_replaceable({request.output, {}, captured_template}, force, {&request.source, 1});
}

}  // namespace

ExitCode capture_command(const Arguments& arguments) {
  capture::ObservedProgram program;
  capture::KernelSource::Request request;
  std::string source;
  std::string output;
  std::string limit = "8G";
  std::string skip = "0";
  bool force = false;
  CommandLine line(
      "capture [options] -- PROGRAM [ARGS]",
      "Runs a program as it is, and lists its kernels on stderr. With --kernel and --source, it\n"
      "writes a template with that kernel's real launch, data and results.");
  line.option("kernel", "NAME", program.kernel,
              "the kernel to capture, with or without its template arguments");
  line.option("source", "FILE.cu", source, "the file that defines it");
  line.option("output,o", "T.kt", output, "where to write (default: NAME.kt)");
  line.flag("force", force, "replace files even if they were edited");
  line.option("include,I", "FOLDER", request.flags.include_folders,
              "a folder of the source's headers");
  line.option("define,D", "NAME[=VALUE]", request.flags.definitions,
              "a macro that the program was built with");
  line.option("options", "FLAGS", request.options,
              "its other compiler flags, as in an `options` line");
  line.option("skip", "N", skip, "pass over the kernel's first N launches");
  line.option("limit", "BYTES", limit, "the most device memory to save for a launch (default: 8G)");
  const auto end = std::ranges::find(arguments, "--");
  if (!line.parse({arguments.begin(), end}, 0, end == arguments.end() ? arguments.size() : 0))
    return ExitCode::done;
  program.command = end == arguments.end() ? line.operands() : Arguments(end + 1, arguments.end());
  if (program.command.empty())
    throw InputError("no program is given", "write: tuner capture -- ./app ARGS");
  const bool writes = !program.kernel.empty();
  if (writes == source.empty() || (!writes && !output.empty())) {
    throw InputError("a template takes both --kernel and --source",
                     "to see the kernels' names, give neither: tuner capture -- PROGRAM");
  }
  program.limit_bytes = parse_limit(limit);
  program.skip = parse_count(skip, "--skip", 0);
  program.prints_to_stderr = line.json();
  request.source = source;
  request.output = output;
  if (writes) check_request(request, program.kernel, force);

  // On the template's own disk: the usual temporary folder may be small, or in memory.
  const TemporaryFolder scratch =
      writes ? TemporaryFolder(request.output.parent_path() / ".") : TemporaryFolder();
  const WorkerProcess cleaner(this_program, {"worker", "replay", scratch.path(), "clean"});
  const int code = capture::observe(program, scratch.path());
  const capture::Recording recording = capture::read_recording(scratch.path());
  const std::vector<KernelTally> kernels = by_time(recording);
  Json document = {{"exit_code", code}, {"kernels", kernels_json(kernels)}};
  try {
    report_gaps(recording, sum_of(kernels));
    if (writes) {
      capture::Captured captured =
          capture::make_template(recording, program.kernel, request, scratch.path(), this_program);
      report_template(captured, save(captured, request, scratch.path(), force), document);
    }
  } catch (const Error& error) {
    if (code == 0) throw;
    std::fprintf(stderr, "%s\n", error.what());
  }
  if (line.json()) {
    print_json(document);
  } else if (!writes && recording.used_cuda) {
    std::fputs(
        kernels.empty() ? "tuner: the program launched no kernel\n" : kernels_text(kernels).c_str(),
        stderr);
  }
  return static_cast<ExitCode>(code);
}

}  // namespace tuner::cli
