#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tuner/cli/command.hpp"
#include "tuner/cli/output_file.hpp"
#include "tuner/import/t1_import.hpp"
#include "tuner/language/parse.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cli {
namespace {

namespace fs = std::filesystem;

// What stands between the template and a run, such as a kernel that redefines a param.
std::string first_mistake(const t1::Import& import, const fs::path& path) {
  try {
    parse_text(import.text, path);
    return {};
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string space_size_text(const search::Count& space) {
  if (!space.exact) return fmt::format("about {:.2g} configurations", space.value);
  return count_of(static_cast<std::int64_t>(space.value), "configuration");
}

}  // namespace

ExitCode import_command(const Arguments& arguments) {
  std::string output;
  bool force = false;
  CommandLine line(
      "import PROBLEM.json [-o T.kt]",
      "Turns a T1 problem file, as Kernel Tuner and KTT read, into a template with\n"
      "the same space. It names whatever it cannot carry over, and runs nothing in it.");
  line.output_option("T.kt", output, force);
  if (!line.parse(arguments, 1, 1)) return ExitCode::done;

  const fs::path input = line.operands().front();
  const fs::path path =
      output.empty() ? input.filename().replace_extension(".kt") : fs::path(output);
  t1::Import import = t1::import_problem(input, path);
  const OutputKind kind{"an imported template", Checksum::cpp_comment};
  import.text = with_checksum(std::move(import.text), kind);
  std::vector<Output> outputs;
  if (!output.empty()) outputs.push_back({path, import.text, kind});
  for (const SourceFile& file : import.data_files) {
    outputs.push_back(
        {path.parent_path() / file.name, file.text, {"imported data", Checksum::file_attribute}});
  }
  write_outputs(outputs, force, std::vector<fs::path>{input, import.kernel_file});
  for (const SourceFile& file : import.data_files)
    print_notice(fmt::format("wrote {}", (path.parent_path() / file.name).string()));
  for (const std::string& note : import.left_out) print_notice("not carried over: " + note);
  const std::string mistake = first_mistake(import, path);
  if (!mistake.empty()) print_notice("this must be mended before it can run:\n" + mistake);

  const search::Count space = import.space;
  if (line.json()) {
    print_json(
        {{"template", path.stem().string()},
         {"output", output.empty() ? Json() : Json(output)},
         {"text", import.text},
         {"space", space.exact ? Json(static_cast<std::uint64_t>(space.value)) : Json(space.value)},
         {"space_is_estimate", !space.exact},
         {"run_options", import.run_options},
         {"not_carried_over", import.left_out}});
  } else {
    print(output.empty() ? import.text
                         : fmt::format("wrote {}: {}\n", output, space_size_text(space)));
  }
  return ExitCode::done;
}

}  // namespace tuner::cli
