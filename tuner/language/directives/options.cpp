#include "tuner/language/directives/options.hpp"

#include <algorithm>

#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

// Splits at spaces, minding quotes and backslashes as a shell would. Nothing is expanded.
class WordSplitter {
 public:
  std::vector<Snippet> split(const Cursor& cursor) {
    for (const Token& token : cursor.rest()) {
      const Position position = cursor.file().position(token);
      if (token.spaced) add(' ', position);
      for (std::string_view rest = token.text; !rest.empty(); rest.remove_prefix(1)) {
        // After a \" the lexer pairs quotes otherwise, and may take a comment into a token.
        if (!in_word_ && rest.starts_with("//")) return std::move(words_);
        add(rest.front(), position);
      }
    }
    if (quote_ != 0) {
      throw InputError(words_.back().position, "a quote in this option is never closed",
                       "close it on the same line");
    }
    return std::move(words_);
  }

 private:
  void add(char character, const Position& position) {
    if ((character == ' ' || character == '\t') && quote_ == 0 && !escaped_) {
      in_word_ = false;
      return;
    }
    if (!in_word_) words_.push_back({"", position});
    in_word_ = true;
    std::string& word = words_.back().text;
    if (escaped_) {
      if (quote_ == '"' && character != '"' && character != '\\') word += '\\';
      word += character;
      escaped_ = false;
    } else if (character == '\\' && quote_ != '\'') {
      escaped_ = true;
    } else if (character == quote_) {
      quote_ = 0;
    } else if (quote_ == 0 && (character == '"' || character == '\'')) {
      quote_ = character;
    } else {
      word += character;
    }
  }

  std::vector<Snippet> words_;
  char quote_ = 0;
  bool escaped_ = false;
  bool in_word_ = false;
};

struct Flag {
  std::string name;
  std::optional<std::string> value;
  Position position;

  [[nodiscard]] bool is_any(std::initializer_list<std::string_view> names) const {
    return std::ranges::find(names, name) != names.end();
  }
};

// Gives a flag's synonyms one name, and parts it from a value in the same word.
Flag read_flag(const Snippet& word) {
  const std::string& text = word.text;
  if (text.size() < 2 || text.front() != '-') {
    throw InputError(word.position, quote(text) + " is not a compiler flag",
                     "flags start with '-', as in --use_fast_math");
  }
  const bool is_joined = text.size() > 2 && text[2] != '=' &&
                         std::string_view("DUILl").find(text[1]) != std::string_view::npos &&
                         !text.starts_with("-lineinfo") && text != "-lto";
  if (is_joined) return {text.substr(0, 2), text.substr(2), word.position};
  const std::size_t equals = text.find('=');
  Flag flag{text.substr(0, equals), std::nullopt, word.position};
  if (equals != std::string_view::npos) flag.value = text.substr(equals + 1);
  if (flag.is_any({"--define-macro"})) flag.name = "-D";
  if (flag.is_any({"--undefine-macro"})) flag.name = "-U";
  if (flag.is_any({"--include-path", "-isystem", "--system-include"})) flag.name = "-I";
  if (flag.is_any({"--library"})) flag.name = "-l";
  if (flag.is_any({"--library-path"})) flag.name = "-L";
  if (flag.is_any({"-Xptxas"})) flag.name = "--ptxas-options";
  return flag;
}

void refuse_what_directives_do(const Flag& flag) {
  if (flag.is_any(
          {"-arch", "--gpu-architecture", "-code", "--gpu-code", "-gencode", "--generate-code"})) {
    throw InputError(
        flag.position, "the target may not be set with " + quote(flag.name),
        "it follows the device; to allow only some, write `#pragma tuner arch sm_90a`");
  }
  if (flag.is_any({"-include", "--pre-include"})) {
    throw InputError(flag.position, quote(flag.name) + " is not supported in options",
                     "put an #include at the top of the template");
  }
}

Definition definition_of(const Flag& flag) {
  std::string text = fill_placeholders(
      *flag.value, [](std::string_view name) { return std::string(" ").append(name).append(" "); });
  const std::size_t equals = flag.value->find('=');
  if (equals == std::string_view::npos) {
    text += " 1";
  } else {
    text[text.find('=')] = ' ';
  }
  Definition definition = read_definition(tokenize(text), flag.position);
  // `-DOP=op_{P}` builds a name, as pasting does.
  for (std::size_t index = 1; index < flag.value->size(); ++index) {
    const char left = (*flag.value)[index - 1];
    const char right = (*flag.value)[index];
    if ((right == '{' && is_word_character(left)) || (left == '}' && is_word_character(right))) {
      definition.uses.emplace_back("##");
    }
  }
  return definition;
}

void add_flag(const Flag& flag, CompilerOptions& options) {
  refuse_what_directives_do(flag);
  // These are for nvcc's host code. Device code is always optimised, and NVRTC refuses them.
  if (flag.is_any({"-O1", "-O2", "-O3"})) return;
  if (!flag.is_any({"-D", "-U", "-I", "-l", "-L"})) {
    options.flags.push_back(
        {flag.value ? flag.name + "=" + *flag.value : flag.name, flag.position});
    return;
  }
  if (flag.value.value_or("").empty()) {
    throw InputError(flag.position, quote(flag.name) + " needs a value",
                     "as in -DNAME=1 or -Iinclude");
  }
  if (flag.is_any({"-l", "-L"})) {
    options.link_flags.push_back(flag.name + *flag.value);
    return;
  }
  if (flag.name == "-I") {
    if (!placeholders(*flag.value).empty()) {
      throw InputError(flag.position, "an include path may not depend on a param",
                       "choose between #include lines with #if");
    }
    options.include_folders.push_back(*flag.value);
    return;
  }
  options.flags.push_back({flag.name + *flag.value, flag.position});
  if (flag.name == "-D") options.definitions.push_back(definition_of(flag));
}

}  // namespace

void parse_options(const Cursor& cursor, CompilerOptions& options) {
  if (cursor.at_end()) cursor.fail_expected("compiler flags", "as in `options --use_fast_math`");
  const std::vector<Snippet> words = WordSplitter().split(cursor);
  for (std::size_t index = 0; index < words.size(); ++index) {
    Flag flag = read_flag(words[index]);
    if (!flag.value && index + 1 < words.size() &&
        (!words[index + 1].text.starts_with('-') ||
         flag.is_any({"--ptxas-options", "-Xcompiler"}))) {
      flag.value = words[++index].text;
    }
    add_flag(flag, options);
  }
}

std::string fill_placeholders(std::string_view flag,
                              const std::function<std::string(std::string_view)>& value_of) {
  std::string filled;
  for (std::size_t open = flag.find('{'); open != std::string_view::npos; open = flag.find('{')) {
    filled += flag.substr(0, open);
    flag.remove_prefix(open + 1);
    const std::size_t length = std::ranges::find_if_not(flag, is_word_character) - flag.begin();
    if (length > 0 && flag.front() > '9' && flag.substr(length).starts_with('}')) {
      filled += value_of(flag.substr(0, length));
      flag.remove_prefix(length + 1);
    } else {
      filled += '{';
    }
  }
  return filled.append(flag);
}

std::vector<std::string> placeholders(std::string_view flag) {
  std::vector<std::string> names;
  fill_placeholders(flag, [&](std::string_view name) { return names.emplace_back(name); });
  return names;
}

}  // namespace tuner
