#include "tuner/import/init/first_template.hpp"

#include <fmt/core.h>

#include "tuner/import/init/template_draft.hpp"
#include "tuner/language/syntax/cpp_names.hpp"
#include "tuner/language/syntax/wording.hpp"
#include "tuner/support/text.hpp"

namespace tuner::init {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> kernel_names(const CudaFile& file) {
  std::vector<std::string> names;
  for (const KernelDefinition& each : file.kernels) {
    if (std::ranges::count(names, each.scope + each.name) == 0)
      names.push_back(each.scope + each.name);
  }
  return names;
}

const KernelDefinition& chosen_kernel(const CudaFile& file, const fs::path& path,
                                      const std::string& name) {
  if (file.kernels.empty()) {
    throw InputError(
        {path.string()}, "this file defines no __global__ function",
        "name the file that has the kernel's body; a macro must not hide `__global__`");
  }
  for (const bool is_qualified : {true, false}) {
    for (const KernelDefinition& each : file.kernels) {
      if (name.empty() || name == (is_qualified ? each.scope : "") + each.name) return each;
    }
  }
  throw InputError(fmt::format("{} has no kernel {}", path.string(), quote(name)),
                   "it has " + listing(kernel_names(file)));
}

bool holds_pointer(const CudaFile& file, const Variable& parameter) {
  const auto is_pointer = [](const TopLevel& member) {
    return !member.is_function && !has_token(member.tokens, "(") &&
           read_variable(member.tokens.first(find_outside_brackets(member.tokens, "[")))
                   .indirections != 0;
  };
  return std::ranges::any_of(file.declarations, [&](const TopLevel& each) {
    const std::size_t struct_at =
        std::ranges::find(each.head, "struct", &Token::text) - each.head.begin();
    const bool is_named = token_at(each.head, struct_at + 1).is(parameter.type) ||
                          token_at(each.tokens, each.tokens.size() - 2).is(parameter.type);
    return !each.is_function && has_token(each.head, "struct") && is_named &&
           !is_keyword(parameter.type) &&
           std::ranges::any_of(split_top_level(each.body), is_pointer);
  });
}

void name_parameters(TemplateDraft& draft) {
  for (const Variable& parameter : draft.kernel.parameters) {
    const bool is_flat = parameter.indirections <= std::max<int>(std::ssize(parameter.extents), 1);
    if (!is_flat || parameter.type.find_first_of("&(.") != std::string::npos ||
        holds_pointer(draft.file, parameter)) {
      throw InputError(draft.kernel.position,
                       fmt::format("a template cannot pass {}, which is neither a flat array nor a "
                                   "value without pointers",
                                   quote(parameter.name)),
                       "`tuner capture` reads structs with pointers from the running program");
    }
    draft.arguments[parameter.name] = draft.new_name(parameter.name);
    const auto type = draft.file.builtin(parameter.type);
    if (parameter.indirections == 0 && type && type->lanes == 1 && !is_floating(type->scalar) &&
        type->scalar != Scalar::boolean) {
      // An offset of 0 is no size.
      const std::size_t index = &parameter - draft.kernel.parameters.data();
      if (canonical(draft.launch.argument(index)) == "0" &&
          !draft.pragmas.makes_size_of(parameter.name)) {
        draft.constants[parameter.name] = 0;
      } else {
        draft.integers.insert(parameter.name);
      }
    }
  }
}

// So that a run does a few million steps, however many nested loops and axes it has.
void guess_sizes(TemplateDraft& draft) {
  const auto is_small = [](const Size& size) {
    return name_has(size.name, {"radius", "filter", "mask", "kernel", "ksize", "iter", "step",
                                "channel", "batch", "offset", "shift", "pad"});
  };
  const auto is_pitch = [](const Size& size) {
    return size.value.empty() &&
           (size.name.starts_with("ld") || name_has(size.name, {"pitch", "stride"}));
  };
  const auto is_large = [&](const Polynomial& value) {
    return std::ranges::any_of(draft.sizes, [&](const Size& size) {
      return !is_small(size) && value.mentions(size.name);
    });
  };
  std::size_t depth = 0;
  for (const Axis& axis : draft.axes) {
    // A quotient such as (a * b / 4) has the degree 1.
    const auto multiplies = [&](const Size& size) {
      return axis.extent.terms().size() == 1 && !is_small(size) && axis.extent.mentions(size.name);
    };
    const std::size_t factors = std::ranges::count_if(draft.sizes, multiplies);
    depth += is_large(axis.extent) ? std::max(axis.extent.degree(), factors) : 0;
  }
  const bool has_loop = std::ranges::any_of(draft.body.bounds, [&](const Bound& bound) {
    return bound.ends_loop && is_large(bound.most) &&
           bound.value.text().find("blockIdx") == std::string::npos;
  });
  depth = std::max(depth + (has_loop ? 1 : 0), draft.highest_degree);
  const char* usual = depth <= 1 ? "1 << 22" : depth == 2 ? "2048" : depth == 3 ? "256" : "32";
  std::ranges::stable_partition(draft.sizes, std::not_fn(is_pitch));
  std::vector<std::string> others;
  for (Size& size : draft.sizes) {
    size.to_confirm = size.value.empty() ? "the size that matters to you" : "from the host code";
    if (is_pitch(size) && !others.empty()) {
      size.value = others.size() == 1 ? others[0] : "max(" + join(others, ", ") + ")";
      continue;
    }
    if (size.value.empty()) size.value = is_small(size) ? "3" : usual;
    others.push_back(size.name);
  }
}

Line launch_line(const TemplateDraft& draft) {
  LaunchText launch{.kernel = draft.kernel.scope + draft.kernel.name,
                    .template_arguments = draft.template_arguments,
                    .shared_bytes = draft.shared_bytes};
  for (const Axis& axis : draft.axes) {
    launch.grid.push_back(axis.grid.text());
    launch.block.push_back(axis.block.text());
  }
  for (const Variable& each : draft.kernel.parameters)
    launch.arguments.push_back(draft.arguments.at(each.name));
  if (has_token(draft.kernel.body, "this_grid") && has_token(draft.kernel.body, "sync"))
    launch.attributes.emplace_back("cooperative");
  return {launch.directive(), draft.launch_doubt};
}

std::vector<Line> param_lines(const TemplateDraft& draft, bool is_in_source) {
  std::vector<Line> lines;
  for (const Param& param : draft.params) {
    if (param.is_in_source != is_in_source) continue;
    lines.push_back({param.range.empty() ? fmt::format("fixed {} = {}", param.name, param.value)
                                         : fmt::format("param {} = {} default {}", param.name,
                                                       param.range, param.value),
                     param.to_confirm});
  }
  return lines;
}

}  // namespace

FirstTemplate first_template(const fs::path& source, const std::string& kernel,
                             const fs::path& folder, const SourceFlags& flags) {
  const CudaFile file(source, flags);
  TemplateDraft draft(file, chosen_kernel(file, source, kernel));
  add_tunables(draft);
  name_parameters(draft);
  draft.body = read_body(file, draft.kernel, draft.reader());
  add_geometry(draft);
  add_buffers(draft);
  guess_sizes(draft);

  FirstTemplate result{.kernel = draft.kernel.scope + draft.kernel.name,
                       .other_kernels = kernel_names(file)};
  std::erase(result.other_kernels, result.kernel);
  result.has_main = std::ranges::any_of(file.declarations, [](const TopLevel& each) {
    return each.is_function && has_token(each.head, "main");
  });
  TemplateText& written = result.written;
  written.text = fmt::format("// Tunes {}. Written by `tuner init`, which marks its guesses.\n\n",
                             result.kernel);
  if (const std::string options = with_flags({folder / "template"}, flags).text; !options.empty())
    written.text += fmt::format("{}\n", trim(options));
  written.add_all(param_lines(draft, true));
  written.add_all(draft.suggestions);
  written.text += fmt::format("#include \"{}\"\n\n", include_path(source, folder));
  for (const Size& size : draft.sizes)
    written.add({fmt::format("size {} = {}", size.name, size.value), size.to_confirm});
  written.add_all(param_lines(draft, false));
  written.add_all(draft.requirements);
  written.add_all(draft.data);
  written.add(launch_line(draft));
  written.add_all(draft.checks);
  return result;
}

}  // namespace tuner::init
