#pragma once

#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuner/backend/compiler.hpp"
#include "tuner/backend/device.hpp"

namespace tuner::test {

// With the host compiler.
Binary compile(const Program& program);

// The source is called kernel.cu, and `kernels` are plain names.
Program program_of(const std::string& source, const std::vector<std::string>& kernels = {"k"});

Geometry geometry(std::int64_t blocks, std::int64_t threads, std::int64_t shared_bytes = 0);

// A program loaded on a cpu device of its own.
class Rig {
 public:
  explicit Rig(const Binary& binary);
  explicit Rig(const Program& program) : Rig(compile(program)) {}

  Device& device() { return *device_; }
  Module& module() { return *module_; }

  template <class T>
  Address buffer(const std::vector<T>& values) {
    const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                                 values.size() * sizeof(T));
    const Address address = buffers_.emplace_back(device_->allocate(bytes.size()))->range().begin;
    device_->upload(address, bytes);
    return address;
  }

  template <class T>
  std::vector<T> read(Address address, std::size_t count) {
    std::vector<T> values(count);
    std::memcpy(values.data(), device_->download({address, count * sizeof(T)}).data(),
                count * sizeof(T));
    return values;
  }

  template <class... Arguments>
  void launch(std::size_t kernel, const Geometry& geometry, Arguments... arguments) {
    const std::vector<void*> pointers = {&arguments...};
    device_->launch(module_->kernel(kernels_.at(kernel).symbol), geometry, pointers);
  }

 private:
  std::vector<CompiledKernel> kernels_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Module> module_;
  std::vector<std::unique_ptr<Memory>> buffers_;
};

// What `work` throws. It runs in a child process, since a fault leaves threads behind.
std::optional<DeviceError> error_of(const std::function<void()>& work);

// Runs kernels that check themselves with assert(), and gives the first failure's message.
std::string failure_of(const Program& program, const std::vector<Geometry>& geometries);

inline bool has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

}  // namespace tuner::test
