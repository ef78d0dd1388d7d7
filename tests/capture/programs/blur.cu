// A struct with pointers into one allocation, and a filter in constant memory.
#include "common.cuh"

namespace {

struct Images {
  const float* __restrict__ source;
  float* __restrict__ target;
  int2 extent;
  float gain;
};

__constant__ float weights[3][3];

__global__ void blur(const Images p) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= p.extent.x || y >= p.extent.y) return;
  float sum = 0;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      const int column = min(max(x + dx, 0), p.extent.x - 1),
                row = min(max(y + dy, 0), p.extent.y - 1);
      sum += weights[dy + 1][dx + 1] * p.source[row * p.extent.x + column];
    }
  }
  p.target[y * p.extent.x + x] = p.gain * sum;
}

}  // namespace

int main() {
  const int width = 5000, height = 3001, room = 15'100'032;
  float* arena = filled<float>(3 * room);
  const float taps[9] = {1, 2, 1, 2, 4, 2, 1, 2, 1};
  require(cudaMemcpyToSymbol(weights, taps, sizeof(taps)));
  const Images p{arena + 1024, arena + 1024 + room, {width, height}, 1 / 16.0f};
  run_and_time(p.target, width * height,
               [&] { blur<<<dim3((width + 7) / 8, (height + 7) / 8), dim3(8, 8)>>>(p); });
}
