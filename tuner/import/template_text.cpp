#include "tuner/import/template_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tuner/language/syntax/wording.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace fs = std::filesystem;

void TemplateText::add(const Line& line) {
  const std::size_t space = line.text.find(' ');
  text += fmt::format("{}#pragma tuner {:<6}{}", line.is_disabled ? "// " : "",
                      line.text.substr(0, space), line.text.substr(space));
  if (!line.remark.empty()) {
    const int number = std::ranges::count(text, '\n') + 1;
    remarks.push_back({number, line.text, line.remark});
    text += fmt::format("  // {}: {}", label, line.remark);
  }
  text += '\n';
}

void TemplateText::add_all(std::span<const Line> lines) {
  for (const Line& line : lines) add(line);
}

std::string LaunchText::directive() const {
  const auto extents = [](std::vector<std::string> texts) {
    while (texts.size() > 1 && texts.back() == "1") texts.pop_back();
    return texts.size() == 1 ? texts[0] : "dim3(" + join(texts, ", ") + ")";
  };
  return fmt::format("launch {}{}<<<{}, {}{}>>>({}){}", kernel,
                     template_arguments.empty() ? "" : "<" + join(template_arguments, ", ") + ">",
                     extents(grid), extents(block), shared_bytes.empty() ? "" : ", " + shared_bytes,
                     join(arguments, ", "),
                     attributes.empty() ? "" : " with " + join(attributes, ", "));
}

std::string include_path(const fs::path& file, const fs::path& folder) {
  // The last part may be a link, beside which the file's own headers are looked for.
  const fs::path home = fs::absolute(file).parent_path();
  std::string path =
      (fs::proximate(home, fs::absolute(folder / ".")) / file.filename()).lexically_normal();
  if (path.find_first_of("\"\\\n\r") != std::string::npos) {
    throw InputError(fmt::format("an #include cannot name the file {}", quote(path)), "rename it");
  }
  return path;
}

bool is_template_word(std::string_view word) {
  static const std::set<std::string_view> words = {
      "i", "min", "max", "device", "ceil_div", "round_up", "random", "file", "dim3", "with"};
  return words.contains(word);
}

}  // namespace tuner
