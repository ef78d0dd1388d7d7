#include "tuner/backend/cuda/nvrtc/nvrtc_log.hpp"

#include <fmt/core.h>

#include <charconv>
#include <optional>
#include <vector>

#include "tuner/backend/elf_file.hpp"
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

// ptxas names a kernel by its symbol, and says "(0x10000 bytes, 0xc000 max)".
std::string readable_ptxas_error(std::string line) {
  if (const std::size_t quote = line.find("'_Z"); quote != std::string::npos) {
    const std::string symbol = line.substr(quote + 1, line.find('\'', quote + 1) - quote - 1);
    line.replace(quote + 1, symbol.size(), demangle(symbol));
  }
  if (line.find(" too much ") == std::string::npos) return line;
  for (const std::string_view before : {"(0x", ", 0x"}) {
    const std::size_t at = line.rfind(before);
    if (at == std::string::npos) continue;
    const std::size_t digits = at + before.size();
    std::uint64_t bytes = 0;
    const auto read = std::from_chars(line.data() + digits, line.data() + line.size(), bytes, 16);
    if (read.ec != std::errc()) continue;
    line.replace(digits - 2, read.ptr - (line.data() + digits) + 2, std::to_string(bytes));
  }
  return line;
}

}  // namespace

std::string errors_in(std::string_view log) {
  // NVRTC joins ptxas's report and its errors with the NUL that ends the first.
  std::string text(log);
  std::erase(text, '\0');
  const std::vector<std::string_view> lines = split_lines(text);
  std::string errors;
  std::string lookup_errors;  // Of names that we asked for. Any other error is their cause.
  std::string other_lines;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (const auto heading = error_heading(lines[at])) {
      std::vector<std::string_view> details;
      while (at + 1 < lines.size() && lines[at + 1].starts_with(' '))
        details.push_back(lines[++at]);
      if (heading->file == "__nv_name_map") {
        lookup_errors += fmt::format("error: {}\n", heading->text);
        continue;
      }
      errors += fmt::format("{}:{}:{}: error: {}\n", heading->file, heading->line,
                            column_in(details), heading->text);
      for (const std::string_view detail : details) errors.append(detail).append("\n");
    } else if (is_error_without_place(lines[at])) {
      errors += readable_ptxas_error(std::string(lines[at])) + "\n";
    } else if (!lines[at].starts_with("ptxas info") && !lines[at].ends_with(" spill loads")) {
      other_lines.append(lines[at]).append("\n");
    }
  }
  if (errors.empty()) errors = lookup_errors.empty() ? other_lines : lookup_errors;
  return std::string(trim(errors));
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
