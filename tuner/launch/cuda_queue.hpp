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
#include "tuner/launch/driver.hpp"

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

// Gives one run's work to a stream. Each function returns a CUresult.
class CudaQueue {
 public:
  CudaQueue(Handle stream, SideStreams& sides) : stream_(stream), all_sides_(sides) {}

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

  int launch(const void* kernel, const Geometry& geometry, void** parameters,
             std::size_t /*count*/) const {
    const auto narrow = [](std::int64_t number) { return static_cast<unsigned>(number); };
    const auto call = [&](const auto& function, auto... extra) {
      const Extent& grid = geometry.grid;
      const Extent& block = geometry.block;
      return function(const_cast<Handle>(kernel), narrow(grid[0]), narrow(grid[1]), narrow(grid[2]),
                      narrow(block[0]), narrow(block[1]), narrow(block[2]),
                      narrow(geometry.shared_bytes),
                      geometry.stream == 0 ? stream_ : sides_->streams[narrow(geometry.stream) - 1],
                      parameters, extra...);
    };
    return geometry.cooperative != 0 ? call(api_.launch_cooperative) : call(api_.launch, nullptr);
  }

  int fork(std::size_t last_stream) {
    int capture = 0;
    if (const int error = api_.is_capturing(stream_, &capture); error != 0) return error;
    sides_ = capture != 0 ? &all_sides_.for_capture_of(stream_) : &all_sides_.shared;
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
  const Driver& api_ = driver();
  Handle stream_;
  SideStreams& all_sides_;
  SideStreams::Set* sides_ = nullptr;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace tuner::launch
