__global__ void halve(float* image, int skip) {
  const int width = gridDim.x * 16;
  for (int k = 0; k < 16; k += 4)
    image[skip + (blockIdx.y * 16 + threadIdx.y + k) * width + blockIdx.x * 16 + threadIdx.x] /= 2;
}

int main() {
  float* image;
  cudaMalloc(&image, 128 * 64 * sizeof(float));
  halve<<<dim3(8, 4), dim3(16, 4)>>>(image, 0);
}
