#include "tuner/language/compile_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>

#include "tuner/language/syntax/lexed_file.hpp"
#include "tuner/language/varied_params.hpp"
#include "tuner/support/decode.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

constexpr std::size_t most_errors = 10;

struct LoggedError {
  std::optional<Position> place;
  std::string text;
  std::vector<std::string> details;  // The lines below it.

  [[nodiscard]] bool says(std::string_view words) const {
    return text.find(words) != std::string::npos;
  }
};

// Takes ":12" off the end of `text`.
std::optional<int> take_last_number(std::string_view& text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  text = text.substr(0, colon);
  return number;
}

std::optional<LoggedError> read_heading(std::string_view line) {
  constexpr std::string_view label = ": error: ";
  if (line.starts_with(label.substr(2)))
    return LoggedError{.text = std::string(line.substr(label.size() - 2))};
  const std::size_t at = line.find(label);
  if (at == std::string_view::npos || line.starts_with(' ')) return std::nullopt;
  LoggedError error{.text = std::string(line.substr(at + label.size()))};
  std::string_view file = line.substr(0, at);
  if (const auto last = take_last_number(file)) {
    const auto before = take_last_number(file);
    error.place = Position{std::string(file), before.value_or(*last), before ? *last : 1};
  }
  return error;
}

std::vector<LoggedError> read_log(std::string_view log) {
  std::vector<LoggedError> errors;
  for (const std::string_view line : split_lines(log)) {
    if (auto error = read_heading(line)) {
      errors.push_back(std::move(*error));
    } else if (errors.empty()) {
      errors.push_back({.text = std::string(line)});
    } else if (!line.empty()) {
      errors.back().details.emplace_back(line);
    }
  }
  return errors;
}

// "scale" of "it is 'void ops::scale<float>(float*)' that".
std::string quoted_name(const std::string& message) {
  const std::size_t open = message.find('\'');
  if (open == std::string::npos) return {};
  std::string name = replace_all(message.substr(open + 1), "(anonymous namespace)", "");
  name = name.substr(0, name.find_first_of("<('"));
  return name.substr(name.find_last_of(": ") + 1);
}

class LogEditor {
 public:
  explicit LogEditor(const Template& kt) : kt_(kt) {}

  std::string edit(std::string_view log) {
    std::string edited;
    std::set<std::string> headings;
    for (LoggedError& error : read_log(log)) {
      const bool is_in_our_code = is_ours(error) || error.says("tuner_");
      // What goes wrong in our code, or in a directive's, only follows from an earlier error.
      if (!edited.empty() && (is_in_our_code || is_in_directive(error))) continue;
      const bool is_in_library = error.place && kt_.file_named(error.place->file) == nullptr;
      locate(error);
      reword(error);
      const std::string heading = heading_of(error);
      if (!headings.insert(heading).second) continue;
      edited += heading + details_of(error);
      if (is_in_directive(error) || is_in_library || headings.size() == most_errors) break;
    }
    return std::string(trim(edited));
  }

 private:
  [[nodiscard]] bool is_in_directive(const LoggedError& error) const {
    if (!error.place || error.place->file != kt_.path) return false;
    const std::string line = kt_.line_at(*error.place);
    return canonical(tokenize(line)).starts_with("#pragma tuner");
  }

  [[nodiscard]] bool is_ours(const LoggedError& error) const {
    if (!error.place || kt_.file_named(error.place->file) != nullptr) return false;
    const std::string& file = error.place->file;
    return file.starts_with('<') || file.starts_with("tuner") || file == "program.cu";
  }

  [[nodiscard]] Position end_of_template() const {
    const std::string text = decode_text(kt_.files.front().text);
    return {kt_.path, std::max<int>(std::ssize(split_lines(text)), 1)};
  }

  [[nodiscard]] std::optional<Position> first_mention(std::string_view name) const {
    for (const SourceFile& each : kt_.files) {
      if (name.empty() || each.text.find(name) == std::string::npos) continue;
      const LexedFile file(each.name, each.text);
      const auto found = std::ranges::find(file.tokens(), name, &Token::text);
      if (found != file.tokens().end()) return file.position(*found);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Position> place_of_option(const LoggedError& error) const {
    if (!error.says("option") && !error.text.starts_with('-')) return std::nullopt;
    for (const Snippet& flag : kt_.options) {
      // A tool may name the flag that it was handed, and with other dashes.
      std::string words = replace_all(flag.text.substr(0, flag.text.find('{')), ",", "=");
      for (std::string_view word : split(words, '=')) {
        if (!word.starts_with('-')) continue;
        if (word.starts_with("--")) word.remove_prefix(1);
        if (error.says(word)) return flag.position;
      }
    }
    return std::nullopt;
  }

  // For what the assembler, the linker or the compiler's driver says.
  [[nodiscard]] std::optional<Position> place_by_words(const LoggedError& error) const {
    if (const auto place = place_of_option(error)) return place;
    if (error.says("constant memory")) return first_mention("__constant__");
    if (const Launch* launch = launch_named_in(error)) return launch->kernel.position;
    const std::string name = quoted_name(error.text);
    const auto kernel = std::ranges::find(kt_.code.kernels, name, &Code::Kernel::name);
    if (kernel != kt_.code.kernels.end()) return kernel->declaration.position;
    return first_mention(name);
  }

  // The innermost line of the user's among those like `instantiation of "f" at line 3 of t.kt`.
  [[nodiscard]] std::optional<Position> users_call(const LoggedError& error) const {
    constexpr std::string_view at_line = "at line ";
    constexpr std::string_view of_file = " of ";
    for (const std::string_view detail : error.details) {
      const std::size_t at = detail.rfind(at_line);
      const std::size_t end = at == std::string_view::npos ? at : detail.find(of_file, at);
      if (end == std::string_view::npos) continue;
      Position place{std::string(trim(detail.substr(end + of_file.size())))};
      std::from_chars(detail.data() + at + at_line.size(), detail.data() + end, place.line);
      if (kt_.file_named(place.file) != nullptr) return place;
    }
    return std::nullopt;
  }

  // The #include that most likely led to an error in one of the compiler's headers.
  [[nodiscard]] std::optional<Position> include_behind(const std::string& path) const {
    const std::size_t folder = path.rfind("/include/");  // What is above may be named cuda too.
    const std::string header = path.substr(folder == std::string::npos ? 0 : folder);
    const std::optional<Position>& below_macro = kt_.code.system_include_below_macro;
    std::optional<Position> best = below_macro;
    int best_rank = 0;
    for (const std::string& include : kt_.code.system_includes) {
      const std::string library = include.substr(1, include.find_first_of("/.>\"", 1) - 1);
      // The larger libraries are built on libcu++.
      const bool builds_on_it =
          contains(header, "/cuda/") && (contains(include, "/") || library == "cooperative_groups");
      const int likeness = contains(header, "/" + library) ? 2 : builds_on_it ? 1 : 0;
      const std::optional<Position> place = likeness == 0 ? std::nullopt : place_of_text(include);
      if (!place) continue;
      const bool is_below =
          below_macro && place->file == below_macro->file && place->line >= below_macro->line;
      const int rank = likeness + (is_below ? 2 : 0);
      if (rank > best_rank) std::tie(best, best_rank) = std::pair(place, rank);
    }
    return best;
  }

  [[nodiscard]] std::optional<Position> place_of_text(std::string_view words) const {
    for (const SourceFile& file : kt_.files) {
      const std::string text = decode_text(file.text);
      const std::size_t at = text.find(words);
      if (at == std::string::npos) continue;
      return Position{file.name,
                      static_cast<int>(std::count(text.begin(), text.begin() + at, '\n')) + 1};
    }
    return std::nullopt;
  }

  void locate(LoggedError& error) const {
    if (!error.place) {
      error.place = place_by_words(error);
    } else if (error.place->file == end_of_source) {
      error = {end_of_template(),
               "the source ends inside a declaration; is a '}' or a ';' missing?"};
    } else if (kt_.file_named(error.place->file) == nullptr) {
      const bool was_ours = is_ours(error);
      auto call = users_call(error);
      if (!call && !was_ours) call = include_behind(error.place->file);
      if (!call && !was_ours) return;
      if (!was_ours) error.text += fmt::format(" (in {}:{})", error.place->file, error.place->line);
      error.place = call.value_or(end_of_template());
      std::erase_if(error.details, [](const auto& line) { return !line.starts_with("  note: "); });
    }
  }

  // Our getter of a launch's kernel has a number, which is not the same in all programs.
  [[nodiscard]] const Launch* launch_named_in(const LoggedError& error) const {
    if (!error.says("tuner_kernel_")) return nullptr;
    const Launch* undeclared = nullptr;
    for (const auto* launches : {&kt_.launches, &kt_.references}) {
      for (const Launch& launch : *launches) {
        if (error.place && error.place->line == launch.kernel.position.line) return &launch;
        const auto is_launched = [&](const Code::Kernel& kernel) {
          return mentions(launch.kernel.text, kernel.name);
        };
        if (undeclared == nullptr && std::ranges::none_of(kt_.code.kernels, is_launched))
          undeclared = &launch;
      }
    }
    return undeclared != nullptr ? undeclared : &kt_.launches.front();
  }

  void reword(LoggedError& error) const {
    if (const Launch* launch = launch_named_in(error)) {
      const char* fault = error.says("__global__")
                              ? "is not a __global__ function"
                              : "matches no kernel: its arguments or template arguments do not fit";
      error = {launch->kernel.position, fmt::format("'{}' {}", launch->kernel.text, fault)};
    }
    for (const Buffer& buffer : kt_.buffers) {
      const bool is_missing = buffer.role == Buffer::Role::constant && is_in_directive(error) &&
                              error.place->line == buffer.position.line &&
                              (error.says('"' + buffer.name + "\" is undefined") ||
                               error.says(buffer.name + "' was not declared") ||
                               error.says("undeclared identifier '" + buffer.name + "'"));
      if (!is_missing) continue;
      error = {buffer.position,
               fmt::format("the source has no __constant__ or __device__ variable named '{}'",
                           buffer.name)};
    }
    error.text = without_our_names(error.text);
  }

  [[nodiscard]] std::string without_our_names(const std::string& original) const {
    const std::string text = replace_all(original, "tuner_oracle::", "");
    std::string result;
    for (std::size_t at = 0; at < text.size();) {
      const std::size_t end =
          std::find_if_not(text.begin() + at, text.end(), is_word_character) - text.begin();
      const std::string word = text.substr(at, std::max<std::size_t>(end - at, 1));
      result += word.starts_with("tuner_") ? users_name_for(word) : word;
      at += word.size();
    }
    return result;
  }

  [[nodiscard]] std::string users_name_for(const std::string& word) const {
    for (std::size_t index = 0; index < kt_.buffers.size(); ++index) {
      if (word == fmt::format("tuner_buffer_{}", index)) return kt_.buffers[index].type.text;
    }
    for (const Value& value : kt_.values) {
      if (word == "tuner_type_of_" + value.name) return value.type.text;
    }
    return word;
  }

  static std::string heading_of(const LoggedError& error) {
    if (!error.place) return fmt::format("error: {}\n", error.text);
    const auto& [file, line, column] = *error.place;
    return fmt::format("{}:{}:{}: error: {}\n", file, line, column, error.text);
  }

  // The compiler shows the line that it read, which for a directive is one that we wrote.
  [[nodiscard]] std::string details_of(const LoggedError& error) const {
    std::vector<std::string> details = error.details;
    const auto caret = std::ranges::find(details, "^", trim);
    if (caret != details.end() && caret != details.begin() && is_in_directive(error))
      *(caret - 1) = "  " + kt_.line_at(*error.place);
    std::string text;
    for (const std::string& detail : details) {
      const std::string line = without_our_names(detail);
      if (line.find("tuner_") == std::string::npos) text += line + "\n";
    }
    return text;
  }

  const Template& kt_;
};

}  // namespace

std::string readable_log(const Template& kt, std::string_view log) {
  return LogEditor(kt).edit(log);
}

std::string configuration_note(const Instance& instance) {
  const Template& kt = instance.kt;
  std::string values = varied_params(kt, instance.configuration);
  for (std::size_t index = 0; index < kt.fixed.size(); ++index)
    values += fmt::format(" {}={}", kt.fixed[index].name, instance.problem.fixed.at(index).text);
  return values.empty() ? "" : fmt::format("\n  note: with {}", trim(values));
}

}  // namespace tuner
