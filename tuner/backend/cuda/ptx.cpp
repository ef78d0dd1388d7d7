#include "tuner/backend/cuda/ptx.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "tuner/support/text.hpp"

namespace tuner::ptx {
namespace {

using Kind = Statement::Kind;
constexpr auto nowhere = std::string_view::npos;

bool is_in_name(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
         std::string_view("_$%").find(character) != nowhere;
}

bool is_in_word(char character) {
  return is_in_name(character) || character == '.' || character == ':';
}

// The position just after `mark`, or the end.
std::size_t after(std::string_view text, std::string_view mark, std::size_t from = 0) {
  const std::size_t at = text.find(mark, from);
  return at == nowhere ? text.size() : at + mark.size();
}

std::string without_comments(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    std::size_t length = 1;
    if (text.starts_with("//") || text.starts_with("/*")) {
      length = after(text, text[1] == '/' ? "\n" : "*/", 2);
      kept += '\n';
    } else {
      if (text.front() == '"') length = std::min(after(text, "\"", 1), after(text, "\n"));
      kept += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return kept;
}

// The length of what `text` starts with if that is to be left out, else 0.
std::size_t unwanted_length(std::string_view text) {
  const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_in_word));
  if (word == ".section") return after(text, "}");
  for (const char* directive : {".version", ".target", ".address_size", ".loc", ".file"}) {
    if (word == directive) return after(text, "\n");
  }
  return 0;
}

// The one that `text` starts with. At the top level, a function's header counts as one.
Statement first_statement(std::string_view text, bool is_top_level) {
  if (text.front() == '{') return {Kind::open_scope, "{"};
  if (text.front() == '}') return {Kind::close_scope, "}"};
  const std::size_t name = std::ranges::find_if_not(text, is_in_name) - text.begin();
  const std::size_t next = text.find_first_not_of(" \t", name);
  if (name != 0 && next != nowhere && text[next] == ':')
    return {Kind::label, std::string(text.substr(0, next + 1))};
  const std::size_t brace = is_top_level ? text.find_first_of("{=;") : nowhere;
  const std::size_t length = brace != nowhere && text[brace] == '{' ? brace : after(text, ";");
  return {text.front() == '.' ? Kind::directive : Kind::instruction,
          std::string(text.substr(0, length))};
}

// Its name is the first word outside parentheses that is no directive.
Function function_with(Statement header) {
  Statement outline{Kind::directive};
  int depth = 0;
  for (const char character : header.text) {
    if (character == '(') ++depth;
    outline.text += depth == 0 ? character : ' ';
    if (character == ')') --depth;
  }
  Function function{.header = std::move(header.text)};
  for (const std::string_view word : outline.words()) {
    if (word == ".entry") function.is_kernel = true;
    if (function.name.empty() && !word.starts_with('.')) function.name = word;
  }
  return function;
}

}  // namespace

std::vector<std::string_view> Statement::words() const {
  std::vector<std::string_view> found;
  for (auto end = text.begin();;) {
    const auto begin = std::find_if(end, text.end(), is_in_word);
    if (begin == text.end()) return found;
    end = std::find_if_not(begin, text.end(), is_in_word);
    found.emplace_back(begin, end);
  }
}

std::string_view Statement::opcode() const {
  if (kind != Kind::instruction) return {};
  const std::vector<std::string_view> all = words();
  const std::size_t index = text.starts_with('@') ? 1 : 0;
  return index < all.size() ? all[index] : std::string_view();
}

std::vector<Item> parse(std::string_view text) {
  const std::string plain = without_comments(text);
  std::vector<Item> items;
  int depth = 0;
  for (std::string_view rest = trim(plain); !rest.empty(); rest = trim(rest)) {
    if (const std::size_t length = unwanted_length(rest); length != 0) {
      rest.remove_prefix(length);
      continue;
    }
    Statement statement = first_statement(rest, depth == 0);
    rest.remove_prefix(statement.text.size());
    if (depth > 0) {
      if (statement.kind == Kind::open_scope) ++depth;
      if (statement.kind == Kind::close_scope) --depth;
      if (depth > 0) items.back().function.body.push_back(std::move(statement));
    } else if (rest.starts_with('{')) {
      rest.remove_prefix(1);
      depth = 1;
      items.push_back({.function = function_with(std::move(statement))});
    } else {
      items.push_back({.declaration = std::move(statement)});
    }
  }
  return items;
}

// NVRTC takes no PTX, but it hands inline assembly to its assembler unread. So the module goes into
// a kernel, whose body it closes first, and it ends by opening another. The driver could assemble
// it too, but on one core, with the GPU idle, and only if it is no older than NVRTC.
std::string as_cuda_source(const std::string& module) {
  return "__global__ void tuner_before() { asm volatile(R\"tuner_ptx(ret; }\n" + module +
         "\n.entry tuner_after() {)tuner_ptx\"); }\n";
}

// Like `.shared .align 4 .b8 tile[1024];` or `.extern .shared .align 16 .b8 rest[];`.
std::optional<SharedVariable> shared_variable_in(const Statement& statement) {
  if (statement.kind != Kind::directive || statement.text.find('(') != nowhere) return std::nullopt;
  const std::vector<std::string_view> words = statement.words();
  const auto is_name = [](std::string_view word) {
    return !word.starts_with('.') && std::isdigit(static_cast<unsigned char>(word.front())) == 0;
  };
  const auto name = std::find_if(std::ranges::find(words, ".shared"), words.end(), is_name);
  if (name == words.end()) return std::nullopt;
  if (statement.text.find("[]") != nowhere) return SharedVariable{std::string(*name)};
  const auto number_in = [](std::string_view word) {
    const std::string digits(word.substr(std::min(word.find_first_of("0123456789"), word.size())));
    return std::strtoll(digits.c_str(), nullptr, 10);
  };
  std::int64_t bytes = number_in(*(name - 1)) / 8;
  for (auto extent = name + 1; extent != words.end(); ++extent) bytes *= number_in(*extent);
  return SharedVariable{std::string(*name), bytes};
}

}  // namespace tuner::ptx
