// Tunes sum.kt into sum.db, which a second run finds there, and launches it.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <string_view>
#include <tuner/runtime.hpp>
#include <vector>

namespace rt = tuner::runtime;

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// Memory of the GPU, or of the host for the cpu device.
std::shared_ptr<int> allocate(std::size_t bytes, bool on_cpu) {
  if (on_cpu) return {static_cast<int*>(std::malloc(bytes)), &std::free};
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return {static_cast<int*>(memory), &cudaFree};
}

void copy(int* to, const int* from, std::size_t count, bool on_cpu) {
  if (on_cpu) {
    std::copy_n(from, count, to);
  } else {
    check(cudaMemcpy(to, from, count * sizeof(int), cudaMemcpyDefault));
  }
}

bool is_right(const rt::Kernel& sum, int n, bool on_cpu) {
  std::vector<int> numbers(n);
  for (int i = 0; i < n; ++i) numbers[i] = i % 101 - 49;
  const int expected = std::accumulate(numbers.begin(), numbers.end(), 0);
  const auto x = allocate(n * sizeof(int), on_cpu);
  const auto total = allocate(sizeof(int), on_cpu);
  copy(x.get(), numbers.data(), n, on_cpu);

  const std::size_t workspace_bytes = sum.workspace_bytes({n});
  const auto workspace = allocate(workspace_bytes, on_cpu);
  sum.launch({n}, {x.get(), total.get()}, nullptr, {workspace.get(), workspace_bytes});

  int got = 0;
  copy(&got, total.get(), 1, on_cpu);
  const rt::Choice choice = sum.lookup({n});
  std::printf("n = %d: %s (BLOCK=%s, %s)\n", n, got == expected ? "right" : "WRONG",
              choice.params.at("BLOCK").c_str(),
              choice.origin == rt::Choice::Origin::tuned ? "tuned" : "not tuned for this size");
  return got == expected;
}

}  // namespace

int main(int argc, char** argv) try {
  const bool on_cpu = argc > 1 && std::string_view(argv[1]) == "--cpu";
  if (int gpus = 0; !on_cpu && (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0)) {
    std::puts("There is no GPU here, so nothing was run. Try --cpu.");
    return 0;
  }
  rt::Options options;
  options.cache = "sum.db";
  options.device = on_cpu ? rt::Device::cpu() : rt::Device::current();

  rt::TuneOptions tuning;
  tuning.cache = options.cache;
  tuning.device = options.device;
  if (on_cpu) tuning.most_configurations = 3;
  tuning.on_progress = [shown = std::size_t{0}](const rt::Progress& progress) mutable {
    if (progress.done > shown && progress.best_time_us) {
      std::printf("%zu tried, best %.1f us\n", progress.done, *progress.best_time_us);
      shown = progress.done;
    }
    return true;  // False would cancel.
  };
  if (!rt::tune(SUM_TEMPLATE, tuning).front().best) throw std::runtime_error("no variant is right");

  rt::Kernel sum(SUM_TEMPLATE, options);
  sum.on_notice([](std::string_view notice) {
    std::fprintf(stderr, "%.*s\n", static_cast<int>(notice.size()), notice.data());
  });
  const bool at_tuned_size = is_right(sum, 1 << 20, on_cpu);
  const bool at_other_size = is_right(sum, 777777, on_cpu);
  return at_tuned_size && at_other_size ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
