#include "tuner/backend/memory_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>

#include "tuner/backend/device.hpp"

namespace tuner {

Descriptor file_in_memory(std::string_view bytes) {
  Descriptor file(memfd_create("tuner-module", MFD_CLOEXEC));
  while (!bytes.empty()) {
    const ssize_t written = file ? write(file.get(), bytes.data(), bytes.size()) : -1;
    if (written < 0) {
      throw DeviceError(DeviceError::Kind::out_of_memory,
                        fmt::format("cannot hold the module: {}", std::strerror(errno)));
    }
    bytes.remove_prefix(written);
  }
  return file;
}

namespace {

// The loader answers a name that it knows with the library that it has, and descriptors are
// reused. So each path spells a serial number, in steps that lead nowhere.
std::string unique_path(const Descriptor& file) {
  static std::atomic<std::uint64_t> loads = 0;
  std::string path = "/proc/self/fd/";
  for (std::uint64_t serial = ++loads; serial != 0; serial /= 2) {
    path += serial % 2 != 0 ? "./" : ".//";
  }
  return path + std::to_string(file.get());
}

}  // namespace

MemoryLibrary::MemoryLibrary(std::string_view bytes)
    : file_(file_in_memory(bytes)),
      handle_(dlopen(unique_path(file_).c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) {
    throw DeviceError(DeviceError::Kind::refused,
                      fmt::format("cannot load the module: {}", dlerror()));
  }
}

MemoryLibrary::~MemoryLibrary() { dlclose(handle_); }

void* MemoryLibrary::find(const std::string& symbol) const {
  void* const address = dlsym(handle_, symbol.c_str());
  if (address == nullptr) {
    throw DeviceError(DeviceError::Kind::refused,
                      fmt::format("the module has no symbol '{}'", symbol));
  }
  return address;
}

}  // namespace tuner
