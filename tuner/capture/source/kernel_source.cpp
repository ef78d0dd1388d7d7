#include "tuner/capture/source/kernel_source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/backend/backend.hpp"
#include "tuner/backend/variant_program.hpp"
#include "tuner/capture/record/symbol_names.hpp"
#include "tuner/import/init/cuda_file.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/support/cell_text.hpp"
#include "tuner/support/embedded_file.hpp"
#include "tuner/support/files.hpp"
#include "tuner/support/text.hpp"

namespace tuner {

std::span<const EmbeddedFile> capture_device_code();

namespace capture {
namespace {

namespace fs = std::filesystem;

std::string as_option(const std::string& flag) {
  const bool is_plain = std::ranges::all_of(flag, [](char character) {
    return is_word_character(character) ||
           std::string_view("-=./+").find(character) != std::string_view::npos;
  });
  if (is_plain && flag.find("//") == std::string::npos) return flag;
  return '"' + replace_all(replace_all(flag, "\\", "\\\\"), "\"", "\\\"") + '"';
}

}  // namespace

KernelSource::KernelSource(Request request, fs::path scratch, const std::string& symbol, int arch)
    : request_(std::move(request)),
      scratch_(std::move(scratch)),
      arch_(arch),
      compiler_(cuda_backend().make_compiler(scratch_)) {
  const std::string name = source_name(symbol);
  if (name.find("{lambda") != std::string::npos || name.find("__nv_dl_") != std::string::npos ||
      name.find("__nv_hdl_") != std::string::npos) {
    throw InputError(
        fmt::format("{} is a template over a lambda, which no other file can name", name),
        "give it a struct with an operator() instead");
  }
  kernel_ = without_template_arguments(name);
  const std::vector<Token> list = tokenize(std::string_view(name).substr(kernel_.size()));
  if (!list.empty()) {
    for (const Tokens each : split_at_commas(inside_brackets(list, 0), true))
      first_.template_arguments.push_back(as_written(each));
  }
  read_source(symbol);
}

void KernelSource::read_source(const std::string& symbol) {
  std::erase_if(request_.flags.definitions, [&](const std::string& definition) {
    const std::string name = definition.substr(0, definition.find('='));
    const auto value = parse_integer(std::string_view(definition).substr(definition.find('=') + 1));
    if (!value) return false;
    first_.macros[name] = *value;
    constants.push_back({name, name, *value});
    return true;
  });
  const Template kt = parsed(first_, {});
  identifiers = {kt.code.identifiers.begin(), kt.code.identifiers.end()};
  macros = {kt.code.defined_macros.begin(), kt.code.defined_macros.end()};
  const std::vector<Token> list = tokenize(parameter_list(symbol));
  std::vector<std::string> types;
  if (list.size() > 2)
    std::ranges::transform(split_at_commas(inside_brackets(list, 0), true),
                           std::back_inserter(types), as_written);
  std::size_t declarations = 0;
  for (const Code::Kernel& each : kt.code.kernels) {
    if (each.scope + each.name != kernel_) continue;
    if (++declarations == 1 || each.parameter_names.size() == types.size())
      parameter_names = each.parameter_names;
  }
  if (declarations > 1) overload_ = std::move(types);

  const init::CudaFile file(request_.source);
  text_ = LexedFile(request_.source, read_file(request_.source, limits::file_bytes)).text();
  for (const init::KernelDefinition& each : file.kernels) {
    if (each.scope + each.name != kernel_ || !template_parameters.empty()) continue;
    for (const init::Variable& parameter : each.template_parameters)
      template_parameters.push_back(parameter.name);
  }
  for (const init::NamedConstant& each : file.constants) {
    const bool is_bracketed = each.value.size() == 3 && each.value[0].is("(");
    const Token& number = token_at(each.value, is_bracketed ? 1 : 0);
    const auto value = parse_integer(number.text);
    if (!value || each.value.size() != (is_bracketed ? 3 : 1) ||
        first_.macros.contains(each.name) ||
        std::ranges::count(file.constants, each.name, &init::NamedConstant::name) != 1)
      continue;
    if (each.is_default) {
      constants.push_back({each.name, each.name, *value});
    } else if (each.position.file == request_.source.native()) {
      // Under its own name, a param would also reach the headers above the definition.
      const std::string macro = "TUNED_" + each.name;
      constants.push_back({each.name, macro, *value, number.begin, number.text.size(), macro});
    }
  }
}

std::string KernelSource::target(const Variation& variation) const {
  return fmt::format("sm_{}{}", arch_, variation.is_for_one_arch ? "a" : "");
}

std::string KernelSource::side_file(std::string_view ending) const {
  std::string stem = request_.output.stem();
  std::ranges::replace_if(
      stem, [](char each) { return !is_word_character(each) && each != '-'; }, '_');
  return fmt::format("{}.{}", stem, ending);
}

bool KernelSource::needs_copy(const Variation& variation) const {
  return std::ranges::any_of(constants, [&](const SourceConstant& each) {
    return !each.replacement.empty() && variation.macros.contains(each.macro);
  });
}

std::vector<SourceFile> KernelSource::side_files(const Variation& variation) const {
  std::vector<SourceFile> files;
  if (variation.has_pytorch_types) {
    files.push_back({side_file("pytorch.cuh"),
                     std::string(embedded_text(capture_device_code(), "pytorch_types.cuh"))});
  }
  if (!needs_copy(variation)) return files;
  std::vector<SourceConstant> edits = constants;
  std::ranges::sort(edits, std::greater(), &SourceConstant::edit_at);
  std::string copy = text_;
  for (const SourceConstant& each : edits) {
    if (variation.macros.contains(each.macro))
      copy.replace(each.edit_at, each.edit_length, each.replacement);
  }
  files.push_back({side_file("source.cu"), copy.ends_with('\n') ? copy : copy + "\n"});
  return files;
}

void KernelSource::write_includes(TemplateText& text, const Variation& variation,
                                  const fs::path& folder,
                                  const std::map<std::string, Line>& params) const {
  std::vector<fs::path> folders(request_.flags.include_folders.begin(),
                                request_.flags.include_folders.end());
  if (needs_copy(variation))
    folders.insert(folders.begin(), fs::absolute(request_.source).parent_path());
  std::vector<std::string> options = variation.options;
  for (const fs::path& each : folders) {
    const std::string option = as_option("-I" + include_path(each / ".", folder));
    if (std::ranges::count(options, option) == 0) options.push_back(option);
  }
  for (const std::string& each : request_.flags.definitions)
    options.push_back(as_option("-D" + each));
  if (!request_.options.empty()) options.push_back(request_.options);
  if (!options.empty()) text.add({"options " + join(options, " ")});
  if (variation.is_for_one_arch) text.add({"arch " + target(variation)});
  if (variation.has_pytorch_types)
    text.text += fmt::format("#include \"{}\"\n", side_file("pytorch.cuh"));
  for (const auto& [name, value] : variation.macros) {
    if (params.contains(name)) {
      text.add(params.at(name));
    } else {
      text.text += fmt::format("#define {} {}\n", name, value);
    }
  }
  const std::string original = include_path(request_.source, folder);
  text.text +=
      needs_copy(variation)
          ? fmt::format("#include \"{}\"  // A copy of {}, in which params replace constants.\n",
                        side_file("source.cu"), original)
          : fmt::format("#include \"{}\"\n", original);
}

Template KernelSource::parsed(const Variation& variation, const std::string& code) const {
  for (const SourceFile& file : side_files(variation)) write_file(scratch_ / file.name, file.text);
  TemplateText text;
  write_includes(text, variation, scratch_);
  LaunchText launch{kernel_, variation.template_arguments, {"1"}, {"1"}};
  for (const std::string& type : overload_) {
    const std::string& name =
        launch.arguments.emplace_back(fmt::format("overload_{}", launch.arguments.size()));
    text.text += fmt::format("using {}_type = {};\n", name, type);
    text.add({fmt::format("value {0}_type {0} = {0}_type()", name)});
  }
  text.add({launch.directive()});
  return parse_text(text.text + code, scratch_ / request_.output.filename());
}

Binary KernelSource::probe(const Variation& variation, const std::string& code,
                           const std::vector<std::string>& types) try {
  const Template kt = parsed(variation, code);
  const Problem problem;
  const Configuration configuration;
  Program program = program_alone({kt, problem, configuration}, target(variation));
  program.types.insert(program.types.end(), types.begin(), types.end());
  program.wants_ptx = true;
  return compiler_->compile(program);
} catch (const InputError& error) {
  return {.log = error.what()};
}

Binary KernelSource::compile(Program program, const Variation& variation) {
  program.options.push_back("--gpu-architecture=" + target(variation));
  return compiler_->compile(program);
}

BuiltKernel KernelSource::build(const Variation& variation) {
  BuiltKernel built{probe(variation, {}, {})};
  if (!built.binary.ok) return built;
  built.kernel = built.binary.kernels.at(0);
  built.parameters = parse_probed_types(built.binary.types.at(0));
  return built;
}

std::pair<Variation, BuiltKernel> KernelSource::first_build() {
  const auto is_from_pytorch = [](const std::string& header) {
    return header.starts_with("<torch/") || header.starts_with("<ATen/") ||
           header.starts_with("<c10/");
  };
  const bool uses_pytorch =
      std::ranges::any_of(parsed(first_, {}).code.system_includes, is_from_pytorch);
  Variation variation = first_;
  BuiltKernel built = build(variation);
  if (!built.binary.ok && uses_pytorch) {
    variation.has_pytorch_types = true;
    built = build(variation);
  }
  const std::string log = built.binary.log;
  if (!built.binary.ok && arch_ >= 90 && log.find("ptxas") != std::string::npos) {
    variation.is_for_one_arch = true;
    built = build(variation);
  }
  if (!built.binary.ok && request_.options.find("std") == std::string::npos) {
    variation.options.emplace_back("-std=c++20");
    variation.is_for_one_arch = arch_ >= 90;
    built = build(variation);
  }
  if (built.binary.ok) return {std::move(variation), std::move(built)};
  throw InputError(
      Error::CompilerLog{log},
      fmt::format("{} must compile from {}: give the program's own -I, -D and --options", kernel_,
                  request_.source.string()));
}

}  // namespace capture
}  // namespace tuner
