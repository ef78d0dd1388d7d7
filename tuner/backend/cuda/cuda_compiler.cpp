#include "tuner/backend/cuda/cuda_compiler.hpp"

#include <fmt/core.h>

#include <map>

#include "tuner/backend/cuda/nvrtc/nvrtc_compiler.hpp"
#include "tuner/backend/cuda/nvrtc/toolkit.hpp"
#include "tuner/support/error.hpp"

namespace tuner {
namespace {

std::string_view arch_of(const Program& program) {
  constexpr std::string_view flag = "--gpu-architecture=";
  for (const std::string_view option : program.options) {
    if (option.starts_with(flag)) return option.substr(flag.size());
  }
  return {};
}

// pip and conda split a toolkit into packages, and PyTorch brings only some of them.
void require_headers_named_in(std::string_view log, const Toolkit& toolkit) {
  struct Package {
    std::vector<std::string_view> prefixes;
    const char* sample;
    const char* for_12;
    const char* for_13;
  };
  static const std::vector<Package> packages = {
      {{"cuda_fp", "cuda_bf", "cuda_runtime", "cooperative_groups", "mma.h", "math_constants.h"},
       "cuda_fp16.h",
       "nvidia-cuda-runtime-cu12",
       "nvidia-cuda-runtime"},
      {{"cuda/", "cub/", "nv/", "thrust/"},
       "nv/target",
       "nvidia-cuda-cccl-cu12",
       "nvidia-cuda-cccl"},
      {{"crt/"}, "crt/mma.h", "nvidia-cuda-nvcc-cu12", "nvidia-cuda-crt"}};
  constexpr std::string_view label = "cannot open source file \"";
  const std::size_t at = log.find(label);
  if (at == std::string_view::npos) return;
  log.remove_prefix(at + label.size());
  const std::string_view name = log.substr(0, log.find('"'));
  for (const Package& package : packages) {
    for (const std::string_view prefix : package.prefixes) {
      if (!name.starts_with(prefix) || toolkit.has_header(package.sample)) continue;
      throw Unavailable(
          fmt::format("the source needs CUDA's header <{}>, which is not installed with {}", name,
                      toolkit.library.native()),
          fmt::format("name a whole toolkit in CUDA_HOME; or, if this one came from pip: pip "
                      "install '{}=={}.*'",
                      toolkit.major == 12 ? package.for_12 : package.for_13, toolkit.version));
    }
  }
}

class CudaCompiler final : public Compiler {
 public:
  explicit CudaCompiler(std::filesystem::path folder) : folder_(std::move(folder)) {
    // Without a choice to make, NVRTC is loaded before the first program comes.
    if (toolkits_.size() == 1) compiler_of(toolkits_.front());
  }

  Binary compile(const Program& program) override {
    const Toolkit& toolkit = toolkit_for(arch_of(program), toolkits_);
    const ToolkitInUse in_use(toolkit);
    Binary binary = compiler_of(toolkit).compile(program);
    if (binary.ok) return binary;
    // Neither of these is the variant's fault.
    require_toolkit_for(arch_of(program), toolkits_);
    require_headers_named_in(binary.log, toolkit);
    return binary;
  }

 private:
  Compiler& compiler_of(const Toolkit& toolkit) {
    std::unique_ptr<Compiler>& compiler = compilers_[&toolkit];
    if (!compiler) compiler = make_nvrtc_compiler(folder_);
    return *compiler;
  }

  std::filesystem::path folder_;
  std::vector<Toolkit> toolkits_ = usable_toolkits();
  std::map<const Toolkit*, std::unique_ptr<Compiler>> compilers_;
};

}  // namespace

std::unique_ptr<Compiler> make_cuda_compiler(const std::filesystem::path& folder) {
  return std::make_unique<CudaCompiler>(folder);
}

}  // namespace tuner
