#include "tuner/language/directives/options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/language/directives/nvcc_flags.hpp"
#include "tuner/language/syntax/wording.hpp"
#include "tuner/support/text.hpp"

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
                         !text.starts_with("-lineinfo") && use_of_flag(text) != FlagUse::none;
  if (is_joined) return {text.substr(0, 2), text.substr(2), word.position};
  if (text.starts_with("-isystem/")) return {"-I", text.substr(text.find('/')), word.position};
  const std::size_t equals = text.find('=');
  Flag flag{text.substr(0, equals), std::nullopt, word.position};
  if (equals != std::string_view::npos) flag.value = text.substr(equals + 1);
  if (flag.is_any({"--define-macro"})) flag.name = "-D";
  if (flag.is_any({"--undefine-macro"})) flag.name = "-U";
  if (flag.is_any({"--include-path", "-isystem", "--system-include"})) flag.name = "-I";
  if (flag.is_any({"--library"})) flag.name = "-l";
  if (flag.is_any({"--library-path"})) flag.name = "-L";
  if (flag.is_any({"--pre-include"})) flag.name = "-include";
  if (flag.is_any({"-Xptxas"})) flag.name = "--ptxas-options";
  return flag;
}

bool is_for_one_architecture(const std::string& target) {
  return target.ends_with('a') || target.ends_with('f');
}

// From `sm_80`, or `arch=compute_90a,code=[sm_90a,compute_90a]`.
void add_targets(const Flag& flag, CompilerOptions& options) {
  const std::string value = flag.value.value_or("");
  const std::size_t code = value.find("code=");
  for (const Token& word : tokenize(std::string_view(value).substr(code + 1))) {
    const bool is_ptx = word.text.starts_with("compute_");
    if (!is_ptx && !word.text.starts_with("sm_")) continue;
    const std::string number(word.text.substr(word.text.find('_') + 1));
    const std::size_t digits = number.size() - (is_for_one_architecture(number) ? 1 : 0);
    if (digits < 2 || digits > 3 || number.find_first_not_of("0123456789") < digits)
      throw InputError(flag.position, quote(word.text) + " is not a target", "write sm_90a");
    if (is_ptx && !is_for_one_architecture(number)) options.has_portable_target = true;
    if (std::ranges::count(options.targets, "sm_" + number) == 0)
      options.targets.push_back("sm_" + number);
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

// The comma of `A=1,B=2` or `A,B`. One in `T=Pair<int,2>` or `LIST=a,b` belongs to the value.
std::size_t end_of_definition(std::string_view text) {
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos || text.find_first_of("(<{\"'") < comma)
    return std::string_view::npos;
  std::string_view rest = text.substr(comma + 1);
  const std::size_t name = std::ranges::find_if_not(rest, is_word_character) - rest.begin();
  rest.remove_prefix(name);
  const bool is_next = text.find('=') > comma || (rest.starts_with('=') && !rest.starts_with("=="));
  return name != 0 && is_next ? comma : std::string_view::npos;
}

void add_flag(const Flag& flag, CompilerOptions& options);

// The host's compiler preprocesses the device code too, so its macros count for every compiler.
void add_host_flags(const Flag& flag, CompilerOptions& options) {
  const std::string list = replace_all(flag.value.value_or(""), " ", ",");
  std::vector<std::string> others;
  for (const std::string_view word : split(list, ',')) {
    if (word.size() > 2 &&
        (word.starts_with("-D") || word.starts_with("-U") || word.starts_with("-I"))) {
      add_flag(read_flag({std::string(word), flag.position}), options);
    } else {
      others.emplace_back(word);
    }
  }
  if (!others.empty())
    options.flags.push_back({flag.name + "=" + join(others, ","), flag.position});
}

void add_other_flag(const Flag& flag, CompilerOptions& options) {
  const std::string text = flag.value ? flag.name + "=" + *flag.value : flag.name;
  if (flag.is_any({"-optf", "--options-file"})) {
    throw InputError(flag.position, "a file of options is not read",
                     "write its flags on an `options` line");
  }
  if (flag.is_any({"-rdc", "--relocatable-device-code", "-dc", "--device-c"})) {
    options.has_rdc = flag.value != "false";
  } else if (names_targets(text)) {
    add_targets(flag, options);
  } else if (flag.is_any({"-Xcompiler", "--compiler-options"})) {
    add_host_flags(flag, options);
  } else if (options.forwards_unknown && is_for_host_compiler(text)) {
    options.flags.push_back({"-Xcompiler=" + text, flag.position});
  } else if (use_of_flag(text) != FlagUse::none) {
    options.flags.push_back({text, flag.position});
  }
}

void add_flag(const Flag& flag, CompilerOptions& options) {
  if (!flag.is_any({"-D", "-U", "-I", "-l", "-L", "-include"}))
    return add_other_flag(flag, options);
  if (flag.value.value_or("").empty()) {
    throw InputError(flag.position, quote(flag.name) + " needs a value",
                     "as in -DNAME=1 or -Iinclude");
  }
  if (flag.is_any({"-l", "-L"})) {
    options.link_flags.push_back(flag.name + *flag.value);
    return;
  }
  if (flag.is_any({"-I", "-include"})) {
    if (!placeholders(*flag.value).empty()) {
      throw InputError(flag.position, "an include path may not depend on a param",
                       "choose between #include lines with #if");
    }
    if (flag.name == "-I") {
      // nvcc parts a list at its commas, but a folder's own name may hold one.
      options.include_folders.push_back(*flag.value);
      if (flag.value->find(',') == std::string::npos) return;
      for (const std::string_view folder : split(*flag.value, ','))
        options.include_folders.emplace_back(folder);
      return;
    }
    if (flag.value->find('"') != std::string::npos)
      throw InputError(flag.position, "an #include cannot name this file", "rename it");
    for (const std::string_view name : split(*flag.value, ','))
      options.forced_includes.push_back({std::string(name), flag.position});
    return;
  }
  if (const std::size_t comma = end_of_definition(*flag.value); comma != std::string::npos) {
    add_flag({flag.name, flag.value->substr(0, comma), flag.position}, options);
    return add_flag({flag.name, flag.value->substr(comma + 1), flag.position}, options);
  }
  options.flags.push_back({flag.name + *flag.value, flag.position});
  if (flag.name == "-D") options.definitions.push_back(definition_of(flag));
}

}  // namespace

std::vector<std::string> CompilerOptions::required_targets() const {
  std::vector<std::string> required = targets;
  const auto others = std::ranges::stable_partition(required, is_for_one_architecture);
  return others.begin() == required.begin() || has_portable_target ? std::vector<std::string>()
                                                                   : required;
}

bool defines_common_name(std::string_view flag) {
  if (!flag.starts_with("-D") && !flag.starts_with("-U")) return false;
  const std::string_view name = flag.substr(2, flag.find_first_of("=(") - 2);
  return name.find('_') == std::string_view::npos && name != "NDEBUG";
}

std::string directive_for_flag(std::string_view flag) {
  const std::string_view macro = flag.substr(2);
  if (flag.starts_with("-U")) return fmt::format("#undef {}\n", macro);
  const std::size_t equals = macro.find('=');
  return fmt::format("#define {} {}\n", macro.substr(0, equals),
                     equals == std::string_view::npos ? "1" : macro.substr(equals + 1));
}

void parse_options(const Cursor& cursor, CompilerOptions& options) {
  if (cursor.at_end()) cursor.fail_expected("compiler flags", "as in `options --use_fast_math`");
  const std::vector<Snippet> words = WordSplitter().split(cursor);
  options.forwards_unknown = options.forwards_unknown ||
                             std::ranges::any_of(words, forwards_unknown_flags, &Snippet::text);
  for (std::size_t index = 0; index < words.size(); ++index) {
    Flag flag = read_flag(words[index]);
    if (!flag.value && index + 1 < words.size() &&
        (!words[index + 1].text.starts_with('-') || passes_flags_on(flag.name))) {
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
