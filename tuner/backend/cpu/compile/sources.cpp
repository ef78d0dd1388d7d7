#include "tuner/backend/cpu/compile/sources.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <optional>

#include "tuner/backend/cpu/compile/stand_ins.hpp"
#include "tuner/backend/cpu/compile/unsupported.hpp"
#include "tuner/support/decode.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cpu {
namespace {

std::string header_file(std::size_t index) { return fmt::format("tuner-header-{}.h", index); }

std::optional<std::size_t> find_header(const std::vector<SourceFile>& headers,
                                       std::string_view name, std::string_view includer) {
  const auto beside = (std::filesystem::path(includer).parent_path() / name).lexically_normal();
  for (const std::string_view wanted : {name, std::string_view(beside.native())}) {
    for (std::size_t i = 0; i < headers.size(); ++i) {
      if (headers[i].name == wanted) return i;
    }
  }
  return std::nullopt;
}

// The file name in `line` with its quotes or brackets, if the line is an #include.
std::optional<std::string_view> included_name(std::string_view line) {
  for (const std::string_view word : {"#", "include"}) {
    line = trim(line);
    if (!line.starts_with(word)) return std::nullopt;
    line.remove_prefix(word.size());
  }
  line = trim(line);
  if (!line.starts_with('"') && !line.starts_with('<')) return std::nullopt;
  const std::size_t end = line.find(line[0] == '<' ? '>' : '"', 1);
  return end == std::string_view::npos ? std::nullopt : std::optional(line.substr(0, end + 1));
}

// A header's name may be absolute or climb out of its folder, so none is used as a path. One that
// cannot run is refused here, since the compiler might find the toolkit's own.
std::optional<std::string> directive_for(std::string_view header, std::string_view includer,
                                         const std::vector<SourceFile>& headers) {
  if (const auto index = find_header(headers, header, includer)) {
    return fmt::format("#include \"{}\"", header_file(*index));
  }
  const auto refusal = has_stand_in(header) ? std::nullopt : refusal_of_header(header);
  return refusal ? std::optional("#error " + *refusal) : std::nullopt;
}

std::string redirect_includes(std::string_view text, std::string_view own_name,
                              const std::vector<SourceFile>& headers) {
  std::string result;
  std::size_t copied = 0;
  for (const std::string_view line : split(text, '\n')) {
    const auto name = included_name(line);
    if (!name) continue;
    const auto directive = directive_for(name->substr(1, name->size() - 2), own_name, headers);
    if (!directive) continue;
    const std::size_t begin = trim(line).data() - text.data();
    result.append(text.substr(copied, begin - copied)).append(*directive);
    copied = name->data() + name->size() - text.data();
  }
  return result.append(text.substr(copied));
}

std::string with_line_mark(std::string_view name, std::string_view text,
                           const std::vector<SourceFile>& headers) {
  std::string escaped;
  for (const char c : name) {
    if (c == '"' || c == '\\' || c == '\n') escaped += '\\';
    escaped += c == '\n' ? 'n' : c;
  }
  // The blank line ends a final continuation line.
  return fmt::format("#line 1 \"{}\"\n{}\n\n", escaped,
                     redirect_includes(decode_text(std::string(text)), name, headers));
}

// The user's macros are still defined here, so all names are keywords or our own.
std::string records(const Program& program) {
  std::string text;
  for (std::size_t i = 0; i < program.kernels.size(); ++i) {
    text +=
        fmt::format("TUNER_CPU_EXPORT const tuner_cpu_kernel_record {} = tuner_cpu_record<({})>;\n",
                    kernel_symbol(i), program.kernels[i]);
  }
  for (std::size_t i = 0; i < program.variables.size(); ++i) {
    text += fmt::format(
        "TUNER_CPU_EXPORT const tuner_cpu_variable_record {0} = {{&({1}), sizeof({1})}};\n",
        variable_symbol(i), program.variables[i]);
  }
  for (std::size_t i = 0; i < program.types.size(); ++i) {
    text += fmt::format(
        "__attribute__((__used__)) static char* tuner_cpu_probe_{0} = &tuner_cpu_type<{0}, {1}>;\n",
        i, program.types[i]);
  }
  return text;
}

}  // namespace

std::string kernel_symbol(std::size_t index) { return fmt::format("tuner_cpu_kernel_{}", index); }

std::string variable_symbol(std::size_t index) {
  return fmt::format("tuner_cpu_variable_{}", index);
}

std::string users_text(const Program& program, std::string_view directives) {
  std::string text = program.source + '\n' + std::string(directives);
  for (const SourceFile& header : program.headers) text += header.text + '\n';
  return text;
}

std::vector<SourceFile> host_sources(const Program& program, std::string_view directives) {
  const auto& headers = program.headers;
  std::vector<SourceFile> files = {
      {main_file, prelude_for(users_text(program, directives)) +
                      with_line_mark("<options>", directives, headers) + "#include <assert.h>\n" +
                      with_line_mark("<source>", program.source, headers) +
                      with_line_mark(records_name, records(program), {})}};
  for (std::size_t i = 0; i < headers.size(); ++i) {
    files.push_back({header_file(i), with_line_mark(headers[i].name, headers[i].text, headers)});
    // `#include MACRO` and `__has_include` ask for it by its own name.
    const std::string& name = headers[i].name;
    if (name.starts_with("tuner_") && !contains(name, "/"))
      files.push_back({name, fmt::format("#include \"{}\"\n", header_file(i))});
  }
  return files;
}

}  // namespace tuner::cpu
