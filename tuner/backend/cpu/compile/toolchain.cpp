#include "tuner/backend/cpu/compile/toolchain.hpp"

#include <fmt/core.h>

#include "tuner/backend/cpu/text.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cpu {
namespace {

constexpr std::string_view install_hint =
    "the cpu device needs g++ or clang++: install one, or name it in CXX";

Arguments find_compiler() {
  const std::string named = environment("CXX");
  const auto words = split(named, ' ');
  if (words.empty()) {
    for (const char* name : {"c++", "g++", "clang++"}) {
      if (const auto path = find_program(name)) return {*path};
    }
    throw Unavailable("no C++ compiler was found on the PATH", install_hint);
  }
  const auto path = find_program(words[0]);
  if (!path) {
    throw Unavailable(fmt::format("the compiler '{}', named in CXX, was not found", words[0]),
                      install_hint);
  }
  Arguments command(words.begin(), words.end());
  command[0] = *path;
  return command;
}

// The first number such as 12.2.0 outside brackets, which hold the distribution's own version.
std::string_view version_number(std::string_view banner) {
  bool bracketed = false;
  for (const std::string_view word : split(banner.substr(0, banner.find('\n')), ' ')) {
    bracketed = bracketed || word.starts_with('(');
    if (!bracketed && is_digit(word[0]) && contains(word, ".")) {
      return word.substr(0, word.find_first_not_of("0123456789."));
    }
    bracketed = bracketed && !word.ends_with(')');
  }
  return "(unknown version)";
}

}  // namespace

Toolchain::Toolchain() : command_(find_compiler()) {
  const ProgramOutcome banner = run({"--version"}, "/");
  if (!banner.ok) {
    throw Unavailable(fmt::format("'{} --version' failed", command_[0]), install_hint);
  }
  is_clang_ = contains(banner.output, "clang version");
  version_ = fmt::format("{} {}", is_clang_ ? "clang++" : "g++", version_number(banner.output));
}

ProgramOutcome Toolchain::run(const Arguments& arguments,
                              const std::filesystem::path& folder) const {
  Arguments command = command_;
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_program(std::move(command), folder);
}

}  // namespace tuner::cpu
