#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <mutex>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "tuner/launch/convert.hpp"
#include "tuner/launch/descriptors.hpp"

namespace tuner::launch {

// As short as a memset allows.
inline std::string_view shortened(std::string_view pattern) {
  for (const std::size_t period : {1U, 2U, 4U}) {
    if (pattern.size() % period == 0 &&
        pattern.substr(period) == pattern.substr(0, pattern.size() - period)) {
      return pattern.substr(0, period);
    }
  }
  return pattern;
}

// The numbered streams of one context. They are left to end with the context, which may end before
// we know.
class SideStreams {
 public:
  struct Set {
    std::mutex mutex;
    Handle event = nullptr;
    std::vector<Handle> streams;

    int reserve(std::size_t count) {
      if (streams.size() >= count) return 0;
      const RelaxedCapture relaxed;
      int error = event == nullptr ? driver().create_event(&event, cu::disable_timing) : 0;
      while (error == 0 && streams.size() < count) {
        Handle added = nullptr;
        error = driver().create_stream(&added, cu::non_blocking);
        if (error == 0) streams.push_back(added);
      }
      return error;
    }
  };

  Set shared;  // For all work that is not being captured.

  // A stream that has joined a capture stays in it to the end, so it cannot be shared.
  Set& for_capture_of(Handle stream) {
    const auto address = reinterpret_cast<std::uintptr_t>(stream);
    const bool is_per_thread = address == cu::per_thread_stream;
    const std::lock_guard<std::mutex> lock(mutex_);
    return sets_[{address, is_per_thread ? std::this_thread::get_id() : std::thread::id()}];
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<std::uintptr_t, std::thread::id>, Set> sets_;
};

// What the runs in one context share.
struct ContextObjects {
  SideStreams side_streams;
  TextureCache textures;
};

// Gives one run's work to a stream. Each function returns a CUresult.
class CudaQueue {
 public:
  CudaQueue(Handle stream, ContextObjects& objects) : stream_(stream), objects_(objects) {}

  // With the fewest memsets. `bytes` hold a whole number of elements.
  [[nodiscard]] int fill(Address target, std::size_t bytes, std::string_view element) const {
    const std::string_view pattern = shortened(element);
    const char* word = pattern.data();
    const std::size_t period = pattern.size();
    const std::size_t count = bytes / period;
    if (count == 0) return 0;
    if (period == 1) return api_.memset_8(target, read_as<std::uint8_t>(word), count, stream_);
    if (period == 2) return api_.memset_16(target, read_as<std::uint16_t>(word), count, stream_);
    if (period == 4) return api_.memset_32(target, read_as<std::uint32_t>(word), count, stream_);
    // A longer pattern is a table with a row for each repeat, filled a column at a time.
    const bool by_word = period % 4 == 0;
    int error = 0;
    for (std::size_t at = 0; at < period && error == 0; at += by_word ? 4 : 1) {
      error = by_word ? api_.memset_2d_32(target + at, period, read_as<std::uint32_t>(word + at), 1,
                                          count, stream_)
                      : api_.memset_2d_8(target + at, period, read_as<std::uint8_t>(word + at), 1,
                                         count, stream_);
    }
    return error;
  }

  [[nodiscard]] int copy(Address target, Address source, std::size_t bytes) const {
    return api_.copy(target, source, bytes, stream_);
  }

  int describe(Member::Kind kind, const ArrayShape& shape, char* target) const {
    return kind == Member::Kind::texture ? objects_.textures.find(shape, target)
                                         : encode_tensor_map(shape, target);
  }

  // With no attribute, and on the caller's stream.
  int launch_plainly(const void* kernel, const Geometry& geometry, void** parameters,
                     std::size_t /*count*/) const {
    const Extent& grid = geometry.grid;
    const Extent& block = geometry.block;
    return api_.launch(const_cast<Handle>(kernel), narrow(grid[0]), narrow(grid[1]),
                       narrow(grid[2]), narrow(block[0]), narrow(block[1]), narrow(block[2]),
                       narrow(geometry.shared_bytes), stream_, parameters, nullptr);
  }

  int launch(const void* kernel, const Geometry& geometry, void** parameters,
             std::size_t /*count*/) const {
    auto* const function = const_cast<Handle>(kernel);
    const Extent& grid = geometry.grid;
    const Extent& block = geometry.block;
    LaunchConfig config{
        narrow(grid[0]),
        narrow(grid[1]),
        narrow(grid[2]),
        narrow(block[0]),
        narrow(block[1]),
        narrow(block[2]),
        narrow(geometry.shared_bytes),
        geometry.stream == 0 ? stream_ : sides_->streams[narrow(geometry.stream) - 1]};
    for (std::size_t at = 1; at != attributes.size(); ++at) {
      if (attributes[at].is_set_in(geometry))
        return launch_with_attributes(function, geometry, config, parameters);
    }
    const auto call = [&](const auto& launcher, auto... extra) {
      return launcher(function, config.grid_x, config.grid_y, config.grid_z, config.block_x,
                      config.block_y, config.block_z, config.shared_bytes, config.stream,
                      parameters, extra...);
    };
    return geometry.cooperative != 0 ? call(api_.launch_cooperative) : call(api_.launch, nullptr);
  }

  int fork(std::size_t last_stream) {
    int capture = 0;
    if (const int error = api_.is_capturing(stream_, &capture); error != 0) return error;
    sides_ = capture != 0 ? &objects_.side_streams.for_capture_of(stream_)
                          : &objects_.side_streams.shared;
    lock_ = std::unique_lock<std::mutex>(sides_->mutex);
    int error = sides_->reserve(last_stream);
    if (error == 0) error = api_.record_event(sides_->event, stream_);
    for (std::size_t at = 0; at != last_stream && error == 0; ++at)
      error = api_.wait_for_event(sides_->streams[at], sides_->event, 0);
    return error;
  }

  [[nodiscard]] int join(std::size_t last_stream) const {
    int error = 0;
    for (std::size_t at = 0; at != last_stream && error == 0; ++at) {
      error = api_.record_event(sides_->event, sides_->streams[at]);
      if (error == 0) error = api_.wait_for_event(stream_, sides_->event, 0);
    }
    return error;
  }

 private:
  // As CUlaunchAttribute and CUlaunchConfig.
  struct LaunchAttribute {
    std::int64_t id;
    std::array<unsigned, 16> value;
  };
  struct LaunchConfig {
    unsigned grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes;
    Handle stream;
    LaunchAttribute* attributes = nullptr;
    unsigned count = 0;
  };

  static unsigned narrow(std::int64_t number) { return static_cast<unsigned>(number); }

  int launch_with_attributes(Handle kernel, const Geometry& geometry, LaunchConfig config,
                             void** parameters) const {
    std::array<LaunchAttribute, attributes.size()> list{};
    config.attributes = list.data();
    const auto add = [&](std::int64_t id, auto... values) {
      list[config.count++] = {id, {narrow(values)...}};
    };
    const std::int64_t cluster = geometry.cluster_x * geometry.cluster_y * geometry.cluster_z;
    // The numbers are those of CUlaunchAttributeID.
    if (geometry.cooperative != 0) add(2, 1);
    if (cluster != 1) add(4, geometry.cluster_x, geometry.cluster_y, geometry.cluster_z);
    if (geometry.dependent != 0) add(6, 1);
    if (geometry.carveout >= 0) add(14, geometry.carveout);
    const int error =
        cluster > 8 ? api_.set_kernel_attribute(kernel, cu::kernel_large_clusters, 1) : 0;
    return error != 0 ? error : api_.launch_with_attributes(&config, kernel, parameters, nullptr);
  }

  const Driver& api_ = driver();
  Handle stream_;
  ContextObjects& objects_;
  SideStreams::Set* sides_ = nullptr;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace tuner::launch
