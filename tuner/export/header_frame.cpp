#include "tuner/export/header_frame.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tuner/export/formats.hpp"
#include "tuner/support/hash.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

std::string short_digest(std::string_view text) { return Hasher().add(text).hex().substr(0, 12); }

std::string guarded(const std::string& guard, const std::string& text) {
  return fmt::format("#ifndef {0}\n#define {0}\n{1}#endif  // {0}\n", guard, text);
}

// Named for its text, so that headers from different versions of the tuner can meet in a program.
std::string runtime_namespace() {
  std::string text;
  for (const EmbeddedFile& file : export_runtime()) text += file.text;
  return "tuner_" + short_digest(text);
}

// With the `#include <…>` lines taken out, and added to `includes`.
std::string runtime_text(std::span<const std::string_view> files, std::set<std::string>& includes) {
  const std::string name = runtime_namespace();
  std::string code;
  for (const std::string_view file : files) {
    std::string text;
    for (const std::string_view line : split_lines(embedded_text(export_runtime(), file))) {
      if (line.starts_with("#include <")) includes.emplace(line);
      if (line.starts_with("#include") || line == "#pragma once") continue;
      if (!line.empty() || !text.empty()) text += std::string(line) + "\n";
    }
    code += "\n" + guarded(identifier(fmt::format("TUNER_{}_{}", name, file)),
                           replace_all(text, "tuner::launch", name));
  }
  return code;
}

std::string banner(const Export& exported, std::string_view format) {
  std::string text = comment_line(
      fmt::format("Written by `tuner export --format {}`. Do not edit it: export again.", format));
  text += comment_line(fmt::format("It was made from the template {} with source key {}, tuned",
                                   exported.kt.name, exported.source_key));
  for (const Export::Device& device : exported.devices) {
    for (const StoredVerdict& stored : device.verdicts)
      text += comment_line("  " + describe(device.table, stored));
  }
  if (exported.is_cpu()) text += comment_line("No GPU was tuned: those figures are the CPU's.");
  return text + comment_line("The interface is at the end.");
}

// A program that compiles the kernel itself has macros of these names. Many have `T`, `ceil_div`
// and the like, too, and Xlib.h has `Status`.
std::string without_macros(const Template& kt, const std::string& code) {
  std::set<std::string> names = {identifier(kt.name), "Status", "T",
                                 "ceil_div",          "check",  "round_up"};
  for (const std::string& size : kt.sizes) names.insert(identifier(size));
  for (const Macro& param : kt.params) names.insert(identifier(param.name));
  for (const Macro& fixed : kt.fixed) names.insert(identifier(fixed.name));
  for (const Buffer& buffer : kt.buffers) names.insert(identifier(buffer.name));
  for (const Value& value : kt.values) names.insert(identifier(value.name));
  std::string before;
  std::string after;
  for (const std::string& name : names) {
    before += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", name);
    after += fmt::format("#pragma pop_macro(\"{}\")\n", name);
  }
  return before + "\n" + code + "\n" + after;
}

bool is_only_value(const Macro& fixed, const Literal& value) {
  return fixed.values == std::vector{value};
}

// Whether a call of the overloaded function could mean no other `fixed` values than the
// specialization's.
bool types_tell(const Template& kt, const Specialization& specialization) {
  for (std::size_t at = 0; at < kt.fixed.size(); ++at) {
    const auto shows_it = [&](const Buffer& buffer) {
      return (buffer.role == Buffer::Role::in || buffer.is_output()) &&
             buffer.type.text == kt.fixed[at].name && builtin_type(specialization.fixed[at].text);
    };
    if (!is_only_value(kt.fixed[at], specialization.fixed[at]) &&
        std::ranges::none_of(kt.buffers, shows_it))
      return false;
  }
  return true;
}

std::string namespace_for(const Template& kt, const Specialization& specialization) {
  std::vector<std::string> words;
  words.reserve(kt.fixed.size());
  for (std::size_t at = 0; at < kt.fixed.size(); ++at)
    words.push_back(kt.fixed[at].name + "_" +
                    replace_all(specialization.fixed[at].text, "-", "minus_"));
  return join(words, "_");
}

// The inner namespace keeps two exports of one template apart, in two parts of a program.
std::string specialization_text(const Specialization& specialization, const HeaderParts& parts) {
  const std::string code = parts.write_specialization(specialization);
  return fmt::format("inline namespace {}_{} {{\n\n{}\n}}  // inline namespace\n", parts.format,
                     short_digest(code), code);
}

std::string specializations_text(const Template& kt,
                                 std::span<const Specialization> specializations,
                                 const HeaderParts& parts) {
  if (kt.fixed.empty()) return specialization_text(specializations.front(), parts);
  Identifiers names;
  std::string text;
  for (const Specialization& specialization : specializations) {
    const std::string name = names.add(namespace_for(kt, specialization));
    text += fmt::format("namespace {0} {{\n{1}{2}}}  // namespace {0}\n", name, parts.shared,
                        specialization_text(specialization, parts));
    if (specializations.size() == 1 &&
        std::ranges::equal(kt.fixed, specialization.fixed, is_only_value)) {
      text += fmt::format("using namespace {};\n", name);
    } else if (!parts.overloaded.empty() && types_tell(kt, specialization)) {
      text += fmt::format("using {}::{};\n", name, parts.overloaded);
    }
  }
  return text;
}

}  // namespace

std::string write_header(const Export& exported, std::span<const Specialization> specializations,
                         const HeaderParts& parts) {
  const Template& kt = exported.kt;
  const std::string own = fmt::format(
      "namespace tuned::{0} {{\n{1}\n{2}}}  // namespace tuned::{0}\n", identifier(kt.name),
      fmt::format("namespace rt = ::{};\n{}", runtime_namespace(), parts.shared),
      specializations_text(kt, specializations, parts));
  std::set<std::string> includes;
  const std::string runtime = runtime_text(parts.runtime, includes);
  const std::string code = join(std::vector(includes.begin(), includes.end()), "\n") + "\n\n" +
                           without_macros(kt, runtime + "\n" + parts.prologue + own);
  return banner(exported, parts.format) + guarded("TUNED_" + short_digest(code), "\n" + code);
}

// The include guard is named for all that it guards.
bool is_unedited_header(std::string_view text, std::string_view format) {
  constexpr std::string_view banner_end = "// The interface is at the end.\n";
  const std::size_t end = text.find(banner_end);
  if (!text.starts_with(fmt::format("// Written by `tuner export --format {}`.", format)) ||
      end == std::string_view::npos)
    return false;
  const auto is_comment = [](std::string_view line) { return line.starts_with("// "); };
  if (!std::ranges::all_of(split(text.substr(0, end), '\n'), is_comment)) return false;
  text.remove_prefix(end + banner_end.size());
  const std::size_t first = text.find("\n\n");
  const std::size_t last = text.rfind("#endif");
  if (last == std::string_view::npos || first >= last) return false;
  const std::string code(text.substr(first + 2, last - first - 2));
  return text == guarded("TUNED_" + short_digest(code), "\n" + code);
}

SizeParameters size_parameters(const Template& kt, Identifiers& names) {
  SizeParameters parameters;
  std::vector<std::string> list;
  for (const std::string& size : kt.sizes) {
    list.push_back(names.add(size));
    parameters.declarations.push_back("std::int64_t " + list.back());
  }
  parameters.list = braced(list);
  return parameters;
}

}  // namespace tuner
