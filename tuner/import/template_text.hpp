#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tuner {

// A directive, from its keyword on.
struct Line {
  std::string text;
  std::string remark;  // What the user should know of it, if anything.
  bool is_disabled = false;
};

// A template as `init` and `capture` write it.
struct TemplateText {
  struct Remark {
    int line;
    std::string directive;
    std::string text;
  };

  void add(const Line& line);
  void add_all(std::span<const Line> lines);

  std::string label;  // What each remark starts with: "CONFIRM".
  std::string text;
  std::vector<Remark> remarks;
};

// The parts of a `launch` line. Extents are x, y and z.
struct LaunchText {
  std::string kernel;
  std::vector<std::string> template_arguments;
  std::vector<std::string> grid;
  std::vector<std::string> block;
  std::string shared_bytes;
  std::vector<std::string> arguments;
  std::vector<std::string> attributes;

  [[nodiscard]] std::string directive() const;
};

// What a template in `folder` writes to #include the file. Throws InputError.
std::string include_path(const std::filesystem::path& file, const std::filesystem::path& folder);

// Whether a template gives the word a meaning of its own.
bool is_template_word(std::string_view word);

}  // namespace tuner
