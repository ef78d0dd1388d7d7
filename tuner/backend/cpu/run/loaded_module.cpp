#include "tuner/backend/cpu/run/loaded_module.hpp"

#include <fmt/core.h>

#include <vector>

namespace tuner::cpu {
namespace {

using Kind = DeviceError::Kind;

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

std::unique_ptr<Module> load_module(std::string_view image) {
  const std::optional<Image> decoded = decode_image(image);
  if (!decoded) throw DeviceError(Kind::refused, "the module was not made for the cpu device");
  return std::make_unique<LoadedModule>(*decoded);
}

void disturb_module(Module& module, const Disturbance& disturbance) {
  static_cast<LoadedModule&>(module).disturb(disturbance);
}

}  // namespace tuner::cpu
