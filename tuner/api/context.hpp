#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuner/runtime.hpp>

#include "tuner/backend/device.hpp"

namespace tuner {

// Where a caller's launches go: one of its CUDA contexts, or the cpu device. Unlike a Device, it
// owns neither the memory nor the streams, and many threads may use it at once.
class Context {
 public:
  virtual ~Context() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;

  // These neither use nor disturb the caller's streams, even while one is being captured.
  virtual std::unique_ptr<Module> load(const std::string& image) = 0;
  virtual void upload(Address target, std::string_view bytes) = 0;
  // Runs a kernel that takes no arguments on one thread, then reads `result`.
  virtual std::string evaluate(KernelHandle kernel, Range result) = 0;

  virtual void wait(runtime::Stream stream) = 0;
  virtual void run(const Plan& plan, const KernelHandle* kernels, const launch::Bindings& bindings,
                   runtime::Stream stream) = 0;
};

std::shared_ptr<Context> make_cpu_context();

// Of the calling thread's CUDA context; never 0, and never reused. A thread that has none is given
// the primary context of GPU `ordinal`, as the CUDA runtime would do. These throw Unavailable.
std::uint64_t current_context_id(int ordinal);
std::shared_ptr<Context> current_cuda_context(std::uint64_t id);
// 0 if the thread has no context. It makes none.
int current_gpu();

}  // namespace tuner
