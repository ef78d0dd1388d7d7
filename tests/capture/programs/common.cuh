// Each program writes the kernel's first result to out.bin, and prints the kernel's time.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

inline void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorName(status));
  exit(1);
}

template <class T>
T* fill(T* target, size_t count, float least = -1, float most = 1) {
  static unsigned state = 1;
  std::vector<T> values(count);
  for (T& value : values) {
    state = state * 1664525 + 1013904223;
    value = T(least + (most - least) * ((state >> 8) / 16777216.0f));
  }
  require(cudaMemcpy(target, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  require(cudaDeviceSynchronize());
  return target;
}

template <class T>
T* filled(size_t count, float least = -1, float most = 1) {
  T* made = nullptr;
  require(cudaMalloc(&made, count * sizeof(T)));
  return fill(made, count, least, most);
}

template <class T, class Launch>
void run_and_time(const T* result, size_t count, Launch launch, cudaStream_t stream = 0) {
  launch();
  require(cudaDeviceSynchronize());
  std::vector<T> values(count);
  require(cudaMemcpy(values.data(), result, count * sizeof(T), cudaMemcpyDefault));
  FILE* file = fopen("out.bin", "wb");
  fwrite(values.data(), sizeof(T), count, file);
  fclose(file);
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  std::vector<float> times(9);
  for (float& time : times) {
    launch();
    cudaEventRecord(start, stream);
    for (int turn = 0; turn < 5; ++turn) launch();
    cudaEventRecord(stop, stream);
    require(cudaEventSynchronize(stop));
    cudaEventElapsedTime(&time, start, stop);
  }
  require(cudaGetLastError());
  std::sort(times.begin(), times.end());
  printf("%.2f us\n", times[4] * 200);
}
