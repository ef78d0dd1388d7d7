// A 15 x 15 filter straight from global memory. It declares no flops.
#pragma tuner size     (width, height) = (4096, 4096)
#pragma tuner in       float image[(width + 14) * (height + 14)] = random(0.5, 1.5)
#pragma tuner constant float weights[15 * 15] = random(0.5, 1.5)
#pragma tuner out      float out[width * height]
#pragma tuner launch   convolve<<<dim3(ceil_div(width, 32), ceil_div(height, 8)), dim3(32, 8)>>>(out, image, width, height)

__constant__ float weights[15 * 15];

__global__ void convolve(float* out, const float* image, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int row = 0; row < 15; ++row) {
    for (int column = 0; column < 15; ++column)
      sum += image[size_t(y + row) * (width + 14) + x + column] * weights[row * 15 + column];
  }
  out[size_t(y) * width + x] = sum;
}
