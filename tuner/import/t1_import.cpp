#include "tuner/import/t1_import.hpp"

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "tuner/import/recordings/json_file.hpp"
#include "tuner/import/recordings/text_file.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/parse.hpp"
#include "tuner/language/problems.hpp"
#include "tuner/language/syntax/cpp_names.hpp"
#include "tuner/planning/param_space.hpp"
#include "tuner/support/embedded_file.hpp"
#include "tuner/support/run_program.hpp"
#include "tuner/support/text.hpp"
#include "tuner/support/wait_for_message.hpp"
#include "tuner/support/worker_process.hpp"

namespace tuner {

std::span<const EmbeddedFile> t1_scripts();

namespace t1 {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr const char* start_script = R"(import sys
if sys.version_info < (3, 10):
    sys.exit("it needs Python 3.10 or later, and python3 is " + sys.version.split()[0])
sys.path.insert(0, sys.argv[1])
from t1.main import main
main(*sys.argv[2:]))";

formats::JsonFile read_problem(const fs::path& input) {
  constexpr std::size_t most_bytes = std::size_t{16} << 20;
  formats::JsonFile file(formats::read_text(input, most_bytes).text, input.string());
  file.parse();
  const formats::JsonNode& root = file.root();
  if (root["cache"] || root["results"] || root["Results"])
    file.fail(root, "this file holds results, and is no T1 problem", "`tuner replay` reads it");
  if (file.cut_short()) throw InputError(file.end(), "the file ends too soon", {});
  return file;
}

// As the script's `Json` takes it.
json fields_of(const formats::JsonNode& node) {
  constexpr std::array kinds{"null", "boolean", "number", "string", "array", "object"};
  json items = json::array();
  for (const formats::JsonNode& item : node.items) items.push_back(fields_of(item));
  return {kinds.at(static_cast<std::size_t>(node.kind)),
          node.key,
          node.text,
          node.number,
          node.is_number(),
          node.offset,
          std::move(items)};
}

// Paths need not be UTF-8, so they come as lists of bytes.
std::string bytes_of(const json& list) {
  const auto bytes = list.get<std::vector<unsigned char>>();
  return {bytes.begin(), bytes.end()};
}

Template with_any_launch(const std::string& text, const fs::path& path) {
  return parse_text(text + "#pragma tuner launch k<<<1, 1>>>()\n__global__ void k() {}\n", path);
}

json values_in(const std::string& text) try {
  json texts = json::array();
  for (const Literal& value : parse_values(text, "Values")) texts.push_back(value.text);
  return texts;
} catch (const InputError&) {
  return json::array();
}

json source_facts(const std::string& include, const fs::path& output) try {
  Code code =
      with_any_launch(fmt::format("#define kernel_tuner 1\n#include \"{}\"\n", include), output)
          .code;
  code.kernels.pop_back();
  json kernels = json::array();
  for (const Code::Kernel& kernel : code.kernels)
    kernels.push_back({kernel.name, kernel.scope, kernel.parameter_names});
  json globals = json::array();
  for (const Code::Declaration& declaration : code.declarations) {
    for (const std::string& name : declaration.names) globals.push_back(name);
    // A macro may declare what it is given.
    if (!declaration.names.empty()) continue;
    for (const std::string& name : declaration.uses) globals.push_back(name);
  }
  return {{"identifiers", code.identifiers},
          {"macros", code.defined_macros},
          {"kernels", kernels},
          {"globals", globals}};
} catch (const InputError&) {
  return nullptr;  // It is reported when the whole template is parsed.
}

double count_space(const std::string& text, const fs::path& output, search::Count& count) {
  const Problem problem;
  const Template kt = with_any_launch(text, output);
  count = ParamSpace(kt, {.problem = &problem}, param_values(kt, {})).space().size();
  return count.value;
}

// Whether some configuration has all the defaults, and meets the conditions.
bool has_default(const std::string& text, const fs::path& output) {
  const Problem problem;
  const Template kt = with_any_launch(text, output);
  try {
    default_configuration(kt, {.problem = &problem});
    return true;
  } catch (const InputError&) {
    return false;
  }
}

json next_question(Worker& script) {
  if (const auto message = wait_for_message(script)) return json::parse(*message);
  const std::string death = script.reap().description;
  const std::string errors = script.take_errors();
  throw Unavailable("the importer failed: " +
                    (errors.empty() ? "python3 " + death : std::string(trim(errors))));
}

void take_result(const json& result, Import& import) {
  result.at("text").get_to(import.text);
  result.at("run_options").get_to(import.run_options);
  result.at("left_out").get_to(import.left_out);
  import.kernel_file = bytes_of(result.at("kernel_file"));
  for (const json& file : result.at("data_files")) {
    import.data_files.push_back(
        {file.at("name"),
         bytes_of(file.at("header")) + read_file(bytes_of(file.at("path")), limits::data_bytes)});
  }
}

}  // namespace

Import import_problem(const fs::path& input, const fs::path& output) {
  const formats::JsonFile file = read_problem(input);
  const std::optional<std::string> python = find_program("python3");
  if (!python)
    throw Unavailable("`tuner import` needs python3", "install it, or put it on the PATH");
  const TemporaryFolder folder;
  fs::create_directory(folder.path() / "t1");
  for (const auto& [name, text] : t1_scripts()) write_file(folder.path() / name, text);
  WorkerProcess script(*python,
                       {"-I", "-S", "-B", "-c", start_script, folder.path(), input, output});

  Import import;
  for (json answer = fields_of(file.root());;) {
    script.send(answer.dump(-1, ' ', false, json::error_handler_t::replace));
    const json question = next_question(script);
    const std::string ask = question.at("ask");
    const auto fail = [&](std::string_view message, std::string_view hint) {
      throw InputError(file.position(question.at("offset")), message, hint);
    };
    const auto text = [&](const char* key) { return question.at(key).get<std::string>(); };
    if (ask == "finish") {
      take_result(question, import);
      return import;
    }
    if (ask == "refuse") fail(text("message"), text("hint"));
    if (ask == "is_keyword") answer = is_keyword(text("name"));
    if (ask == "values") answer = values_in(text("text"));
    if (ask == "source") answer = source_facts(text("include"), output);
    try {
      if (ask == "has_default") answer = has_default(text("text"), output);
      if (ask == "space") answer = count_space(text("text"), output, import.space);
    } catch (const InputError& error) {
      fail(error.message(), error.hint());
    }
  }
}

}  // namespace t1
}  // namespace tuner
