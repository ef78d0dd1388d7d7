#include "tuner/language/parse.hpp"

#include <fmt/core.h>

#include "tuner/language/directives/draft.hpp"
#include "tuner/language/directives/swallowed.hpp"
#include "tuner/language/expression/lists.hpp"
#include "tuner/language/expression/separators.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/source/code.hpp"
#include "tuner/language/source/host_code.hpp"
#include "tuner/language/source/outside_headers.hpp"
#include "tuner/language/syntax/wording.hpp"
#include "tuner/support/decode.hpp"
#include "tuner/support/files.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

void read_directives(const Sources& sources, Draft& draft) {
  std::vector<Cursor> directives;
  for (const SourceLine& line : sources.lines) {
    if (!line.is_tuner()) continue;
    Cursor cursor = directives.emplace_back(directive_cursor(line));
    if (directives.size() > limits::directives) {
      cursor.fail(fmt::format("more directives than the limit of {}", limits::directives),
                  "split the template");
    }
    // resident_blocks() may name a kernel that is launched further down.
    if (cursor.accept("launch")) {
      draft.vocabulary.launched_kernels.push_back(canonical(kernel_tokens(cursor.rest())));
    } else if (cursor.accept("reference")) {
      draft.vocabulary.reference_kernels.push_back(canonical(kernel_tokens(cursor.rest())));
    }
  }
  for (const Cursor& cursor : directives) parse_directive(draft, cursor);
}

void check_placeholders(const Template& kt, const Names& names) {
  for (const Snippet& flag : kt.options) {
    for (const std::string& word : placeholders(flag.text)) {
      const Name* name = names.find(word);
      if (name != nullptr && name->is_macro()) continue;
      throw InputError(flag.position, fmt::format("{{{}}} names no param", word),
                       suggest(word, names.all(Name::Kind::param),
                               "braces in options insert a param or a `fixed`"));
    }
  }
}

// The params of such a type could not have been tracked.
void check_sized_types(const Template& kt, const Names& names) {
  for (const Snippet& type : kt.sized_types) {
    const std::vector<Token> tokens = tokenize(type.text);
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      const Name* name = is_free_name(tokens, index) ? names.find(tokens[index].text) : nullptr;
      if (name == nullptr || name->line < type.position.line) continue;
      throw InputError(type.position, quote(tokens[index].text) + " is used before it is declared",
                       fmt::format("move line {} above this one", name->line));
    }
  }
}

void require_launch(const Template& kt) {
  if (!kt.launches.empty()) return;
  const auto& kernels = kt.code.kernels;
  std::string hint = fmt::format("add `#pragma tuner launch {}<<<GRID, BLOCK>>>(ARGS)`",
                                 kernels.empty() ? "KERNEL" : kernels[0].scope + kernels[0].name);
  if (kt.path.ends_with(".cu")) hint = "`tuner init` writes a template round a CUDA file";
  if (kt.path.ends_with(".json")) hint = "`tuner import` turns a T1 file into a template";
  throw InputError({kt.path}, "the template has no `launch` line", hint);
}

// The host's compiler, which the cpu device uses, cannot tell a kernel from a function.
void require_kernels(const Template& kt, const Sources& sources) {
  for (const auto* launches : {&kt.launches, &kt.references}) {
    for (const Launch& launch : *launches) {
      const std::string_view name = launch.base_name();
      if (launch.is_host || std::ranges::count(kt.code.kernels, name, &Code::Kernel::name) != 0 ||
          !is_plain_function(sources, name))
        continue;
      throw InputError(launch.kernel.position, quote(name) + " is not a __global__ function",
                       "declare it `__global__`, or launch a kernel that calls it");
    }
  }
}

void check_for_slips(const Sources& sources) {
  reject_swallowed_directives(sources.files.front());
  for (const SourceLine& line : sources.lines) {
    if (!line.is_tuner() || token_at(line.operands, 0).is("options")) continue;
    reject_separators(*line.file, line.operands);
    if (token_at(line.operands, 0).is_any({"size", "verify"}))
      reject_split_sizes(*line.file, line.operands);
  }
}

// As text, so that they are stored with the template and go into its key as written ones do.
std::string options_lines(const SourceFlags& flags, const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::string lines;
  const auto add = [&](std::string_view flag, const std::string& value) {
    if (value.empty() || value.find_first_of("\r\n") != std::string::npos)
      throw InputError(fmt::format("the value of {} is empty, or has a line break", flag));
    lines += fmt::format("\n#pragma tuner options \"{}{}\"", flag,
                         replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\""));
  };
  for (const std::string& folder : flags.include_folders) {
    std::error_code error;
    if (!fs::is_directory(folder, error))
      throw InputError(fmt::format("-I names '{}', which is no folder", folder));
    add("-I", fs::proximate(fs::absolute(folder), fs::absolute(path).parent_path()).string());
  }
  for (const std::string& definition : flags.definitions) add("-D", definition);
  return lines;
}

// A stored template needs none of this: its key is stored with it.
void add_named_headers(Template& kt) {
  const std::string digest = digest_of_named_headers(kt);
  if (!digest.empty()) kt.code.digest = Hasher().add(kt.code.digest).add(digest).hex();
}

// A stored template is taken as it was tuned, even if it has what is now refused as a slip.
Template parse(const SourceFile& main, const FileStore& store) {
  Sources sources = load_sources(main, store);
  if (store.is_disk()) check_for_slips(sources);
  Template kt;
  kt.path = main.name;
  kt.name = std::filesystem::path(main.name).stem().string();
  kt.options = sources.options.flags;
  kt.link_options = sources.options.link_flags;
  kt.code = assemble_code(sources);

  Draft draft(kt, sources, store);
  const Names& names = draft.vocabulary.names;
  read_directives(sources, draft);
  if (kt.archs.empty()) kt.archs = sources.options.required_targets();
  check_fragments(draft);
  link_directives(kt);
  check_placeholders(kt, names);
  check_sized_types(kt, names);
  check_param_misuse(sources, names, kt);
  scan_declarations(sources, names, kt.code);
  require_launch(kt);
  if (store.is_disk()) require_kernels(kt, sources);

  find_params_in_code(sources, names, kt);
  if (store.is_disk()) reject_params_without_values(sources, names);
  kt.code.host_code = find_host_code(sources);
  kt.code.includes_hoistable = !needs_nvcc(kt) && can_hoist_includes(sources, names);
  kt.code.relocatable = !kt.code.host_code && is_relocatable(sources, names);
  kt.oracle_needs_source = fragments_need_source(draft);
  kt.files = std::move(sources.originals);
  if (store.is_disk()) add_named_headers(kt);
  return kt;
}

}  // namespace

Template parse_file(const std::filesystem::path& path, const SourceFlags& flags) {
  return parse_text(read_file(path, limits::file_bytes), path, flags);
}

Template parse_text(std::string_view text, const std::filesystem::path& path,
                    const SourceFlags& flags) {
  return parse(with_flags({path.string(), std::string(text)}, flags), {});
}

SourceFile with_flags(SourceFile file, const SourceFlags& flags) {
  const std::string lines = options_lines(flags, file.name);
  if (!lines.empty()) file.text = decode_text(std::move(file.text)) + "\n" + lines;
  return file;
}

Template parse_stored(const std::vector<SourceFile>& files) {
  if (files.empty()) throw InputError("the stored template has no files", "tune it again");
  return parse(files.front(), FileStore(files));
}

std::vector<Literal> parse_values(std::string_view text, std::string_view origin) {
  const Template nothing;
  const LexedFile file(std::string(origin), text);
  Cursor cursor = argument_cursor(file);
  std::vector<Literal> values = parse_value_list(cursor, Vocabulary(nothing));
  cursor.expect_end("put commas between the values");
  return values;
}

}  // namespace tuner
