#include "tuner/import/init/cuda_file.hpp"

#include <fmt/core.h>

#include "tuner/import/init/other_branches.hpp"
#include "tuner/import/init/polynomial.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/source/branches.hpp"
#include "tuner/language/source/code.hpp"
#include "tuner/language/syntax/cpp_names.hpp"
#include "tuner/support/files.hpp"

namespace tuner::init {
namespace {

bool is_qualifier(const Token& token) {
  return token.is_any({"const", "volatile", "static", "extern", "constexpr", "inline", "struct",
                       "enum", "typedef", "restrict", "RESTRICT", "__restrict", ";"}) ||
         (token.text.starts_with("__") && token.text.ends_with("__"));
}

std::vector<Variable> read_parameters(Tokens list) {
  std::vector<Variable> parameters;
  if (list.size() == 1 && list[0].is("void")) return parameters;
  for (const Tokens each : split_at_commas(list, true)) {
    Variable& parameter = parameters.emplace_back(read_variable(each));
    // A pointer to a function: `float (*name)(float)`.
    const std::size_t open = std::ranges::find(each, "(", &Token::text) - each.begin();
    if (parameter.name.empty() && token_at(each, open + 1).is_any({"*", "&"}) &&
        token_at(each, open + 2).is_identifier())
      parameter.name = each[open + 2].text;
    if (parameter.name.empty()) parameter.name = fmt::format("arg{}", parameters.size());
    if (parameter.type == "class") parameter.type = "typename";
  }
  return parameters;
}

std::optional<KernelDefinition> read_definition_of(const TopLevel& declaration,
                                                   const LexedFile& file) {
  const Tokens head = declaration.head;
  const auto found = read_kernel(declaration.tokens, file);
  if (!found) return std::nullopt;
  KernelDefinition kernel{.name = found->name,
                          .scope = declaration.scope,
                          .position = found->declaration.position,
                          .tokens = declaration.tokens,
                          .body = declaration.body};
  for (std::size_t index = 0; index + 1 < head.size(); ++index) {
    if (head[index].is("template") && head[index + 1].is("<")) {
      kernel.template_parameters = read_parameters(inside_brackets(head, index + 1));
    } else if (head[index].is(kernel.name) && head[index + 1].is("(")) {
      kernel.parameters = read_parameters(inside_brackets(head, index + 1));
      return kernel;
    }
  }
  return std::nullopt;  // A specialisation, which is launched through its template.
}

}  // namespace

bool is_assignment(const Token& token) {
  return token.is_any(
      {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"});
}

bool has_token(Tokens tokens, std::string_view spelling) {
  return std::ranges::find(tokens, spelling, &Token::text) != tokens.end();
}

Variable read_variable(Tokens declaration) {
  Variable variable;
  if (!declaration.empty() && declaration.back().is(";")) {
    declaration = declaration.first(declaration.size() - 1);
  }
  const std::size_t equals = find_outside_brackets(declaration, "=");
  if (equals < declaration.size()) variable.initializer = declaration.subspan(equals + 1);
  std::vector<Token> words;
  for (std::size_t index = 0; index < equals; ++index) {
    const Token& token = declaration[index];
    if (token.is("[")) {
      variable.extents.push_back(inside_brackets(declaration, index));
      index = find_closing(declaration, index);
      ++variable.indirections;
    } else if (token.is_any({"__align__", "alignas", "__attribute__"})) {
      index = find_closing(declaration, index + 1);
    } else if (token.is("*")) {
      ++variable.indirections;
    } else if (token.is_any({"const", "constexpr"}) && variable.indirections == 0) {
      variable.is_const = true;
    } else if (!is_qualifier(token)) {
      words.push_back(token);
    }
  }
  if (words.size() > 1 && is_free_name(words, words.size() - 1) && !is_keyword(words.back().text)) {
    variable.name = words.back().text;
    words.pop_back();
  }
  variable.type = canonical(words);
  return variable;
}

std::vector<Variable> template_parameters_of(const TopLevel& declaration) {
  const Tokens head = declaration.head;
  const std::size_t open = std::ranges::find(head, "template", &Token::text) - head.begin() + 1;
  if (!token_at(head, open).is("<")) return {};
  return read_parameters(inside_brackets(head, open));
}

std::string_view declared_name(const TopLevel& declaration) {
  Tokens head = declaration.head;
  if (token_at(head, 0).is("template"))
    head = head.subspan(std::min(find_closing(head, 1) + 1, head.size()));
  const bool is_class = token_at(head, 0).is_any({"struct", "class"});
  return token_at(head, is_class ? 1 : find_outside_brackets(head, "(") - 1).text;
}

CudaFile::CudaFile(const std::filesystem::path& path, const SourceFlags& flags)
    : sources_(load_sources(with_flags({path.string(), read_file(path, limits::file_bytes)}, flags),
                            {})) {
  read_lines();
  declarations = split_top_level(code_);
  for (const TopLevel& declaration : declarations) read_declaration(declaration);
  std::ranges::stable_partition(
      kernels, [&](const KernelDefinition& each) { return each.position.file == path.native(); });
}

void CudaFile::read_lines() {
  Branches branches;
  const std::vector<bool> passed_over = lines_passed_over(sources_);
  const SourceLine* test = nullptr;
  for (const SourceLine& line : sources_.lines) {
    if (line.is_tuner() && !token_at(line.operands, 0).is("options")) {
      line.file->fail(line.tokens.front(), "this file is a template already",
                      "tune it with `tuner run`");
    }
    branches.read(line);
    if (line.opens_condition()) test = &line;
    if (line.closes_condition() || line.continues_condition()) test = nullptr;
    if (line.opens_condition() || line.continues_condition()) read_condition(line.operands);
    if (branches.is_dead() || passed_over[&line - sources_.lines.data()]) continue;
    if (line.keyword.empty()) {
      code_.insert(code_.end(), line.tokens.begin(), line.tokens.end());
      origins_.resize(code_.size(), line.file);
    } else if (line.keyword == "pragma" &&
               token_at(line.operands, 0).is_any({"kernel", "kernel_tuner"})) {
      pragmas_.emplace(code_.size(), line.operands.subspan(1));
    } else if (line.keyword == "define" && line.operands.size() > 1 && line.operands[1].spaced) {
      const Token& name = line.operands[0];
      const bool is_default = test != nullptr && has_token(test->operands, name.text) &&
                              (test->keyword == "ifndef" || has_token(test->operands, "!"));
      constants.push_back({std::string(name.text), line.operands.subspan(1),
                           line.file->position(name), true, is_default});
      aliases_.emplace(name.text, canonical(constants.back().value));
    } else if (line.keyword == "define" && std::ranges::any_of(line.operands, is_assignment)) {
      assigning_macros_.insert(line.operands[0].text);
    }
  }
}

void CudaFile::read_condition(Tokens condition) {
  for (std::size_t at = 0; at + 2 < condition.size(); ++at) {
    const auto number =
        read_polynomial(condition.subspan(at + 2, 1), [](auto&) { return std::nullopt; });
    if (condition[at].is_identifier() && condition[at + 1].is_any({"==", "<=", ">="}) && number)
      compared[std::string(condition[at].text)].insert(number->constant().value_or(0));
  }
}

void CudaFile::read_function(const TopLevel& function) {
  const Tokens head = function.head;
  const std::size_t open = find_outside_brackets(head, "(");
  if (open == head.size()) return;
  const std::vector<Variable> parameters = read_parameters(inside_brackets(head, open));
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index].type.ends_with('&') && !parameters[index].is_const)
      reference_parameters_.emplace(token_at(head, open - 1).text, index);
  }
}

bool CudaFile::may_assign(std::string_view callee, std::size_t index) const {
  const auto [first, last] = reference_parameters_.equal_range(callee);
  return callee == "swap" || assigning_macros_.contains(callee) ||
         std::any_of(first, last, [&](const auto& each) { return each.second == index; });
}

void CudaFile::read_declaration(const TopLevel& declaration) {
  const Tokens head = declaration.head;
  if (head.empty()) return;
  if (has_token(head, "__global__")) {
    if (head.size() == declaration.tokens.size()) return;
    if (auto kernel = read_definition_of(declaration, file_of(head.back()))) {
      const std::size_t start = head.data() - code_.data();
      for (auto each = pragmas_.lower_bound(start);
           each != pragmas_.lower_bound(start + head.size()); ++each)
        kernel->pragmas.push_back(each->second);
      kernels.push_back(std::move(*kernel));
    }
    return;
  }
  if (declaration.is_function) return read_function(declaration);
  Variable variable = read_variable(declaration.tokens);
  if (head[0].is("typedef") && variable.indirections == 0) {
    aliases_.emplace(variable.name, variable.type);
  } else if (head[0].is("using")) {
    aliases_.emplace(variable.name, canonical(variable.initializer));
  } else if (has_token(head, "__constant__") && variable.initializer.empty()) {
    if (declaration.scope.empty()) symbols.push_back(std::move(variable));
  } else if (variable.is_const && variable.indirections == 0) {
    for (const Tokens declarator : split_at_commas(declaration.tokens, false)) {
      const Token& name = token_at(declarator, find_outside_brackets(declarator, "=") - 1);
      constants.push_back({std::string(name.text), read_variable(declarator).initializer,
                           file_of(head[0]).position(head[0])});
    }
  }
}

const LexedFile& CudaFile::file_of(const Token& token) const {
  return *origins_[&token - code_.data()];
}

std::optional<BuiltinType> CudaFile::builtin(std::string type) const {
  constexpr int longest_chain = 8;
  for (int step = 0; step < longest_chain && aliases_.contains(type); ++step) {
    type = aliases_.at(type);
  }
  return builtin_type(type);
}

bool CudaFile::is_global(Tokens expression) const {
  const auto declares_part = [&](const TopLevel& each) {
    for (const Variable& parameter : template_parameters_of(each)) {
      if (has_token(expression, parameter.name)) return true;
    }
    for (std::size_t at = 0; each.is_function && at + 1 < each.body.size(); ++at) {
      if (each.body[at].is("using") && has_token(expression, each.body[at + 1].text)) return true;
    }
    return false;
  };
  // PyTorch's dispatch macros declare that one.
  return !expression.empty() && !has_token(expression, "scalar_t") &&
         std::ranges::none_of(declarations, declares_part);
}

bool CudaFile::has_macro(std::string_view name) const {
  return std::ranges::count(sources_.definitions, name, &Definition::name) != 0;
}

}  // namespace tuner::init
