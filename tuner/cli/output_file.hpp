#pragma once

// What -o may replace: an empty file, or the same kind of output as tuner wrote it.

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace tuner::cli {

// Where an output keeps the checksum that shows an edit.
enum class Checksum {
  none,
  cpp_comment,
  html_comment,
  json_member,
  file_attribute,  // For a format with no room for one.
};

struct OutputKind {
  std::string name;  // "a CSV report"
  Checksum checksum = Checksum::none;
  // Judges the text of a file that has no checksum. If unset, none passes.
  std::function<bool(const std::string&)> looks_unedited;
};

// `text` with its checksum, if the kind has a place for that in the text.
std::string with_checksum(std::string text, const OutputKind& kind);

struct Output {
  std::filesystem::path path;
  std::string text;  // From with_checksum().
  OutputKind kind;
};

// Throws InputError if write_outputs() would refuse it.
void check_replaceable(const Output& output, bool force,
                       std::span<const std::filesystem::path> inputs);

// Writes all or, if one may not be replaced, throws InputError and writes none. With `force`,
// anything may be, but for `inputs`.
void write_outputs(std::span<const Output> outputs, bool force,
                   std::span<const std::filesystem::path> inputs);
void write_output(const Output& output, bool force, std::span<const std::filesystem::path> inputs);

// Throws InputError if `output` is one of the files that the command reads.
void protect_inputs(const std::filesystem::path& output,
                    std::span<const std::filesystem::path> inputs);

// Without the carriage returns and the BOM that git and editors may add.
std::string plain_text(std::string text);

}  // namespace tuner::cli
