#include "tuner/backend/cuda/nvrtc/nvrtc_log.hpp"

#include <fmt/core.h>

#include <charconv>
#include <optional>
#include <vector>

#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// The number just before `label`, or 0.
std::int64_t number_before(std::string_view line, std::string_view label) {
  const std::size_t end = line.find(label);
  if (end == std::string_view::npos) return 0;
  const std::size_t begin = line.rfind(' ', end - 1) + 1;
  std::int64_t number = 0;
  std::from_chars(line.data() + begin, line.data() + end, number);
  return number;
}

// A line like `file(12): catastrophic error: text`.
struct Heading {
  std::string_view file;
  std::string_view line;
  std::string_view text;
};

std::optional<Heading> error_heading(std::string_view line) {
  for (const std::string_view marker : {"): error", "): catastrophic error", "): internal error"}) {
    const std::size_t close = line.find(marker);
    const std::size_t open =
        close == std::string_view::npos ? std::string_view::npos : line.rfind('(', close);
    const std::size_t colon = open == std::string_view::npos
                                  ? std::string_view::npos
                                  : line.find(": ", close + marker.size());
    if (colon == std::string_view::npos) continue;
    return Heading{line.substr(0, open), line.substr(open + 1, close - open - 1),
                   line.substr(colon + 2)};
  }
  return std::nullopt;
}

// The source line is echoed with an indent of two, and a caret under it.
std::size_t column_in(const std::vector<std::string_view>& details) {
  for (const std::string_view line : details) {
    if (trim(line) == "^") return std::max<std::size_t>(line.find('^'), 2) - 1;
  }
  return 1;
}

bool is_error_without_place(std::string_view line) {
  return line.starts_with("ptxas error") || line.starts_with("ptxas fatal") ||
         line.starts_with("nvrtc: error") || line.starts_with("error") ||
         line.starts_with("Error") ||
         (line.starts_with("ptxas ") && line.find("; error") != std::string_view::npos) ||
         line.starts_with("Command-line error");
}

}  // namespace

std::string errors_in(std::string_view log) {
  const std::vector<std::string_view> lines = split_lines(log);
  std::string errors;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (const auto heading = error_heading(lines[at])) {
      std::vector<std::string_view> details;
      while (at + 1 < lines.size() && lines[at + 1].starts_with(' '))
        details.push_back(lines[++at]);
      errors += fmt::format("{}:{}:{}: error: {}\n", heading->file, heading->line,
                            column_in(details), heading->text);
      for (const std::string_view detail : details) errors.append(detail).append("\n");
    } else if (is_error_without_place(lines[at])) {
      errors.append(lines[at]).append("\n");
    }
  }
  return std::string(trim(errors.empty() ? log : errors));
}

KernelResources resources_in(std::string_view log) {
  constexpr std::string_view entry = "Compiling entry function '";
  KernelResources kernels;
  CompiledKernel* kernel = nullptr;
  for (const std::string_view line : split_lines(log)) {
    if (!line.starts_with("ptxas") && !line.starts_with("    ")) continue;
    if (const std::size_t at = line.find(entry); at != std::string_view::npos) {
      const std::string_view rest = line.substr(at + entry.size());
      const std::string symbol(rest.substr(0, rest.find('\'')));
      kernel = &(kernels[symbol] = {.symbol = symbol});
    } else if (kernel != nullptr && line.find(" registers") != std::string_view::npos &&
               line.find("Used ") != std::string_view::npos) {
      kernel->registers = number_before(line, " registers");
      kernel->barriers = number_before(line, " barriers");
      kernel->shared_bytes = number_before(line, " bytes smem");
    } else if (kernel != nullptr) {  // The functions that a kernel calls are listed after it.
      kernel->spill_bytes += number_before(line, " bytes spill stores");
    }
  }
  return kernels;
}

}  // namespace tuner
