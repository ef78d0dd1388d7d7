#include "tuner/workers/device/worker/microbenchmarks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "tuner/backend/backend.hpp"
#include "tuner/planning/device_limits.hpp"
#include "tuner/workers/device/tensor_benchmarks.hpp"

namespace tuner {
namespace {

constexpr std::size_t slice_alignment = 512;
constexpr unsigned never = 0x9e3779b9;

// As in microbenchmarks.cuh.
struct StreamSide {
  Address address;
  std::uint64_t share;
  std::uint32_t words;
};

std::size_t aligned_slice(double bytes) {
  return static_cast<std::size_t>(std::ceil(bytes / slice_alignment)) * slice_alignment;
}

}  // namespace

double Microbenchmarks::least_us(const Batch::Step& run, const Batching& batching,
                                 std::size_t operations, double expected_us, int samples) const {
  const Batch batch(context_, batching, operations, expected_us, batch_us_);
  double least = batch.time(run);
  for (int taken = 1; taken < samples; ++taken) least = std::min(least, batch.time(run));
  return least;
}

double Microbenchmarks::least_us(const Batch::Step& run, const Batching& batching,
                                 std::size_t operations) const {
  const double alone_us = least_us(run, {}, operations, batch_us_, 1);
  return std::min(alone_us, least_us(run, batching, operations, alone_us, samples_));
}

double Microbenchmarks::empty_us(const std::vector<Geometry>& launches, const Batching& batching) {
  const Plan plan = plan_of_launches("tuner_empty", launches);
  const Runner runner(context_.device, kernels_, plan);
  return least_us([&] { runner.run({}); }, batching, runner.operations());
}

double Microbenchmarks::gflop_per_s(Precision precision, std::string_view tensor_image) {
  constexpr std::array symbols = {"tuner_fp16", "tuner_fp32", "tuner_fp64"};
  constexpr std::int64_t block = 256;
  const bool is_tensor = is_of_tensor_cores(precision);
  const double lanes = precision == Precision::fp16 ? 2 : 1;
  const double flops_per_round =
      is_tensor ? tensor_flops_per_block_and_round(precision) : lanes * 2 * 512 * block;
  Device& device = context_.device;
  // The image lacks a kernel that the GPU or the compiler has no instructions for.
  if (is_tensor && tensor_image.find(tensor_benchmark_name(precision)) == std::string_view::npos)
    return 0;
  const std::unique_ptr<Module> tensor_kernels = is_tensor ? device.load(tensor_image) : nullptr;
  const KernelHandle kernel =
      is_tensor ? tensor_kernels->kernel(tensor_benchmark_name(precision))
                : kernels_.kernel(symbols.at(static_cast<std::size_t>(precision)));
  const std::unique_ptr<Memory> memory = device.allocate(8 * block * sizeof(double));
  device.fill(memory->range(), "\x3c");
  Address data = memory->range().begin;
  // Several waves, so that it matters little how many blocks an SM holds.
  const std::int64_t blocks =
      device.info().sm_count * (is_tensor ? 2 : 3 * (device.info().threads_per_sm / block));
  int rounds = is_tensor ? 64 : 1;
  const auto run = [&] {
    device.launch(kernel, {{blocks, 1, 1}, {block, 1, 1}}, std::array<void*, 2>{&data, &rounds});
  };
  rounds = static_cast<int>(std::ceil(rounds * batch_us_ / least_us(run, {}, 1, batch_us_ / 2, 1)));
  return flops_per_round * rounds * blocks / least_us(run, {}, 1, batch_us_, samples_ + 1) / 1000;
}

bool Microbenchmarks::reserve_memory() {
  Device& device = context_.device;
  const std::size_t least = 2 * l2_multiple * device.info().l2_bytes;
  const std::size_t wanted =
      std::max(least, backend_of(device.info()).capabilities().bandwidth_bytes);
  const std::size_t bytes = std::min(wanted, device.free_bytes() / 2);
  if (bytes < least) return false;
  try {
    arena_ = device.allocate(bytes);
  } catch (const DeviceError& error) {
    if (error.kind() != DeviceError::Kind::out_of_memory) throw;
    return false;
  }
  device.fill(arena_->range(), "\x01");
  return true;
}

double Microbenchmarks::fitting_share(const Traffic& traffic) const {
  return std::min((arena_->range().bytes - 4 * slice_alignment) / traffic.bytes(), 1.0);
}

Batch::Step Microbenchmarks::stream(const Traffic& traffic, const Shape& shape) {
  const double share = fitting_share(traffic);
  const std::size_t read_slice = aligned_slice(traffic.read_bytes * share);
  const std::size_t slice = read_slice + aligned_slice(traffic.write_bytes * share);
  const auto words_in = [&](double bytes) {
    return static_cast<std::uint32_t>(std::ceil(bytes * share / shape.word_bytes));
  };
  const auto tiles_in = [&](double bytes) -> std::uint64_t {
    const std::int64_t tile = shape.words * shape.block;
    return (words_in(bytes) + tile - 1) / tile;
  };
  const std::uint64_t blocks = tiles_in(std::max(traffic.read_bytes, traffic.write_bytes));
  const auto side_for = [&](double bytes) {
    return StreamSide{0, ((tiles_in(bytes) << 32) + blocks - 1) / blocks, words_in(bytes)};
  };
  const KernelHandle kernel =
      kernels_.kernel(fmt::format("tuner_stream_{}x{}", shape.word_bytes, shape.words));
  const Geometry geometry{{static_cast<std::int64_t>(blocks), 1, 1}, {shape.block, 1, 1}};
  return [=, this, cold = traffic.cold, from = side_for(traffic.read_bytes),
          to = side_for(traffic.write_bytes), magic = never]() mutable {
    if (!cold || next_offset_ + slice > arena_->range().bytes) next_offset_ = 0;
    from.address = arena_->range().begin + next_offset_;
    to.address = from.address + (to.words != 0 ? read_slice : 0);
    next_offset_ += slice;
    context_.device.launch(kernel, geometry, std::array<void*, 3>{&from, &to, &magic});
  };
}

double Microbenchmarks::stream_us(const Traffic& traffic, const Shape& shape) {
  return least_us(stream(traffic, shape), traffic.batching) / fitting_share(traffic);
}

double Microbenchmarks::stream_us(const Traffic& traffic) {
  // The first is the fastest on an H100. The others keep more bytes in flight.
  constexpr std::array<Shape, 3> shapes = {{{16, 1, 1024}, {16, 2, 256}, {16, 4, 256}}};
  constexpr double some_launch_us = 2;
  const double share = fitting_share(traffic);
  const auto peak = peak_gb_per_s(context_.device.info());
  const double expected_us = peak ? some_launch_us + traffic.bytes() * share / *peak / 1000
                                  : least_us(stream(traffic, shapes[0]), {}, 1, batch_us_, 1);
  double least = std::numeric_limits<double>::infinity();
  for (const Shape& shape : shapes) {
    least = std::min(least,
                     least_us(stream(traffic, shape), traffic.batching, 1, expected_us, samples_));
  }
  return least / share;
}

double Microbenchmarks::gb_per_s(double read_share) {
  const double bytes = arena_->range().bytes;
  return bytes / stream_us({bytes * read_share, bytes * (1 - read_share)}) / 1000;
}

double Microbenchmarks::l2_gb_per_s() {
  constexpr std::int64_t block = 256;
  constexpr std::int64_t tile_bytes = block * 8 * 16;
  const std::int64_t blocks = 1024 * context_.device.info().sm_count;
  // Some GPUs keep a line in each half of L2, and a processor keeps it for each core.
  const DeviceInfo& info = context_.device.info();
  const std::int64_t cached_bytes =
      info.l2_bytes / (backend_of(info).capabilities().runs_on_host ? 2 * info.sm_count : 4);
  auto tiles = static_cast<unsigned>(std::max<std::int64_t>(cached_bytes / tile_bytes, 1));
  Address words = arena_->range().begin;
  unsigned magic = never;
  const KernelHandle kernel = kernels_.kernel("tuner_reread");
  const double time_us = least_us([&] {
    context_.device.launch(kernel, {{blocks, 1, 1}, {block, 1, 1}},
                           std::array<void*, 3>{&words, &tiles, &magic});
  });
  return blocks * tile_bytes / time_us / 1000;
}

}  // namespace tuner
