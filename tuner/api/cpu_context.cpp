#include <mutex>

#include "tuner/api/context.hpp"
#include "tuner/backend/cpu/cpu_device.hpp"

namespace tuner {
namespace {

// The device does each piece of work at once, so streams mean nothing here.
class CpuContext final : public Context {
 public:
  [[nodiscard]] const DeviceInfo& info() const override { return device_->info(); }

  std::unique_ptr<Module> load(const std::string& image) override { return device_->load(image); }

  void upload(Address target, std::string_view bytes) override {
    const std::scoped_lock lock(mutex_);
    device_->upload(target, bytes);
  }

  std::string evaluate(KernelHandle kernel, Range result) override {
    const std::scoped_lock lock(mutex_);
    device_->launch(kernel, {}, {});
    return device_->download(result);
  }

  void wait(runtime::Stream /*stream*/) override {}

  void run(const Plan& plan, const KernelHandle* kernels, const launch::Bindings& bindings,
           runtime::Stream /*stream*/) override {
    const std::scoped_lock lock(mutex_);
    device_->run(plan, kernels, bindings);
  }

 private:
  std::mutex mutex_;
  std::unique_ptr<Device> device_ = open_cpu_device();
};

}  // namespace

std::shared_ptr<Context> make_cpu_context() { return std::make_shared<CpuContext>(); }

}  // namespace tuner
