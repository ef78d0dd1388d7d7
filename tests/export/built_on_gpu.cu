// Launches built.kt and described.kt through their headers and through libtuner, directly and in
// graphs. Its arguments are their folder and the cache.

#include <cstdio>
#include <cstdlib>
#include <string>
#include <tuner/runtime.hpp>

#include "built.hpp"
#include "described.hpp"

namespace {

cudaStream_t stream;

void require(bool holds, const char* what) {
  if (holds) return;
  std::printf("failed: %s (%s)\n", what, cudaGetErrorString(cudaGetLastError()));
  std::exit(0);
}

template <class Result>
void require(const Result& result) {
  require(bool(result), result.message());
}

float* counting(int count) {
  float* numbers = nullptr;
  require(cudaMallocManaged(&numbers, 2 << 20) == cudaSuccess, "allocation");
  for (int i = 0; i < count; ++i) numbers[i] = i;
  return numbers;
}

template <class Launch>
void run(bool in_graph, Launch launch) {
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  if (in_graph) cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  launch();
  if (in_graph) {
    require(cudaStreamEndCapture(stream, &graph) == cudaSuccess, "capture");
    require(cudaGraphInstantiate(&runnable, graph) == cudaSuccess, "instantiation");
    cudaGraphLaunch(runnable, stream);
  }
  require(cudaStreamSynchronize(stream) == cudaSuccess, "the run");
}

void try_built(const tuner::runtime::Kernel* kernel, bool in_graph, int steps, bool has_bias) {
  constexpr int n = 100;
  float *u = counting(n), *bias = has_bias ? counting(n + 4) : nullptr;
  float *total = counting(1), *workspace = counting(1024);
  run(in_graph, [&] {
    if (kernel)
      return kernel->launch({n, steps}, {u, bias, total, 0.5f}, stream, {workspace, 4096});
    require(tuned::built::launch(n, steps, u, bias, total, 0.5f, workspace, 4096, stream));
  });
  for (int i = 0; i < n; ++i) require(u[i] == i + steps * ((has_bias ? i + 4 : 0) + 0.5f + n), "u");
  require(*total == 2 * n, "total");
}

void try_described(const tuner::runtime::Kernel* kernel, bool in_graph) {
  constexpr int rows = 16, cols = 128;
  float *x = nullptr, *y = counting(rows * cols);
  cudaMalloc(&x, rows * cols * sizeof(float));
  cudaMemcpy(x, y, rows * cols * sizeof(float), cudaMemcpyDefault);
  cudaDeviceSynchronize();
  run(in_graph, [&] {
    if (kernel) return kernel->launch({rows, cols}, {x, y}, stream);
    require(tuned::described::launch(rows, cols, x, y, stream));
  });
  for (int i = 0; i < rows * cols; ++i)
    require(y[i] == (i ^ 32) + 2 * i + (i % cols ? 4 * (i - 1) : 0) + 1, "y");
}

}  // namespace

int main(int, char** words) {
  cudaStreamCreate(&stream);
  tuner::runtime::Options options;
  options.cache = words[2];
  const tuner::runtime::Kernel built(std::string(words[1]) + "/built.kt", options);
  const tuner::runtime::Kernel described(std::string(words[1]) + "/described.kt", options);
  for (const bool by_library : {false, true}) {
    for (const bool in_graph : {true, false}) {
      try_built(by_library ? &built : nullptr, in_graph, 3, true);
      try_built(by_library ? &built : nullptr, in_graph, 2, false);
      try_described(by_library ? &described : nullptr, in_graph);
    }
  }
  std::puts("right");
}
