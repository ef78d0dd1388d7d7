#include "tuner/tune/portable_defaults.hpp"

#include <fmt/core.h>

#include <map>

#include "tuner/backend/cuda/nvrtc/toolkit.hpp"
#include "tuner/backend/variant_program.hpp"
#include "tuner/language/compile_log.hpp"
#include "tuner/language/parse.hpp"
#include "tuner/workers/compile/compile_options.hpp"
#include "tuner/workers/device/oracle.hpp"

namespace tuner {
namespace {

void require_nvrtc(const Template& kt) {
  try {
    static_cast<void>(find_toolkit());
  } catch (const Unavailable&) {
    throw NoResult(fmt::format("{} was tuned only on the CPU, and there is no NVRTC to compile its "
                               "default for a GPU",
                               kt.name),
                   "tune it on a GPU, set CUDA_HOME to a CUDA toolkit, or use --format config");
  }
}

// For the oldest target that has what the kernel uses, so that the most GPUs can run it.
Binary compile_to_ptx(const Instance& instance, CompilePool& pool) {
  const Template& kt = instance.kt;
  Binary binary;
  for (const std::string& arch :
       kt.archs.empty() ? std::vector<std::string>{"sm_75", "sm_80", "sm_90"} : kt.archs) {
    Program program = program_alone(instance, arch);
    program.wants_ptx = true;
    binary = pool.compile(program).binary;
    if (binary.ok) return binary;
  }
  throw compile_error(kt, final_log(instance, binary.log));
}

}  // namespace

void compile_defaults(const Template& original, std::span<StoredVerdict> verdicts,
                      const CompileOptions& options) {
  require_nvrtc(original);
  // This copy knows no paths, which an `assert` would put into the code.
  const Template kt = parse_stored(original.files);
  EventLoop loop;
  CompilePool pool(pool_settings(options, cuda_backend()), loop);
  std::map<std::string, Binary> compiled;
  for (auto& [task, problem, verdict, code] : verdicts) {
    if (!verdict.by_default.timing) continue;
    const Instance instance{kt, problem, verdict.by_default.configuration};
    Binary& binary = compiled[instance.fixed_definitions() + describe(kt, instance.configuration)];
    if (!binary.ok) binary = compile_to_ptx(instance, pool);
    code.default_ptx = binary.ptx;
    verdict.by_default.interface = interfaces_in(binary, {&instance, 1}, kt.launches).front();
  }
}

}  // namespace tuner
