#include "tuner/backend/cpu/run/loaded_module.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <vector>

namespace tuner::cpu {
namespace {

using Kind = DeviceError::Kind;

Descriptor file_in_memory(std::string_view bytes) {
  Descriptor file(memfd_create("tuner-module", MFD_CLOEXEC));
  while (!bytes.empty()) {
    const ssize_t written = file ? write(file.get(), bytes.data(), bytes.size()) : -1;
    if (written < 0) {
      throw DeviceError(Kind::out_of_memory,
                        fmt::format("cannot hold the module: {}", std::strerror(errno)));
    }
    bytes.remove_prefix(written);
  }
  return file;
}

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

class LoadedModule final : public Module {
 public:
  explicit LoadedModule(const Image& image) : library_(std::make_shared<Library>(image.library)) {
    for (const KernelFacts& facts : image.kernels) {
      const auto* record = static_cast<tuner_cpu::KernelRecord*>(library_->find(facts.symbol));
      kernels_.push_back({library_, *record, facts});
    }
  }

  KernelHandle kernel(const std::string& symbol, std::int64_t /*shared_bytes*/) override {
    for (const Kernel& kernel : kernels_) {
      if (kernel.facts.symbol == symbol) return &kernel;
    }
    throw DeviceError(Kind::refused, fmt::format("the module has no kernel '{}'", symbol));
  }

  Range variable(const std::string& symbol) override {
    const auto* record = static_cast<tuner_cpu::VariableRecord*>(library_->find(symbol));
    return {reinterpret_cast<Address>(record->address), record->bytes};
  }

  void disturb(const Disturbance& disturbance) {
    for (Kernel& kernel : kernels_) kernel.disturbance = disturbance;
  }

 private:
  std::shared_ptr<const Library> library_;
  std::vector<Kernel> kernels_;
};

}  // namespace

Library::Library(std::string_view bytes)
    : file_(file_in_memory(bytes)),
      handle_(dlopen(unique_path(file_).c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) {
    throw DeviceError(Kind::refused, fmt::format("cannot load the module: {}", dlerror()));
  }
}

Library::~Library() { dlclose(handle_); }

void* Library::find(const std::string& symbol) const {
  void* const address = dlsym(handle_, symbol.c_str());
  if (address == nullptr) {
    throw DeviceError(Kind::refused, fmt::format("the module has no symbol '{}'", symbol));
  }
  return address;
}

std::unique_ptr<Module> load_module(std::string_view image) {
  const std::optional<Image> decoded = decode_image(image);
  if (!decoded) throw DeviceError(Kind::refused, "the module was not made for the cpu device");
  return std::make_unique<LoadedModule>(*decoded);
}

void disturb_module(Module& module, const Disturbance& disturbance) {
  static_cast<LoadedModule&>(module).disturb(disturbance);
}

}  // namespace tuner::cpu
