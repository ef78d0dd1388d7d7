#include "tuner/backend/cuda/nvcc/nvcc_input.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/backend/cuda/nvrtc/toolkit.hpp"
#include "tuner/language/directives/nvcc_flags.hpp"
#include "tuner/language/directives/options.hpp"
#include "tuner/language/source/host_code.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// NVRTC expands macros in `#pragma unroll`, and nvcc does not, unless it comes from _Pragma.
constexpr std::string_view pragma_macros =
    "#define TUNER_PRAGMA_TEXT(...) _Pragma(#__VA_ARGS__)\n"
    "#define TUNER_PRAGMA(...) TUNER_PRAGMA_TEXT(__VA_ARGS__)\n";

std::string with_unrolls_expanded(std::string_view text) {
  std::string result;
  for (const std::string_view line : split_lines(text)) {
    const bool may_be = line.find("unroll") != std::string_view::npos && !line.ends_with('\\');
    const std::vector<Token> words = may_be ? tokenize(line) : std::vector<Token>();
    if (words.size() > 3 && canonical(Tokens(words).first(3)) == "#pragma unroll" &&
        words.back().kind != Token::Kind::unclosed) {
      result += "TUNER_PRAGMA(" + as_written(Tokens(words).subspan(2)) + ")";
    } else {
      result += line;
    }
    result += '\n';
  }
  return result;
}

// The user's macros are still defined here, so all names are keywords or our own.
std::string symbol_pointers(const Program& program) {
  std::vector<std::string> targets = program.kernels;
  for (const std::string& variable : program.variables) targets.push_back("&" + variable);
  for (const std::string& type : program.types) targets.push_back("&tuner_nvcc_type<" + type + ">");
  std::string text = "\ntemplate <class> __device__ char tuner_nvcc_type;\n";
  for (std::size_t index = 0; index < targets.size(); ++index) {
    text += fmt::format("__device__ const void* {}{} = (const void*)({});\n",
                        NvccInput::pointer_prefix, index, targets[index]);
  }
  return text;
}

bool is_only_for_nvrtc(std::string_view flag) {
  flag.remove_prefix(std::min(flag.find_first_not_of('-'), flag.size()));
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"default-device", "device-as-default",
                                              "device-int128", "device-float128", "minimal",
                                              "builtin-", "no-cache"},
      [&](std::string_view name) { return flag.starts_with(name); });
}

bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char character) {
    return (is_word_character(character) && character != '$') ||
           std::string_view("-=,.+/").find(character) != std::string_view::npos;
  });
}

// Build tools quote such flags once more, for the shell that nvcc starts.
std::string as_plain_list(std::string flag) {
  std::erase_if(flag, [](char character) { return character == '\'' || character == '"'; });
  return replace_all(std::move(flag), " ", ",");
}

void require_plain(const std::string& flag) {
  if (is_plain(flag)) return;
  throw NvccRefusal(fmt::format(
      "error: the option '{}' cannot go to nvcc, which would hand it to a shell; only -D may hold "
      "other characters than letters, digits and _-=,.+/",
      flag));
}

// Folders may have any name, so they reach g++ in a file, which no shell reads.
void adapt_for_library(NvccInput& input, std::vector<std::string> folders) {
  constexpr std::string_view arch_flag = "--gpu-architecture=sm_";
  for (std::string& flag : input.flags) {
    // The short form would also compile for the target without its suffix.
    if (flag.starts_with(arch_flag))
      flag = fmt::format("-gencode=arch=compute_{0},code=sm_{0}", flag.substr(arch_flag.size()));
  }
  folders.push_back(find_toolkit().library.parent_path());
  std::string lines;
  for (const std::string& folder : folders) {
    lines += fmt::format("\"-L{0}\" -Xlinker \"-rpath={0}\"\n",
                         replace_all(replace_all(folder, "\\", "\\\\"), "\"", "\\\""));
  }
  input.files.push_back({"folders.txt", std::move(lines)});
  input.flags.emplace_back("-Xcompiler=@folders.txt");
}

}  // namespace

NvccInput nvcc_input(const Program& program) {
  NvccInput input{.flags = {"-w", "--expt-relaxed-constexpr", "--extended-lambda"}};
  std::string source(pragma_macros);
  std::vector<std::string> library_folders;
  for (const std::string& flag : program.options) {
    if (flag.starts_with("-D") || flag.starts_with("-U")) {
      source += directive_for_flag(flag);
    } else if (flag.starts_with("-L")) {
      library_folders.push_back(flag.substr(2));
    } else if (flag != nvcc_flag && !is_only_for_nvrtc(flag)) {
      input.flags.push_back(passes_flags_on(flag) ? as_plain_list(flag) : flag);
      require_plain(input.flags.back());
    }
  }
  if (program.is_host_library) adapt_for_library(input, std::move(library_folders));
  source += with_unrolls_expanded(program.source) + symbol_pointers(program);
  input.files.push_back({NvccInput::main_file, std::move(source)});
  for (const SourceFile& header : program.headers) {
    input.files.push_back({header.name, with_unrolls_expanded(header.text)});
  }
  return input;
}

}  // namespace tuner
