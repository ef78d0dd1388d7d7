#include "tuner/language/template.hpp"

#include <algorithm>

#include "tuner/language/directives/parts.hpp"
#include "tuner/support/decode.hpp"
#include "tuner/support/text.hpp"

namespace tuner {

std::string_view Launch::base_name() const {
  const std::string_view name = std::string_view(kernel.text).substr(0, kernel.text.find('<'));
  return trim(name.substr(name.rfind(':') + 1));
}

const SourceFile* Template::file_named(std::string_view file) const {
  const auto found = std::ranges::find(files, file, &SourceFile::name);
  return found == files.end() ? nullptr : &*found;
}

std::string Template::line_at(const Position& place) const {
  const SourceFile* file = file_named(place.file);
  const std::string text = file != nullptr ? decode_text(file->text) : "";
  const std::vector<std::string_view> lines = split_lines(text);
  const bool is_there = place.line >= 1 && place.line <= std::ssize(lines);
  return is_there ? std::string(lines[place.line - 1]) : "";
}

bool Template::lacks_right_values() const {
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    const Buffer& buffer = buffers[index];
    const auto computes_it = [&](const Launch& line) { return takes_buffer(line, index); };
    const bool lacks_expect = std::holds_alternative<std::monostate>(buffer.expected) ||
                              (recorded && std::holds_alternative<FileData>(buffer.expected));
    if (buffer.is_compared() && lacks_expect && std::ranges::none_of(references, computes_it))
      return true;
  }
  return false;
}

std::vector<const Expression*> expressions_of(const Launch& launch) {
  std::vector<const Expression*> expressions = {&launch.shared_bytes, &launch.stream};
  for (const Expression& extent : launch.grid) expressions.push_back(&extent);
  for (const Expression& extent : launch.block) expressions.push_back(&extent);
  for (const Argument& argument : launch.arguments) {
    if (const auto* value = std::get_if<Expression>(&argument.source)) expressions.push_back(value);
  }
  for (const Expression& each : launch.indirect_expressions) expressions.push_back(&each);
  for (const std::optional<Expression>& each : launch.attributes) {
    if (each) expressions.push_back(&*each);
  }
  if (launch.count) expressions.push_back(&*launch.count);
  if (launch.condition) expressions.push_back(&*launch.condition);
  return expressions;
}

std::vector<const Snippet*> oracle_snippets(const Template& kt) {
  std::vector<const Snippet*> snippets;
  for (const Buffer& buffer : kt.buffers) {
    snippets.push_back(&buffer.type);
    if (const auto* random = std::get_if<RandomInit>(&buffer.init)) {
      snippets.insert(snippets.end(), {&random->low, &random->high});
    }
    if (const auto* init = std::get_if<Formula>(&buffer.init)) snippets.push_back(&init->code);
    if (const auto* want = std::get_if<Formula>(&buffer.expected)) snippets.push_back(&want->code);
    if (buffer.predicate) snippets.push_back(&buffer.predicate->code);
  }
  for (const Value& value : kt.values) snippets.insert(snippets.end(), {&value.type, &value.code});
  for (const Launch& reference : kt.references) snippets.push_back(&reference.kernel);
  return snippets;
}

bool takes_buffer(const Launch& launch, std::size_t buffer) {
  return std::ranges::count(launch.buffers, buffer) != 0;
}

}  // namespace tuner
