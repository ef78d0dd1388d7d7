#include "tuner/cli/output_file.hpp"

#include <fmt/core.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>

#include "tuner/support/decode.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/files.hpp"
#include "tuner/support/hash.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cli {
namespace fs = std::filesystem;
namespace {

constexpr const char* checksum_attribute = "user.tuner.checksum";
constexpr std::size_t largest_output = std::size_t{1} << 31;

std::string checksum_of(const std::string& text, const OutputKind& kind) {
  return Hasher().add(kind.name).add(plain_text(text)).hex().substr(0, 16);
}

// Each is a whole line, with the checksum between the two parts.
std::pair<std::string_view, std::string_view> line_for(Checksum checksum) {
  switch (checksum) {
    case Checksum::cpp_comment:
      return {"// tuner checksum ", ": once this file is edited, -o will not replace it.\n"};
    case Checksum::html_comment:
      return {"<!-- tuner checksum ", " -->\n"};
    case Checksum::json_member:
      return {R"(  "tuner_checksum": ")", "\",\n"};
    default:
      return {};
  }
}

// Empty if the text has no such line.
std::optional<std::string> without_checksum(std::string text, Checksum checksum) {
  const std::string_view start = line_for(checksum).first;
  const std::size_t at = start.empty() ? std::string::npos : text.rfind(start);
  if (at == std::string::npos) return std::nullopt;
  return text.erase(at, std::min(text.find('\n', at), text.size() - 1) + 1 - at);
}

// Nothing if the file system keeps no attributes. Git, and editors that write a new file, drop it.
std::optional<std::string> attribute_of(const fs::path& path) {
  std::array<char, 64> value{};
  const ssize_t size = ::getxattr(path.c_str(), checksum_attribute, value.data(), value.size());
  if (size < 0 && errno == ENOTSUP) return std::nullopt;
  return std::string(value.data(), std::max<ssize_t>(size, 0));
}

bool may_replace(const Output& output) {
  const OutputKind& kind = output.kind;
  std::error_code unknown;
  const std::uintmax_t size = fs::file_size(output.path, unknown);
  if (unknown || size > largest_output) return false;
  const std::string old = plain_text(read_file(output.path, largest_output));
  if (old.empty()) return true;
  if (const auto bare = without_checksum(old, kind.checksum))
    return with_checksum(*bare, kind) == old;
  if (kind.checksum != Checksum::none &&
      old == plain_text(without_checksum(output.text, kind.checksum).value_or(output.text)))
    return true;
  if (const auto noted = attribute_of(output.path);
      noted && kind.checksum == Checksum::file_attribute)
    return noted == checksum_of(old, kind);
  return kind.looks_unedited && kind.looks_unedited(old);
}

void refuse_to_destroy(const Output& output) {
  std::error_code ignored;
  const fs::file_status status = fs::status(output.path, ignored);
  if (!fs::exists(status) || fs::is_directory(status) || is_stream(output.path) ||
      may_replace(output))
    return;
  const bool is_ever_replaced =
      output.kind.checksum != Checksum::none || output.kind.looks_unedited;
  throw InputError(fmt::format("'{}' exists already{}", output.path.string(),
                               is_ever_replaced ? fmt::format(", and is not {} as tuner wrote it",
                                                              output.kind.name)
                                                : ""),
                   "name another file with -o, or replace it with --force");
}

}  // namespace

std::string with_checksum(std::string text, const OutputKind& kind) {
  const auto [start, end] = line_for(kind.checksum);
  if (start.empty()) return text;
  const std::size_t at = kind.checksum == Checksum::json_member ? text.find('\n') + 1 : text.size();
  return text.insert(at, fmt::format("{}{}{}", start, checksum_of(text, kind), end));
}

void check_replaceable(const Output& output, bool force, std::span<const fs::path> inputs) {
  protect_inputs(output.path, inputs);
  if (!force) refuse_to_destroy(output);
}

void write_outputs(std::span<const Output> outputs, bool force, std::span<const fs::path> inputs) {
  for (const Output& output : outputs) check_replaceable(output, force, inputs);
  for (const auto& [path, text, kind] : outputs) {
    write_file(path, text);
    if (kind.checksum != Checksum::file_attribute || is_stream(path)) continue;
    const std::string checksum = checksum_of(text, kind);
    ::setxattr(path.c_str(), checksum_attribute, checksum.data(), checksum.size(), 0);
  }
}

void write_output(const Output& output, bool force, std::span<const fs::path> inputs) {
  write_outputs({&output, 1}, force, inputs);
}

void protect_inputs(const fs::path& output, std::span<const fs::path> inputs) {
  for (const fs::path& input : inputs) {
    if (std::error_code missing; !equivalent(output, input, missing)) continue;
    throw InputError(
        fmt::format("'{}' is one of the files that the output is made from", output.string()),
        "give -o another name");
  }
}

std::string plain_text(std::string text) {
  return replace_all(decode_text(std::move(text)), "\r\n", "\n");
}

}  // namespace tuner::cli
