#include <fmt/core.h>

#include <set>

#include "tuner/language/source/code.hpp"
#include "tuner/language/source/top_level.hpp"
#include "tuner/language/syntax/cpp_names.hpp"

namespace tuner {
namespace {

bool has(Tokens tokens, std::string_view spelling) {
  return std::ranges::find(tokens, spelling, &Token::text) != tokens.end();
}

bool is_macro(const Sources& sources, std::string_view name) {
  return std::ranges::count(sources.definitions, name, &Definition::name) != 0 ||
         std::ranges::count(sources.options.definitions, name, &Definition::name) != 0;
}

std::vector<Token> code_tokens(const Sources& sources) {
  std::vector<Token> code;
  for (const SourceLine& line : sources.lines) {
    if (line.keyword.empty()) code.insert(code.end(), line.tokens.begin(), line.tokens.end());
  }
  return code;
}

// Whether the identifier at `index` could be what is declared, and not just its type.
bool could_be_declared(Tokens tokens, std::size_t index) {
  const Token& next = token_at(tokens, index + 1);
  if (next.is_any({"*", "&", "&&", "const", "volatile", "operator"})) return false;
  return !next.is_identifier() || next.is("final") || next.text.starts_with("__");
}

// The top level of a declaration, less its template header and all that is in brackets.
std::vector<Token> outline(Tokens tokens) {
  std::vector<Token> top;
  const bool is_enum = find_outside_brackets(tokens, "enum") < tokens.size();
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const Token& token = tokens[index];
    top.push_back(token);
    const bool is_declarator = token.is("(") && token_at(tokens, index + 1).is_any({"*", "&"});
    if (is_declarator || (is_enum && token.is("{"))) continue;
    if (token.opens() || (token.is("<") && token_at(tokens, index - 1).is("template"))) {
      index = find_closing(tokens, index);
    }
  }
  return top;
}

// Cuts the source at the ends of its top-level declarations, without parsing them.
class Scanner {
 public:
  Scanner(const Sources& sources, const Names& names, Code& code) : names_(names), code_(code) {
    for (const Definition& macro : sources.options.definitions) {
      macros_.insert(macro.name);
      code_.declarations.push_back({{macro.name}, macro.uses});
    }
    // Those that stand for specifiers, like `#define INLINE __device__ inline`, declare nothing.
    for (const Definition& macro : sources.definitions) {
      macros_.insert(macro.name);
      const auto is_plain = [](const std::string& use) { return is_specifier(use); };
      if (macro.takes_arguments || !std::ranges::all_of(macro.uses, is_plain)) {
        generators_.insert(macro.name);
      }
    }
  }

  void scan(const SourceLine& line) {
    if (line.is_tuner()) return;
    if (!line.keyword.empty()) return scan_directive(line);
    for (const Token& token : line.tokens) scan_token(token, line);
  }

  void finish() {
    if (!pending_.empty()) close_declaration();
    // With brackets that pair up only once the #ifs are decided, nothing can be told apart.
    if (is_confused_ || depth_ != 0 || !scopes_.empty()) code_.declarations.push_back({{}, {"##"}});
  }

 private:
  // Each branch of an #if is a declaration too, named so that what is inside can use it.
  struct Branch {
    std::string name;
    int depth;
  };

  [[nodiscard]] std::vector<std::string> in_branch(std::vector<std::string> uses) const {
    if (!branches_.empty()) uses.push_back(branches_.back().name);
    return uses;
  }

  void scan_directive(const SourceLine& line) {
    std::vector<std::string> uses = in_branch(identifiers_in(line.operands));
    if (line.continues_condition() || line.closes_condition()) {
      is_confused_ = is_confused_ || branches_.back().depth != depth_;
      // Each branch may open the same brace. The kernels below are still to be found.
      if (line.continues_condition()) depth_ = branches_.back().depth;
      branches_.pop_back();
    }
    if (line.opens_condition() || line.continues_condition()) {
      branches_.push_back({fmt::format("#{}", code_.declarations.size()), depth_});
      code_.declarations.push_back({{branches_.back().name}, std::move(uses)});
    } else if (line.keyword == "define" || line.keyword == "undef") {
      Definition macro = read_definition(line.operands, {});
      code_.declarations.push_back({{std::move(macro.name)}, in_branch(std::move(macro.uses))});
    } else if (line.keyword == "include") {
      const bool names_macro = token_at(line.operands, 0).is_identifier();
      code_.declarations.push_back({{}, names_macro ? std::move(uses) : in_branch({})});
    } else if (!pending_.empty()) {
      uses_.insert(uses.begin(), uses.end());
    } else if (line.keyword == "pragma") {
      code_.declarations.push_back({{}, std::move(uses)});
    }
  }

  void scan_token(const Token& token, const SourceLine& line) {
    if (depth_ == 0 && token.is("}") && !scopes_.empty()) {
      if (!pending_.empty()) close_declaration();
      return scopes_.pop_back();
    }
    if (depth_ == 0 && token.is("{") && open_scope()) return;
    if (pending_.empty()) file_ = line.file;
    if (!branches_.empty()) uses_.insert(branches_.back().name);
    if (token.is_identifier()) uses_.emplace(token.text);
    if (depth_ == 0) track_form(token);
    pending_.push_back(token);
    depth_ += int{token.opens()} - int{token.closes()};
    is_confused_ = is_confused_ || depth_ < 0;
    if (depth_ == 0 && (token.is(";") || (token.is("}") && is_function_))) close_declaration();
  }

  // A function ends with its body; any other declaration goes on to a `;`.
  void track_form(const Token& token) {
    const Token& previous = token_at(pending_, pending_.size() - 1);
    if (token.is("(") && !is_specifier(previous.text) && !macros_.contains(previous.text)) {
      is_function_ = true;
    }
    if (token.is("{") && previous.is(")") && !is_class_) is_function_ = true;
    if (token.is_any({"struct", "class", "union", "enum"}) && !previous.is_any({"<", ","})) {
      is_class_ = true;
      is_function_ = false;
    }
  }

  // What is in `namespace a {` or `extern "C" {` is at the top level too.
  bool open_scope() {
    const auto keyword = std::ranges::find(pending_, "namespace", &Token::text);
    const bool is_linkage = token_at(pending_, pending_.size() - 2).is("extern") &&
                            pending_.back().kind == Token::Kind::string;
    if (keyword == pending_.end() && !is_linkage) return false;
    const std::string name = is_linkage ? "" : canonical(Tokens(keyword + 1, pending_.end()));
    scopes_.push_back(name.empty() ? name : name + "::");
    pending_.erase(is_linkage ? pending_.end() - 2 : keyword, pending_.end());
    close_declaration();
    return true;
  }

  void close_declaration() {
    const std::vector<Token> top = outline(pending_);
    if (has(top, "__global__")) add_kernel();
    if (has(top, "__device__") && !is_function_) code_.has_device_variables = true;
    if (!uses_.empty() && !has(top, "static_assert")) {
      code_.declarations.push_back({declared_names(top), {uses_.begin(), uses_.end()}});
    }
    pending_.clear();
    uses_.clear();
    is_function_ = is_class_ = false;
  }

  // None for an operator, or where a macro may hide the name.
  [[nodiscard]] std::vector<std::string> declared_names(Tokens top) const {
    std::vector<std::string> declared;
    if (has(top, "operator")) return declared;
    bool is_kernel = false;
    for (std::size_t index = 0; index < top.size(); ++index) {
      const Token& token = top[index];
      // A kernel runs only when it is named.
      is_kernel = is_kernel || token.is("__global__");
      if (!token.is_identifier() || is_specifier(token.text)) continue;
      const bool is_ours = names_.find_macro_or_flag(token.text) != nullptr;
      const bool is_called = token_at(top, index + 1).is("(");
      if (!is_kernel && (generators_.contains(token.text) || (is_ours && is_called))) return {};
      if (!is_ours && !macros_.contains(token.text) && could_be_declared(top, index)) {
        declared.emplace_back(token.text);
      }
    }
    return declared;
  }

  void add_kernel() {
    auto kernel = read_kernel(pending_, *file_);
    if (!kernel) return;
    for (const std::string& scope : scopes_) kernel->scope += scope;
    // A definition stands in for its prototype.
    const std::string signature =
        fmt::format("{}{}/{}", kernel->scope, kernel->name, kernel->parameter_names.size());
    const bool is_prototype = pending_.back().is(";");
    if (const auto found = prototypes_.find(signature);
        found != prototypes_.end() && !is_prototype) {
      code_.kernels[found->second] = std::move(*kernel);
      prototypes_.erase(found);
      return;
    }
    if (is_prototype) prototypes_.emplace(signature, code_.kernels.size());
    code_.kernels.push_back(std::move(*kernel));
  }

  const Names& names_;
  Code& code_;
  std::set<std::string_view> macros_;
  std::set<std::string_view> generators_;  // Macros that could expand to a declaration.
  std::map<std::string, std::size_t> prototypes_;
  std::vector<Branch> branches_;
  std::vector<std::string> scopes_;
  int depth_ = 0;
  bool is_confused_ = false;

  // Of the declaration being read.
  std::vector<Token> pending_;
  std::set<std::string> uses_;
  const LexedFile* file_ = nullptr;
  bool is_function_ = false;
  bool is_class_ = false;
};

// Its values may name types, functions and other macros.
Code::Declaration declaration_of(const Macro& macro) {
  Code::Declaration declaration{{macro.name}, {}};
  for (const Literal& value : macro.values) {
    if (value.kind != Literal::Kind::name) continue;
    const std::vector<std::string> uses = identifiers_in(tokenize(value.text));
    declaration.uses.insert(declaration.uses.end(), uses.begin(), uses.end());
  }
  return declaration;
}

}  // namespace

bool is_plain_function(const Sources& sources, std::string_view name) {
  const auto is_plain = [&](const Token& token) {
    return !token.is("__global__") && !is_macro(sources, token.text) &&
           (!token.is_identifier() || is_specifier(token.text));
  };
  const std::vector<Token> code = code_tokens(sources);
  bool is_declared = false;
  for (const TopLevel& each : split_top_level(code)) {
    if (!has(each.head, name)) continue;
    const std::vector<Token> top = outline(each.head);
    const auto found = std::ranges::find(top, name, &Token::text);
    if (!each.is_function || found == top.end() || !std::all_of(top.begin(), found, is_plain))
      return false;
    is_declared = true;
  }
  return is_declared && !is_macro(sources, name);
}

bool defines_function(const Sources& sources, std::string_view name) {
  if (is_macro(sources, name)) return true;
  const std::vector<Token> code = code_tokens(sources);
  if (!has(code, name)) return false;
  std::vector<std::string> scopes;  // That declare it.
  std::vector<Tokens> usings;
  for (const TopLevel& each : split_top_level(code)) {
    const std::vector<Token> top = outline(each.head);
    const auto found = std::ranges::find(top, name, &Token::text);
    if (found < std::ranges::find(top, "=", &Token::text)) scopes.push_back(each.scope);
    if (has(top, "using") && has(top, "namespace")) usings.push_back(each.head);
  }
  return std::ranges::any_of(scopes, [&](const std::string& scope) {
    const std::string outermost = scope.substr(0, scope.find(':'));
    return scope.empty() ||
           std::ranges::any_of(usings, [&](Tokens each) { return has(each, outermost); });
  });
}

void scan_declarations(const Sources& sources, const Names& names, Code& code) {
  Scanner scanner(sources, names, code);
  for (const SourceLine& line : sources.lines) scanner.scan(line);
  scanner.finish();
  for (const Macro& macro : names.kt().fixed) code.declarations.push_back(declaration_of(macro));
  for (const Macro& macro : names.kt().params) code.declarations.push_back(declaration_of(macro));
}

}  // namespace tuner
