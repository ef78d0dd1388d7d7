// A PyTorch extension with packed accessors.
#include <ATen/ATen.h>
#include <ATen/cuda/CUDAContext.h>
#include <torch/library.h>
#include <torch/types.h>

namespace {

template <class scalar_t>
__global__ void gate_kernel(
    const torch::PackedTensorAccessor32<scalar_t, 3, torch::RestrictPtrTraits> pairs,
    torch::PackedTensorAccessor32<scalar_t, 2, torch::RestrictPtrTraits> gated) {
  const int row = blockIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
  if (col < gated.size(1)) gated[row][col] = pairs[row][0][col] * tanhf(pairs[row][1][col]);
}

at::Tensor gate(const at::Tensor& pairs) {
  at::Tensor gated = at::empty({pairs.size(0), pairs.size(2)}, pairs.options());
  gate_kernel<float>
      <<<dim3((pairs.size(2) + 63) / 64, pairs.size(0)), 64, 0, at::cuda::getCurrentCUDAStream()>>>(
          pairs.packed_accessor32<float, 3, torch::RestrictPtrTraits>(),
          gated.packed_accessor32<float, 2, torch::RestrictPtrTraits>());
  return gated;
}

}  // namespace

TORCH_LIBRARY(sample, library) { library.def("gate", gate); }
