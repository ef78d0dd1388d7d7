#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "tuner/import/init/cuda_file.hpp"
#include "tuner/import/init/host_launch.hpp"
#include "tuner/import/init/kernel_body.hpp"
#include "tuner/import/init/pragmas.hpp"
#include "tuner/import/template_text.hpp"

namespace tuner::init {

// A `param` or a `fixed`.
struct Param {
  std::string name;
  std::string value;  // The default.
  std::string range;  // Empty for a `fixed`.
  std::string to_confirm;
  bool is_in_source = false;  // Whether the source must see it as a macro.
};

struct Size {
  std::string name;
  std::string value;  // Empty until it is known or guessed.
  std::string to_confirm;
};

// How one of x, y and z is covered.
struct Axis {
  bool is_used = false;
  bool is_exact = false;  // The stride divides the extent.
  Polynomial block = 1;
  Polynomial stride = 1;  // From one block to the next.
  Polynomial extent = 1;
  Polynomial grid = 1;
};

// A first template in the making. Each of the steps below adds to it, in their order.
struct TemplateDraft {
  TemplateDraft(const CudaFile& source, const KernelDefinition& chosen)
      : file(source), kernel(chosen), launch(source, chosen), pragmas(read_pragmas(chosen)) {}

  // `wanted`, or something like it if the template or a macro of the source has that name.
  [[nodiscard]] std::string new_name(std::string wanted);
  // Knows params, the file's constants and the kernel's integer parameters.
  [[nodiscard]] NameReader reader() const;
  // Of host code, in params and numbers.
  [[nodiscard]] std::optional<Polynomial> host_value(Tokens expression) const;
  // Likewise, but what the launch passes for an integer parameter stands for that parameter.
  [[nodiscard]] std::optional<Polynomial> host_formula(Tokens expression) const;
  // An expression of a pragma, in the template's names.
  [[nodiscard]] std::string stated_text(Tokens expression) const;
  [[nodiscard]] Polynomial stated(Tokens expression) const;
  // With each param at its default, and each size that the host code gives.
  [[nodiscard]] std::optional<std::int64_t> nominal(std::optional<Polynomial> value) const;
  [[nodiscard]] bool depends_on_param(const Polynomial& value) const;
  [[nodiscard]] bool depends_on_size(const Polynomial& value) const;
  // With blockDim and gridDim filled in.
  [[nodiscard]] Polynomial in_template_terms(Polynomial value) const;

  const CudaFile& file;
  const KernelDefinition& kernel;
  HostLaunch launch;
  Pragmas pragmas;
  std::set<std::string> taken;
  std::map<std::string, Polynomial> constants;   // By their names in the source; params too.
  std::map<std::string, std::string> arguments;  // The template's name for each parameter.
  std::set<std::string> integers;                // The parameters that are integers.

  std::vector<Param> params;
  std::vector<Line> suggestions;  // Params that need a change in the source.
  std::vector<std::string> template_arguments;
  KernelBody body;
  std::vector<Size> sizes;
  std::array<Axis, 3> axes;
  std::string shared_bytes;
  std::string launch_doubt;
  std::vector<Line> requirements;
  std::vector<Line> data;
  std::vector<Line> checks;
  std::size_t highest_degree = 1;  // Among the buffers' lengths.
};

void add_tunables(TemplateDraft& draft);
void add_geometry(TemplateDraft& draft);
void add_buffers(TemplateDraft& draft);

bool looks_tunable(std::string_view name);
// Whether a kernel with this canonical() body cuts a flat block into rows of that length, and its
// grid has two axes.
bool is_side_of_block(std::string_view code, std::string_view name);
// Whether `name`, in any case, holds one of the lower-case `parts`.
bool name_has(std::string_view name, std::initializer_list<std::string_view> parts);
bool name_is(std::string_view name, std::initializer_list<std::string_view> names);

}  // namespace tuner::init
