#include "tuner/api/default_compiler.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/api/worker_program.hpp"
#include "tuner/backend/value_probe.hpp"
#include "tuner/backend/variant_program.hpp"
#include "tuner/planning/alignment.hpp"
#include "tuner/workers/compile/compile_options.hpp"
#include "tuner/workers/device/oracle.hpp"
#include "tuner/workers/device/oracle_program.hpp"

namespace tuner {
namespace {

CompilePool::Settings one_worker(const DeviceInfo& device, const std::filesystem::path& program) {
  return pool_settings({.worker_program = worker_program(program), .jobs = 1}, backend_of(device));
}

// A kernel, since a fill need not be a constant expression: `__half sums[n] = 1.0f`.
void add_fill_code(Program& program, const Instance& instance) {
  std::string statements;
  for (const Buffer& buffer : instance.kt.buffers) {
    if (!has_computed_fill(buffer)) continue;
    const std::string name = "tuner_fill_of_" + buffer.name;
    program.source += fmt::format("\nusing {0}_type ={1};\n__device__ {0}_type {0};\n", name,
                                  placed({instance.expand(buffer.type.text), buffer.position}));
    statements += fmt::format("{{ const {0}_type tuner_fill ={1}; {0} = tuner_fill; }}\n", name,
                              placed(std::get<Formula>(buffer.init).code));
    program.variables.push_back(name);
  }
  program.source += value_probes(instance);
  for (const Value& value : instance.kt.values) {
    if (!needs_probe(value)) continue;
    program.source += fmt::format(
        "__device__ unsigned char tuner_images_{0}[tuner_probe_bytes_{0} + "
        "!tuner_probe_bytes_{0}];\n",
        value.name);
    statements += fmt::format("tuner_probe_{0}(tuner_images_{0});\n", value.name);
    program.variables.push_back("tuner_images_" + value.name);
  }
  program.source += "__global__ void tuner_set_fills() {\n" + statements + "}\n";
  program.kernels.emplace_back("&tuner_set_fills");
}

}  // namespace

Build compile_build(const Instance& instance, const DeviceInfo& device,
                    const std::filesystem::path& program) {
  const Template& kt = instance.kt;
  Program source = program_alone(instance, arch_for(kt, device));
  source.wants_ptx = !backend_of(device).capabilities().runs_on_host;
  const auto unknowns = std::ranges::count_if(kt.buffers, has_computed_fill) +
                        std::ranges::count_if(kt.values, needs_probe);
  if (unknowns != 0) add_fill_code(source, instance);
  EventLoop loop;
  Binary binary = CompilePool(one_worker(device, program), loop).compile(source).binary;
  if (!binary.ok) throw compile_error(kt, binary.log);

  Build build{instance.configuration, interfaces_in(binary, {&instance, 1}, kt.launches).front(),
              std::move(binary.image), alignment_for(kt, device.arch, binary.ptx)};
  for (const Buffer& buffer : kt.buffers) {
    const bool is_filled =
        buffer.role == Buffer::Role::scratch && std::holds_alternative<Formula>(buffer.init);
    build.fills.push_back(
        {std::string(is_filled ? 1 : 0, '\0'), build.interface.buffers.at(build.fills.size())});
  }
  build.layouts.resize(kt.values.size());
  if (unknowns != 0) {
    build.fill_code = {binary.kernels.back().symbol,
                       {binary.variables.end() - unknowns, binary.variables.end()}};
  }
  return build;
}

std::vector<std::int64_t> compile_type_sizes(const Template& kt, const Problem& problem,
                                             const DeviceInfo& device,
                                             const std::filesystem::path& program) {
  EventLoop loop;
  CompilePool pool(one_worker(device, program), loop);
  const auto size_of = compiled_sizes(kt, problem, arch_for(kt, device), pool);
  std::vector<std::int64_t> sizes;
  while (sizes.size() < kt.sized_types.size()) sizes.push_back(size_of(sizes.size()));
  return sizes;
}

}  // namespace tuner
