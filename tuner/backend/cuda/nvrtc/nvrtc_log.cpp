#include "tuner/backend/cuda/nvrtc/nvrtc_log.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>
#include <optional>
#include <span>
#include <vector>

#include "tuner/backend/cuda/ptx_lines.hpp"
#include "tuner/backend/elf_file.hpp"
#include "tuner/backend/shared_memory_error.hpp"
#include "tuner/language/compile_log.hpp"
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
  for (const std::string_view marker :
       {"): error", "): Error", "): catastrophic error", "): internal error"}) {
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

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

// What follows `ptxas error   : ` and its like.
std::optional<std::string_view> error_without_place(std::string_view line) {
  for (const std::string_view label :
       {"ptxas error", "ptxas fatal", "nvlink error", "nvlink fatal", "nvcc fatal", "nvrtc: error",
        "error", "Error", "Command-line error"}) {
    const std::size_t colon = line.find(": ", label.size());
    if (line.starts_with(label))
      return colon == std::string_view::npos ? line : line.substr(colon + 2);
  }
  return std::nullopt;
}

std::string with_symbols_demangled(std::string line) {
  for (std::size_t at = 1; (at = line.find("_Z", at)) != std::string::npos; ++at) {
    if (line[at - 1] != '\'' && line[at - 1] != ' ') continue;
    const std::string symbol = line.substr(at, line.find_first_of("' ", at) - at);
    line.replace(at, symbol.size(), demangle(symbol));
  }
  return line;
}

// ptxas says "Entry function 'k' uses too much shared data (0x10000 bytes, 0xc000 max)".
std::string readable_tool_error(std::string_view original) {
  std::string text = with_symbols_demangled(std::string(original));
  const std::string name = text.substr(text.find('\'') + 1, text.rfind('\'') - text.find('\'') - 1);
  if (text.starts_with("Unresolved extern function"))
    return fmt::format("'{}' is used but never defined", name);
  const std::size_t amount = text.rfind("(0x");
  const std::size_t limit = text.rfind(", 0x");
  if (!contains(text, " too much ") || amount == std::string::npos || limit == std::string::npos)
    return text;
  const std::int64_t bytes = std::strtoll(&text[amount + 1], nullptr, 16);
  const std::int64_t most = std::strtoll(&text[limit + 2], nullptr, 16);
  if (contains(text, " shared data")) return too_much_shared_memory(name, bytes, most);
  const std::string subject = contains(text, " global constant data")
                                  ? "the source uses too much constant memory"
                                  : std::string(trim(text.substr(0, amount)));
  return fmt::format("{}: {} bytes, where the most is {}", subject, with_commas(bytes),
                     with_commas(most));
}

constexpr std::string_view unplaced_in_ptx = "error: in the PTX: ";

// From `ptxas application ptx input, line 45; error   : text`. Callers are listed as the compiler
// lists instantiations.
std::string assembler_error(std::string_view line, std::string_view ptx,
                            const std::filesystem::path& folder) {
  const std::size_t label = line.find("; ");
  std::string_view text = line.substr(line.find(": ", label) + 2);
  if (contains(text, "near '.loc'")) text = "syntax error in the PTX; is a ';' missing?";
  const std::vector<Position> places = source_of_ptx_line(ptx, number_before(line, "; "), folder);
  if (places.empty()) return fmt::format("{}{}\n", unplaced_in_ptx, text);
  std::string error =
      fmt::format("{}:{}:{}: error: {}\n", places[0].file, places[0].line, places[0].column, text);
  for (const Position& caller : std::span(places).subspan(1))
    error += fmt::format("  called at line {} of {}\n", caller.line, caller.file);
  return error;
}

// The lines below a heading. Its notes are left out, but not the instantiations that follow them.
std::vector<std::string_view> take_details(const std::vector<std::string_view>& lines,
                                           std::size_t& at) {
  std::vector<std::string_view> details;
  for (bool in_note = false; at + 1 < lines.size(); ++at) {
    const std::string_view line = lines[at + 1];
    const bool is_note = contains(line, "): note") || line.starts_with("note");
    if (!is_note && !line.starts_with(' ')) break;
    in_note = is_note || (in_note && !contains(line, "detected during"));
    if (!in_note) details.push_back(line);
  }
  return details;
}

}  // namespace

std::string errors_in(std::string_view log, std::string_view ptx,
                      const std::filesystem::path& folder) {
  // NVRTC joins ptxas's report and its errors with the NUL that ends the first.
  std::string text(log);
  std::erase(text, '\0');
  const std::vector<std::string_view> lines = split_lines(text);
  std::string errors;
  std::string lookup_errors;  // Of names that we asked for. Any other error is their cause.
  std::string other_lines;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const std::string_view line = lines[at];
    if (const auto heading = error_heading(line)) {
      const std::vector<std::string_view> details = take_details(lines, at);
      if (heading->file == "__nv_name_map") {
        lookup_errors += fmt::format("error: {}\n", heading->text);
        continue;
      }
      errors += fmt::format("{}:{}:{}: error: {}\n", heading->file, heading->line,
                            column_in(details), with_symbols_demangled(std::string(heading->text)));
      for (const std::string_view detail : details) errors.append(detail).append("\n");
    } else if (line.starts_with("At end of source: error")) {
      errors += fmt::format("{}:1:1: error: unfinished\n", end_of_source);
    } else if (line.starts_with("ptxas ") &&
               (contains(line, "; error") || contains(line, "; fatal"))) {
      errors += assembler_error(line, ptx, folder);
    } else if (const auto error = error_without_place(line)) {
      const bool is_of_option = line.starts_with("nvrtc:") && contains(*error, "-");
      if (errors.empty() || !contains(*error, "aborted due to errors"))
        errors += fmt::format("error: {}{}\n", is_of_option ? "NVRTC refuses this option: " : "",
                              readable_tool_error(*error));
    } else if (contains(line, ": error: ") && !line.starts_with(' ')) {  // The host's preprocessor.
      errors.append(line).append("\n");
    } else if (!line.starts_with("ptxas info") && !line.ends_with(" spill loads")) {
      other_lines.append(line).append("\n");
    }
  }
  if (errors.empty()) errors = lookup_errors.empty() ? other_lines : lookup_errors;
  return std::string(trim(errors));
}

bool lacks_line_info(std::string_view errors) { return errors.starts_with(unplaced_in_ptx); }

bool is_assertion(std::string_view errors) {
  return contains(first_line(errors), "static assertion failed");
}

bool asks_too_much_of_nvrtc(std::string_view errors) {
  return contains(first_line(errors), "JIT mode");
}

std::string truer_log(const std::string& of_nvrtc, const std::string& of_nvcc) {
  // NVRTC was not shown the host's functions.
  if (asks_too_much_of_nvrtc(of_nvrtc) || contains(first_line(of_nvcc), "__host__ function"))
    return of_nvcc;
  const std::string_view error = first_line(of_nvrtc);
  const std::size_t end = error.find(": error: ");
  if (end == std::string_view::npos)
    return contains(error, "option") && contains(of_nvcc, ": error: ") ? of_nvcc : of_nvrtc;
  const std::string_view file_and_line = error.substr(0, error.rfind(':', end - 1) + 1);
  const std::string_view other = first_line(of_nvcc);
  const bool lacks_header = contains(other, "No such file or directory");
  if (contains(of_nvcc, file_and_line) && (lacks_header || !contains(error, "cannot open")))
    return of_nvrtc;
  if (contains(error, "cannot open") || (!lacks_header && contains(other, ": error: ")))
    return of_nvcc;
  // nvcc did not get as far as the code.
  return fmt::format("{}\n  note: nvcc cannot compile it either: {}", of_nvrtc, other);
}

std::string no_body_error(const std::string& symbol) {
  return fmt::format("error: the kernel '{}' has no body", demangle(symbol));
}

std::string local_memory_error(std::string_view log) {
  constexpr std::int64_t most = 512 << 10;  // For a thread, on every GPU.
  std::string symbol;
  for (const std::string_view line : split_lines(log)) {
    if (contains(line, "Function properties for ")) symbol = line.substr(line.rfind(' ') + 1);
    if (const std::int64_t bytes = number_before(line, " bytes stack frame"); bytes > most) {
      return fmt::format(
          "error: '{}' uses too much local memory: {} bytes for each thread, where the most is {}",
          demangle(symbol), with_commas(bytes), with_commas(most));
    }
  }
  return {};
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
      kernel->shared_bytes = number_before(line, " bytes smem");
    } else if (kernel != nullptr) {  // The functions that a kernel calls are listed after it.
      kernel->spill_bytes += number_before(line, " bytes spill stores");
    }
  }
  return kernels;
}

}  // namespace tuner
