#include "tuner/backend/cpu/run/launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace tuner::cpu {
namespace {

[[noreturn]] void refuse(const std::string& message) {
  throw DeviceError(DeviceError::Kind::refused, message);
}

std::int64_t volume(const Extent& extent) { return extent[0] * extent[1] * extent[2]; }

tuner_cpu::Triple to_triple(const Extent& extent) {
  return {static_cast<unsigned>(extent[0]), static_cast<unsigned>(extent[1]),
          static_cast<unsigned>(extent[2])};
}

void check_extent(std::string_view name, const Extent& extent, const Extent& limit) {
  for (std::size_t axis = 0; axis < extent.size(); ++axis) {
    if (extent[axis] >= 1 && extent[axis] <= limit[axis]) continue;
    refuse(fmt::format("{}.{} is {}, but must be from 1 to {}", name, "xyz"[axis], extent[axis],
                       limit[axis]));
  }
}

void check_limits(const DeviceInfo& device, const KernelFacts& kernel, const Geometry& geometry) {
  check_extent("grid", geometry.grid, device.max_grid);
  check_extent("block", geometry.block, device.max_block);
  const std::int64_t threads = volume(geometry.block);
  if (threads > device.threads_per_block) {
    refuse(fmt::format("a block has {} threads, but the most is {}", threads,
                       device.threads_per_block));
  }
  if (kernel.max_threads > 0 && threads > kernel.max_threads) {
    refuse(fmt::format("a block has {} threads, but __launch_bounds__ allows {}", threads,
                       kernel.max_threads));
  }
  const std::int64_t room = device.shared_bytes_per_block - kernel.static_shared_bytes();
  if (geometry.shared_bytes < 0 || geometry.shared_bytes > room) {
    refuse(fmt::format("{} bytes of dynamic shared memory were asked for, but there is room for {}",
                       geometry.shared_bytes, room));
  }
  if (geometry.cluster_x * geometry.cluster_y * geometry.cluster_z != 1)
    refuse("the cpu device cannot run thread block clusters; use a GPU");
  const std::int64_t most_resident = std::max<std::int64_t>(256, 4 * device.sm_count);
  if (geometry.cooperative && volume(geometry.grid) > most_resident) {
    refuse(fmt::format("a cooperative launch has {} blocks, but the cpu device holds {} at once",
                       volume(geometry.grid), most_resident));
  }
}

}  // namespace

Launch::Launch(const DeviceInfo& device, Kernel kernel, const Geometry& geometry,
               std::span<void* const> arguments)
    : kernel_(std::move(kernel)) {
  check_limits(device, kernel_.facts, geometry);
  copy_arguments(arguments);
  const bool is_reordered = kernel_.disturbance.order != Disturbance::Order::usual;
  block_ = {.size = to_triple(geometry.block),
            .grid = to_triple(geometry.grid),
            .shared_bytes = static_cast<unsigned>(geometry.shared_bytes),
            .cooperative = geometry.cooperative != 0,
            .arguments = arguments_.data(),
            .one_thread_a_call = is_reordered};
  blocks_ = volume(geometry.grid);
  host_threads_ =
      geometry.cooperative ? blocks_ : std::min<std::uint64_t>(blocks_, device.sm_count);
  // Small enough to even out the load, and large enough that the counter is seldom touched.
  constexpr std::uint64_t shares_per_thread = 32;
  share_size_ = std::max<std::uint64_t>(1, blocks_ / (host_threads_ * shares_per_thread));
  if (is_reordered && kernel_.disturbance.shuffle % 2 == 0 && !geometry.cooperative) {
    reversed_.emplace(blocks_);
    ++host_threads_;
  }
}

void Launch::copy_arguments(std::span<void* const> arguments) {
  if (arguments.size() != kernel_.record.parameter_count) {
    refuse(fmt::format("the kernel takes {} arguments, but was given {}",
                       kernel_.record.parameter_count, arguments.size()));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::size_t bytes = kernel_.record.parameter_bytes[i];
    void* const copy = storage_.emplace_back(bytes / sizeof(ArgumentStorage) + 1).data();
    arguments_.push_back(std::memcpy(copy, arguments[i], bytes));
  }
}

Launch::Share Launch::take_share(std::size_t host_thread) {
  if (reversed_) {
    const auto block = host_thread + 1 == host_threads_ ? reversed_->take_first_once_stalled()
                                                        : reversed_->take_last();
    return block ? Share{*block, *block + 1} : Share{};
  }
  const std::uint64_t begin = std::min(blocks_, next_block_.fetch_add(share_size_));
  return {begin, std::min(blocks_, begin + share_size_)};
}

bool Launch::wait_for_grid() {
  std::unique_lock lock(grid_mutex_);
  if (block_has_left_) return false;
  if (++blocks_waiting_ == blocks_) {
    blocks_waiting_ = 0;
    ++grid_phase_;
    grid_passed_.notify_all();
  } else {
    grid_passed_.wait(lock, [this, phase = grid_phase_] { return grid_phase_ != phase; });
  }
  return true;
}

bool Launch::leave_grid() {
  const std::scoped_lock lock(grid_mutex_);
  block_has_left_ = true;
  return blocks_waiting_ == 0;
}

}  // namespace tuner::cpu
