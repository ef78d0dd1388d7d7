// A PyTorch extension with raw pointers of a dispatched type.
#include <ATen/ATen.h>
#include <ATen/cuda/CUDAContext.h>
#include <torch/library.h>
#include <torch/types.h>

namespace {

template <class scalar_t>
__global__ void rms_norm_kernel(scalar_t* out, const scalar_t* input, const scalar_t* gain,
                                float eps, int hidden) {
  __shared__ float partial[32];
  const int64_t start = int64_t(blockIdx.x) * hidden;
  float sum = 0;
  for (int col = threadIdx.x; col < hidden; col += blockDim.x) {
    const float value = input[start + col];
    sum += value * value;
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0u, sum, lanes);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  sum = 0;
  for (int warp = 0; warp < blockDim.x / 32; ++warp) sum += partial[warp];
  const float scale = rsqrtf(sum / hidden + eps);
  for (int col = threadIdx.x; col < hidden; col += blockDim.x)
    out[start + col] = scalar_t(input[start + col] * scale) * gain[col];
}

at::Tensor rms_norm(const at::Tensor& input, const at::Tensor& gain) {
  at::Tensor out = at::empty_like(input);
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(input.scalar_type(), "rms_norm", [&] {
    rms_norm_kernel<scalar_t><<<input.size(0), 1024, 0, at::cuda::getCurrentCUDAStream()>>>(
        out.data_ptr<scalar_t>(), input.data_ptr<scalar_t>(), gain.data_ptr<scalar_t>(), 1e-6f,
        input.size(1));
  });
  return out;
}

}  // namespace

TORCH_LIBRARY(sample, library) { library.def("rms_norm", rms_norm); }
