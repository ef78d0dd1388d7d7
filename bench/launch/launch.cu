// Times examples/launcher/saxpy.kt through its exported header and libtuner. Run by launch.py.
// Usage: launch TEMPLATE CACHE CUBIN SYMBOL BLOCK GRID SMALL_N N...

#include <cuda.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <tuner/runtime.hpp>
#include <vector>

#include "saxpy.hpp"

namespace {

void require(bool holds, const char* step) {
  if (!holds) throw std::runtime_error(std::string(step) + " failed");
}

double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

// Like the tuner's data, since zeros take less power and can run faster.
__global__ void scatter(float* values, size_t n) {
  const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) values[i] = 0.5f + float(i * 0x9e3779b97f4a7c15 >> 40) / (1 << 24);
}

struct Buffers {
  float *x, *y, *z;

  explicit Buffers(size_t n) {
    for (float** buffer : {&x, &y, &z}) {
      require(cudaMalloc(buffer, n * sizeof(float)) == cudaSuccess, "cudaMalloc");
      scatter<<<(n + 255) / 256, 256>>>(*buffer, n);
    }
    require(cudaDeviceSynchronize() == cudaSuccess, "scatter");
  }
};

// Keeps the stream busy until the host has queued a batch.
__global__ void delay() {
  for (const long long start = clock64(); clock64() - start < 1000000;) continue;
}

// Enough to fill L2 four times.
std::vector<Buffers> copies_for(size_t n) {
  int l2_bytes = 0;
  cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0);
  std::vector<Buffers> copies;
  while (copies.size() * 3 * n * sizeof(float) < 4 * size_t(l2_bytes)) copies.emplace_back(n);
  return copies;
}

// Microseconds on the device for each launch, by the method of docs/method.md.
template <class Launch>
double device_us(size_t n, const std::vector<Buffers>& copies, cudaStream_t stream, Launch launch) {
  constexpr int batches = 11, timed = 32;
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  std::vector<double> samples;
  size_t next = 0;
  while (samples.size() < batches) {
    delay<<<1, 1, 0, stream>>>();
    for (int run = -1; run < timed; ++run) {
      if (run == 0) cudaEventRecord(start, stream);
      launch(n, copies[next++ % copies.size()]);
    }
    cudaEventRecord(stop, stream);
    require(cudaEventSynchronize(stop) == cudaSuccess, "a batch");
    float ms = 0;
    cudaEventElapsedTime(&ms, start, stop);
    samples.push_back(1e3 * ms / timed);
  }
  return median(samples);
}

// Nanoseconds on the host for each launch of a batch that is too short to fill the driver's queue.
template <class Launch>
double host_ns(size_t n, const Buffers& buffers, cudaStream_t stream, Launch launch) {
  constexpr int launches = 100;
  require(cudaStreamSynchronize(stream) == cudaSuccess, "a batch");
  const auto start = std::chrono::steady_clock::now();
  for (int run = 0; run < launches; ++run) launch(n, buffers);
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  return time.count() / launches;
}

}  // namespace

int main(int argc, char** argv) try {
  cudaStream_t stream;
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess,
          "cudaStreamCreate");
  CUmodule module;
  CUfunction function;
  require(cuModuleLoad(&module, argv[3]) == CUDA_SUCCESS, "cuModuleLoad");
  require(cuModuleGetFunction(&function, module, argv[4]) == CUDA_SUCCESS, "cuModuleGetFunction");
  const unsigned block = std::stoul(argv[5]), grid = std::stoul(argv[6]);
  tuner::runtime::Options options;
  options.cache = argv[2];
  const tuner::runtime::Kernel kernel(argv[1], options);

  float a = 2;
  const auto bare = [&](size_t n, Buffers on) {
    void* parameters[] = {&on.z, &a, &on.x, &on.y, &n};
    require(!cuLaunchKernel(function, grid, 1, 1, block, 1, 1, 0, stream, parameters, nullptr),
            "cuLaunchKernel");
  };
  const auto header = [&](size_t n, const Buffers& on) {
    require(bool(tuned::saxpy::launch(n, a, on.x, on.y, on.z, stream)), "the header's launch");
  };
  const auto library = [&](size_t n, const Buffers& on) {
    kernel.launch({n}, {a, on.x, on.y, on.z}, stream);
  };

  // Where the buffers lie has an effect of its own, so each size is timed in several places.
  for (int at = 8; at < argc; ++at) {
    const size_t n = std::stoul(argv[at]);
    for (int place = 0; place < 5; ++place) {
      const std::vector<Buffers> copies = copies_for(n);
      const double header_us = device_us(n, copies, stream, header);
      std::printf("%zu %f %f\n", n, header_us, device_us(n, copies, stream, library));
    }
  }

  // The ways take turns, and each is compared with the bare batch of its own round. The second
  // bare batch shows what the method finds where there is nothing to find.
  const size_t n = std::stoul(argv[7]);
  const Buffers buffers(n);
  auto changing = [&, turn = 0](size_t size, const Buffers& on) mutable {
    header(size - (turn = (turn + 1) % 200), on);
  };
  std::vector<double> bare_ns, again_ns, header_ns, library_ns, changing_ns;
  while (bare_ns.size() < 1001) {
    bare_ns.push_back(host_ns(n, buffers, stream, bare));
    header_ns.push_back(host_ns(n, buffers, stream, header) - bare_ns.back());
    again_ns.push_back(host_ns(n, buffers, stream, bare) - bare_ns.back());
    library_ns.push_back(host_ns(n, buffers, stream, library) - bare_ns.back());
    changing_ns.push_back(host_ns(n, buffers, stream, changing) - bare_ns.back());
  }
  std::printf("%f %f %f %f %f\n", median(bare_ns), median(again_ns), median(header_ns),
              median(library_ns), median(changing_ns));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
