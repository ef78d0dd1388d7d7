"""Tunes an RMS norm against PyTorch's own, then calls it like any other operation."""

import torch

import tuner

TEMPLATE = r"""
#include <cuda_fp16.h>

#pragma tuner size   (rows, cols) = (4096, 4096)
#pragma tuner param  BLOCK  = 32..1024 times 2
#pragma tuner param  UNROLL = 1, 2, 4, 8
#pragma tuner in     __half x[rows * cols]
#pragma tuner in     __half weight[cols]
#pragma tuner out    __half y[rows * cols]
#pragma tuner value  float eps = 1e-6f
#pragma tuner launch rms_norm<<<rows, BLOCK>>>(y, x, weight, cols, eps)

__global__ void rms_norm(__half* y, const __half* x, const __half* weight, int cols, float eps) {
  __shared__ float of_warp[BLOCK / 32];
  x += size_t(blockIdx.x) * cols;
  y += size_t(blockIdx.x) * cols;

  float squares = 0;
#pragma unroll UNROLL
  for (int c = threadIdx.x; c < cols; c += BLOCK) squares += float(x[c]) * float(x[c]);
  for (int step = 16; step > 0; step /= 2) squares += __shfl_xor_sync(~0u, squares, step);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = squares;
  __syncthreads();
  squares = 0;
  for (int warp = 0; warp < BLOCK / 32; ++warp) squares += of_warp[warp];

  const float scale = rsqrtf(squares / cols + eps);
#pragma unroll UNROLL
  for (int c = threadIdx.x; c < cols; c += BLOCK) y[c] = float(x[c]) * scale * float(weight[c]);
}
"""
EPS = 1e-6


def by_torch(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.rms_norm(x, weight.shape, weight, EPS)


def main() -> None:
    x = torch.randn(4096, 4096, dtype=torch.float16, device="cuda")
    weight = torch.rand(4096, dtype=torch.float16, device="cuda")
    (result,) = tuner.tune(
        TEMPLATE, inputs={"x": x, "weight": weight}, expected={"y": by_torch(x, weight)}
    )
    assert result.best is not None
    print(f"best of {len(result.variants)}: {result.best.params}, {result.best.time_us:.1f} us")

    # At another size, the nearest verdict runs. It is queued on whichever stream is current.
    kernel = tuner.Kernel(TEMPLATE)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.randn(1000, 4096, dtype=torch.float16, device="cuda")
        torch.testing.assert_close(kernel(x, weight, EPS), by_torch(x, weight))
    print("it agrees with PyTorch")


if __name__ == "__main__":
    torch.manual_seed(0)  # The same arrays, so that a second run measures nothing.
    main()
