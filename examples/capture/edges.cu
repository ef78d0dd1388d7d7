// An ordinary program, for `tuner capture`: it finds the edges in pictures of three sizes.
#include <cstdio>
#include <vector>

__global__ void blur(float* out, const float* in, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx)
      sum += in[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
  }
  out[y * width + x] = sum / 9;
}

__global__ void subtract(float* blurred, const float* picture, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) blurred[i] = picture[i] - blurred[i];
}

int main() {
  for (const int2 size : {int2{1280, 720}, int2{1920, 1080}, int2{3840, 2160}}) {
    const int n = size.x * size.y;
    std::vector<float> pixels(n);
    for (int i = 0; i < n; ++i) pixels[i] = float(i % 251) * float(i % 7) / 1500;
    float *picture, *edges;
    cudaMalloc(&picture, n * sizeof(float));
    cudaMalloc(&edges, n * sizeof(float));
    cudaMemcpy(picture, pixels.data(), n * sizeof(float), cudaMemcpyDefault);
    for (int frame = 0; frame < 100; ++frame) {
      blur<<<dim3((size.x + 7) / 8, (size.y + 7) / 8), dim3(8, 8)>>>(edges, picture, size.x,
                                                                     size.y);
      subtract<<<(n + 255) / 256, 256>>>(edges, picture, n);
    }
    if (cudaMemcpy(pixels.data(), edges, n * sizeof(float), cudaMemcpyDefault) != cudaSuccess)
      return 1;
    std::printf("%d x %d: %.4f\n", size.x, size.y, pixels[n / 2]);
    cudaFree(picture);
    cudaFree(edges);
  }
}
