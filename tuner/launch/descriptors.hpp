#pragma once

// Tensor maps and texture objects. Each function returns a CUresult.

#include <cstring>
#include <map>
#include <mutex>

#include "tuner/launch/driver.hpp"

namespace tuner::launch {

inline int encode_tensor_map(const ArrayShape& shape, char* target) {
  alignas(128) std::array<char, 128> map{};
  std::array<unsigned, 5> box{};
  for (std::size_t axis = 0; axis != box.size(); ++axis)
    box[axis] = static_cast<unsigned>(shape.box[axis]);
  constexpr std::array<unsigned, 5> every_element = {1, 1, 1, 1, 1};
  // Both enums count 0, then three powers of two.
  const auto mode = [](std::int64_t multiple) {
    return static_cast<int>(multiple == 4 ? 3 : multiple);
  };
  const int error = driver().encode_tensor_map(
      map.data(), static_cast<int>(shape.format), static_cast<unsigned>(shape.rank), shape.address,
      shape.dims.data(), &shape.strides[1], box.data(), every_element.data(), 0,
      mode(shape.swizzle / 32), mode(shape.promotion / 64), 0);
  std::memcpy(target, map.data(), map.size());
  return error;
}

// A texture object only names memory, and a graph may hold it for ever. So each is made once, and
// left to end with the context.
class TextureCache {
 public:
  int find(const ArrayShape& shape, char* target) {
    const std::lock_guard<std::mutex> lock(mutex_);
    std::uint64_t& texture = textures_[shape];
    const int error = texture != 0 || shape.address == 0 ? 0 : create(shape, texture);
    std::memcpy(target, &texture, sizeof(texture));
    return error;
  }

 private:
  // As CUDA_RESOURCE_DESC and CUDA_TEXTURE_DESC.
  struct Resource {
    std::int64_t type;
    Address address;
    std::array<unsigned, 2> format_and_channels;
    std::array<std::int64_t, 15> extent;
  };
  struct Sampling {
    std::array<int, 3> address_modes;
    int filter;
    int flags;
    std::array<int, 21> rest;
  };

  struct ByBytes {
    bool operator()(const ArrayShape& one, const ArrayShape& other) const {
      return std::memcmp(&one, &other, sizeof(one)) < 0;
    }
  };

  static int create(const ArrayShape& shape, std::uint64_t& texture) {
    constexpr int linear = 2;
    constexpr int pitched = 3;
    constexpr int integers_stay_so = 1;
    constexpr int normalized = 2;
    Resource resource{pitched,
                      shape.address,
                      {static_cast<unsigned>(shape.format), static_cast<unsigned>(shape.channels)},
                      {shape.dims[0], shape.dims[1], shape.strides[1]}};
    if (shape.rank == 1) {
      resource.type = linear;
      resource.extent = {shape.dims[0] * shape.strides[0]};
    }
    const auto mode = static_cast<int>(shape.address_mode);
    const Sampling sampling{{mode, mode, mode},
                            static_cast<int>(shape.is_filtered),
                            integers_stay_so | (shape.is_normalized != 0 ? normalized : 0),
                            {}};
    const RelaxedCapture relaxed;
    return driver().create_texture(&texture, &resource, &sampling, nullptr);
  }

  std::mutex mutex_;
  std::map<ArrayShape, std::uint64_t, ByBytes> textures_;
};

}  // namespace tuner::launch
