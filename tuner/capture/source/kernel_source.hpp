#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tuner/backend/compiler.hpp"
#include "tuner/import/template_text.hpp"
#include "tuner/language/parse.hpp"

namespace tuner::capture {

// One way to compile the kernel.
struct Variation {
  std::map<std::string, std::int64_t> macros;
  std::vector<std::string> template_arguments;
  std::vector<std::string> options;
  bool is_for_one_arch = false;  // sm_90a, and not sm_90.
  bool has_pytorch_types = false;
};

struct BuiltKernel {
  Binary binary;
  CompiledKernel kernel;
  std::vector<ProbedType> parameters;
};

// A number in the source that a macro can replace.
struct SourceConstant {
  std::string name;
  std::string macro;
  std::int64_t value = 0;
  // What a copy of the source must change first, if anything.
  std::size_t edit_at = 0;
  std::size_t edit_length = 0;
  std::string replacement;
};

// The user's file, and what a template must say above it.
class KernelSource {
 public:
  struct Request {
    std::filesystem::path source;
    std::filesystem::path output;
    SourceFlags flags;
    std::string options;
  };

  // Throws InputError.
  KernelSource(Request request, std::filesystem::path scratch, const std::string& symbol, int arch);

  [[nodiscard]] const std::string& kernel() const { return kernel_; }
  // The first that compiles. Throws InputError.
  std::pair<Variation, BuiltKernel> first_build();
  BuiltKernel build(const Variation& variation);
  // With `code` after the source. The Binary's types start with the kernel's signature.
  Binary probe(const Variation& variation, const std::string& code,
               const std::vector<std::string>& types);
  // Of a program that includes nothing.
  Binary compile(Program program, const Variation& variation);

  // For a template in `folder`. A macro that `params` names is left to its line.
  void write_includes(TemplateText& text, const Variation& variation,
                      const std::filesystem::path& folder,
                      const std::map<std::string, Line>& params = {}) const;
  // What those lines include from beside the template.
  [[nodiscard]] std::vector<SourceFile> side_files(const Variation& variation) const;
  [[nodiscard]] std::string side_file(std::string_view ending) const;

  std::vector<SourceConstant> constants;
  std::vector<std::string> template_parameters;
  std::vector<std::string> parameter_names;  // Perhaps none, or empty ones.
  std::set<std::string> identifiers;
  std::set<std::string> macros;

 private:
  void read_source(const std::string& symbol);
  [[nodiscard]] bool needs_copy(const Variation& variation) const;
  [[nodiscard]] std::string target(const Variation& variation) const;
  [[nodiscard]] Template parsed(const Variation& variation, const std::string& code) const;

  Request request_;
  std::filesystem::path scratch_;
  int arch_;
  std::string kernel_;
  std::vector<std::string> overload_;  // Its parameters' types, if another kernel has its name.
  Variation first_;
  std::string text_;
  std::unique_ptr<Compiler> compiler_;
};

}  // namespace tuner::capture
