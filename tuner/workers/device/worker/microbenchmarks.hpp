#pragma once

#include <memory>

#include "tuner/workers/device/worker/batch.hpp"

namespace tuner {

// Times the kernels of device_code/microbenchmarks.cuh, in memory of its own.
class Microbenchmarks {
 public:
  // Bytes to move, and how a problem's runs that move them are timed.
  struct Traffic {
    double read_bytes = 0;
    double write_bytes = 0;
    bool cold = true;
    Batching batching;

    [[nodiscard]] double bytes() const { return read_bytes + write_bytes; }
  };
  // Of a streaming kernel.
  struct Shape {
    std::int64_t word_bytes = 16;
    std::int64_t words = 1;  // For each thread.
    std::int64_t block = 256;
  };

  // Each figure is the best of `samples` batches of about `batch_us`.
  Microbenchmarks(const DeviceContext& context, Module& kernels, int samples, double batch_us)
      : context_(context), kernels_(kernels), samples_(samples), batch_us_(batch_us) {}

  // The plan's launches with an empty kernel.
  double empty_us(const std::vector<Geometry>& launches, const Batching& batching);
  // 0 for tensor cores that have no kernel in `tensor_image`.
  double gflop_per_s(Precision precision, std::string_view tensor_image);

  // False if too little memory is free. The rest may be called only after it.
  bool reserve_memory();
  // In the fastest shape, or in the given one.
  double stream_us(const Traffic& traffic);
  double stream_us(const Traffic& traffic, const Shape& shape);
  // From DRAM, in as long a run as there is memory for.
  double gb_per_s(double read_share);
  double l2_gb_per_s();

 private:
  // The second finds the expected time by a run of its own.
  double least_us(const Batch::Step& run, const Batching& batching, std::size_t operations,
                  double expected_us, int samples) const;
  double least_us(const Batch::Step& run, const Batching& batching = {},
                  std::size_t operations = 1) const;
  // The share of the traffic that fits in the memory.
  [[nodiscard]] double fitting_share(const Traffic& traffic) const;
  Batch::Step stream(const Traffic& traffic, const Shape& shape);

  DeviceContext context_;
  Module& kernels_;
  int samples_;
  double batch_us_;
  std::unique_ptr<Memory> arena_;
  std::size_t next_offset_ = 0;
};

}  // namespace tuner
