#include "tuner/backend/cpu/compile/unsupported.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "tuner/support/text.hpp"

namespace tuner::cpu {
namespace {

struct Feature {
  std::string_view name;
  std::string_view spellings;  // Separated by spaces; a final * stands for any ending.
};

// The first that matches is used.
constexpr Feature headers[] = {
    {"tensor cores", "mma.h crt/mma.h cute/* cutlass/*"},
    {"CUB", "cub/*"},
    {"Thrust", "thrust/*"},
    {"inline PTX", "cuda/ptx"},
    {"asynchronous barriers and pipelines", "cuda/barrier cuda/pipeline cuda_awbarrier*"},
    {"8-bit and smaller floating-point types", "cuda_fp8.h cuda_fp6.h cuda_fp4.h"},
    {"textures and surfaces", "texture_types.h texture_fetch_functions.h surface_types.h"},
    {"cuRAND", "curand.h curand_kernel.h"},
    {"this part of the CUDA toolkit", "cuda/* cooperative_groups/* nv/* cublas* cufft*"},
};

constexpr Feature names[] = {
    {"textures and surfaces",
     "cudaTextureObject_t cudaSurfaceObject_t tex1Dfetch tex1D tex2D tex3D tex1DL* tex2DL* tex3DL* "
     "surf1Dread surf2Dread surf3Dread surf1Dwrite surf2Dwrite surf3Dwrite"},
    {"a launch from a kernel", "cudaLaunchDevice cudaStreamTailLaunch cudaStreamFireAndForget"},
    {"tensor maps", "CUtensorMap"},
    {"thread block clusters", "__cluster* this_cluster cluster_group"},
    {"address space conversions", "__cvta_* __isShared __isGlobal __isConstant __isLocal"},
    {"named barriers", "__barrier_sync*"},
    {"programmatic dependent launch",
     "cudaGridDependencySynchronize cudaTriggerProgrammaticLaunchCompletion"},
};

std::optional<std::string> find_refusal(std::span<const Feature> features, std::string_view word) {
  const auto matches = [&](std::string_view pattern) {
    return pattern.ends_with('*') ? word.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : word == pattern;
  };
  for (const Feature& feature : features) {
    if (std::ranges::any_of(split(feature.spellings, ' '), matches)) {
      return refusal(feature.name, word);
    }
  }
  return std::nullopt;
}

}  // namespace

std::string refusal(std::string_view feature, std::string_view spelling) {
  return fmt::format("{} {} ({}); use a GPU", refusal_opening, feature, spelling);
}

std::optional<std::string> refusal_of_header(std::string_view header) {
  return find_refusal(headers, header);
}

std::optional<std::string> refusal_of_name(std::string_view identifier) {
  return find_refusal(names, identifier);
}

bool mentions_refused_name(std::string_view text) {
  for (const Feature& feature : names) {
    for (const std::string_view pattern : split(feature.spellings, ' ')) {
      if (contains(text, pattern.substr(0, pattern.find('*')))) return true;
    }
  }
  return false;
}

}  // namespace tuner::cpu
