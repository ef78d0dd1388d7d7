// Launches everything.kt on a GPU, through its exported header and through libtuner.
// Usage: on_gpu TEMPLATE CACHE tuned|untuned

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <future>
#include <string>
#include <tuner/runtime.hpp>
#include <vector>

#include "everything.hpp"

#define REQUIRE(condition) require(condition, #condition, __LINE__)

namespace {

namespace rt = tuner::runtime;
using Origin = tuned::everything::Origin;

constexpr int tuned_size = 1 << 16;
constexpr float weights[] = {1, 2, 3, 4};

struct Affine {
  float scale;
  int shift;
  double offset;
};

void require(bool holds, const char* text, int line) {
  if (!holds) throw std::runtime_error("line " + std::to_string(line) + ": " + text);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void check(const tuned::everything::Result& result) {
  if (!result) throw std::runtime_error(result.message());
}

// The buffers of one run, `offset` elements into their allocations.
struct Problem {
  int n;
  float *x, *y, *z;
  void* workspace = nullptr;
  std::size_t workspace_bytes;
  cudaStream_t stream;

  Problem(int size, std::size_t bytes, int offset = 0) : n(size), workspace_bytes(bytes) {
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaMalloc(&workspace, bytes));
    for (float** buffer : {&x, &y, &z}) {
      check(cudaMalloc(buffer, (n + offset) * sizeof(float)));
      *buffer += offset;
    }
    std::vector<float> values(n);
    for (int i = 0; i < n; ++i) values[i] = i % 100;
    check(cudaMemcpyAsync(x, values.data(), n * sizeof(float), cudaMemcpyDefault, stream));
    spoil();
  }

  void spoil() const {
    check(cudaMemsetAsync(workspace, 0x7f, workspace_bytes, stream));
    for (float* output : {y, z}) check(cudaMemsetAsync(output, 0x7f, n * sizeof(float), stream));
  }

  // It waits for its own stream only, so a missing join shows.
  bool is_right() const {
    std::vector<float> got_y(n), got_z(n);
    check(cudaMemcpyAsync(got_z.data(), z, n * sizeof(float), cudaMemcpyDefault, stream));
    check(cudaMemcpyAsync(got_y.data(), y, n * sizeof(float), cudaMemcpyDefault, stream));
    check(cudaStreamSynchronize(stream));
    for (int i = 0; i < n; ++i) {
      if (got_y[i] != 4 * (i % 100) - 2 + 0.25f + 1.5f * weights[i % 4]) return false;
      if (got_z[i] != 0.25f * (i % 100) + 9 + 2.5f) return false;
    }
    return true;
  }
};

struct Header {
  std::size_t workspace_bytes(int n) const {
    return tuned::everything::T_float::workspace_bytes(n);
  }
  void set_weights() {
    check(tuned::everything::T_float::set_weights(weights, 4));
    check(cudaDeviceSynchronize());
  }
  Origin launch(const Problem& p) const {
    const auto result =
        tuned::everything::launch(p.n, p.x, Affine{4, -2, 0.25}, p.y, 9, __half(0.25f), p.z,
                                  p.workspace, p.workspace_bytes, p.stream);
    check(result);
    return result.origin();
  }
};

struct Library {
  rt::Kernel kernel;

  std::size_t workspace_bytes(int n) const { return kernel.workspace_bytes({n}); }
  void set_weights() { kernel.set_constant("weights", weights, 4); }
  Origin launch(const Problem& p) const {
    kernel.launch({p.n}, {p.x, Affine{4, -2, 0.25}, p.y, 9, __half(0.25f), p.z}, p.stream,
                  {p.workspace, p.workspace_bytes});
    const auto origin = kernel.lookup({p.n}).origin;
    return origin == rt::Choice::Origin::tuned     ? Origin::tuned
           : origin == rt::Choice::Origin::nearest ? Origin::nearest
                                                   : Origin::fallback;
  }
};

template <class Action>
cudaGraph_t captured(cudaStream_t stream, Action action) {
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  action();
  check(cudaStreamEndCapture(stream, &graph));
  return graph;
}

template <class Way>
void test_graph(Way& way) {
  // The code is first loaded during a capture.
  const Problem idle(1, 256);
  std::size_t bytes = 0;
  captured(idle.stream, [&] { bytes = way.workspace_bytes(5000); });
  way.set_weights();
  const Problem problem(5000, bytes);
  cudaGraphExec_t graph = nullptr;
  check(cudaGraphInstantiate(&graph,
                             captured(problem.stream,
                                      [&] {
                                        for (int run = 0; run < 2; ++run) way.launch(problem);
                                      }),
                             0));
  for (int replay = 0; replay < 3; ++replay) {
    problem.spoil();
    REQUIRE(!problem.is_right());
    check(cudaGraphLaunch(graph, problem.stream));
    REQUIRE(problem.is_right());
  }
}

template <class Way>
void test_size(const Way& way, int n, Origin expected) {
  const Problem problem(n, way.workspace_bytes(n));
  for (int run = 0; run < 10; ++run) {
    problem.spoil();
    REQUIRE(way.launch(problem) == expected);
    REQUIRE(problem.is_right());
  }
}

template <class Way>
void test_threads(const Way& way, Origin expected) {
  std::vector<std::future<void>> threads;
  for (const int n : {1, 333, 4097, 100001})
    threads.push_back(std::async(std::launch::async, [&, n] { test_size(way, n, expected); }));
  for (std::future<void>& thread : threads) thread.get();
}

// Aligned for the default, whose widest access is to a double, but not for a winner.
template <class Way>
void test_misaligned(const Way& way) {
  const Problem misaligned(tuned_size, way.workspace_bytes(tuned_size), 2);
  const Origin origin = way.launch(misaligned);
  REQUIRE(misaligned.is_right());
  if constexpr (std::is_same_v<Way, Header>) REQUIRE(origin == Origin::fallback);
}

template <class Way>
void test_overlap(const Way& way) {
  const Problem apart(4096, way.workspace_bytes(4096));
  for (const int offset : {0, 1024}) {
    Problem overlapping = apart;
    overlapping.n = 4096 - offset;
    overlapping.y = apart.x + offset;
    std::string refusal;
    try {
      way.launch(overlapping);
    } catch (const std::exception& error) {
      refusal = error.what();
    }
    REQUIRE(refusal.find("'y' overlaps 'x'") != std::string::npos);
  }
  way.launch(apart);
  REQUIRE(apart.is_right());  // So x is as it was.
}

template <class Way>
void test_reset(Way& way, Origin expected) {
  check(cudaDeviceReset());
  way.set_weights();
  test_size(way, 777, expected);
}

template <class Way>
void test(const char* name, Way way, bool is_tuned) {
  const auto step = [&](const char* what, auto action) {
    try {
      action();
      std::printf("%s %s: right\n", name, what);
    } catch (const std::exception& error) {
      std::printf("%s %s: %s\n", name, what, error.what());
    }
  };
  const Origin elsewhere = is_tuned ? Origin::nearest : Origin::fallback;
  step("graph", [&] { test_graph(way); });
  step("size", [&] { test_size(way, tuned_size, is_tuned ? Origin::tuned : Origin::fallback); });
  step("threads", [&] { test_threads(way, elsewhere); });
  step("misaligned", [&] { test_misaligned(way); });
  step("range", [&] {
    test_size(way, 4 * tuned_size, elsewhere);
    test_size(way, 4 * tuned_size + 1, Origin::fallback);
  });
  step("overlap", [&] { test_overlap(way); });
  step("reset", [&] { test_reset(way, elsewhere); });
}

}  // namespace

int main(int, char** argv) try {
  const bool is_tuned = std::string(argv[3]) == "tuned";
  test("header", Header{}, is_tuned);
  rt::Options options;
  options.cache = argv[2];
  options.fixed = {{"T", "float"}};
  test("library", Library{rt::Kernel(argv[1], options)}, is_tuned);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
