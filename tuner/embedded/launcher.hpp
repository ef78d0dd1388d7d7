#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

#include "tuner/embedded/run.hpp"

namespace tuner::embedded {

// Gives a thread with no live context the one that the runtime API would give it.
inline int adopt_primary_context(unsigned long long& id) {
  const Driver& api = driver();
  Handle context = nullptr;
  int device = 0;
  int error = api.init(0);
  if (error == 0) error = api.current_context(&context);
  if (error == 0)
    error = context == nullptr ? api.device_get(&device, 0) : api.context_device(&device);
  if (error == 0) error = api.retain_primary(&context, device);
  if (error == 0) error = api.set_context(context);
  return error != 0 ? error : api.context_id(context, &id);
}

// What the functions of a launcher do. `gpus` is its array of Gpu<Shape>.
template <class Shape, const auto& gpus>
class Launcher {
 public:
  static Result prepare() {
    Context<Shape>* context = nullptr;
    if (const Result found = find_context(context); !found) return found;
    for (const LoadedRow<Shape>& row : context->rows) {
      if (row.load_error == 0) return {};
    }
    return unloadable(context->rows.front());
  }

  static Result launch(const Call<Shape>& call) {
    for (const std::int64_t size : call.sizes) {
      if (size < 0) return {Status::bad_argument, "a size is negative"};
    }
    Context<Shape>* context = nullptr;
    if (const Result found = find_context(context); !found) return found;
    Choice choice(*context, call.sizes, [&](const Plan<Shape>& plan) {
      std::uintptr_t bits = 0;
      for (std::size_t at = 0; at != Shape::buffers; ++at) {
        if (plan.bytes[at] != 0) bits |= reinterpret_cast<std::uintptr_t>(call.buffers[at]);
      }
      return bits;
    });
    if (choice.row == context->gpu->count) return choice.refusal;
    const Result queued = Run<Shape>(*context, choice.row, choice.plan, call).queue();
    if (!queued) return queued;
    const auto& [candidate, variant] = context->gpu->rows[choice.row];
    if (candidate.is_default) {
      return {Origin::fallback, variant->params,
              choice.is_outside_range
                  ? "ran the default configuration: the sizes are outside the range that the tuned "
                    "code was checked over; a `verify` line widens it"
                  : "ran the default configuration"};
    }
    if (candidate.is_at(call.sizes))
      return {Origin::tuned, variant->params, "ran the code tuned for this GPU and size"};
    return {Origin::nearest, variant->params,
            "ran the code tuned for this GPU at the nearest size"};
  }

  // Enough for whichever code the pointers' alignment will allow.
  static std::size_t workspace_bytes(const Sizes<Shape>& sizes) {
    Context<Shape>* context = nullptr;
    if (!find_context(context)) return 0;
    std::size_t largest = 0;
    for (std::uintptr_t alignment = workspace_alignment; alignment != 0;) {
      const Choice choice(*context, sizes, [&](const Plan<Shape>&) { return alignment; });
      if (choice.row == context->gpu->count) break;
      std::size_t bytes = 0;
      for (std::size_t at = 0; at != Shape::buffers; ++at) {
        if (Shape::roles[at] == Role::scratch) bytes += padded(choice.plan.bytes[at]);
      }
      if (bytes > largest) largest = bytes;
      alignment = context->gpu->rows[choice.row].variant->alignment / 2;
    }
    return largest;
  }

  // Each module has its own copy of the symbol, and some may be shorter than others.
  static Result set_constant(std::size_t buffer, const void* data, std::size_t count,
                             std::size_t element_bytes, Handle stream) {
    Context<Shape>* context = nullptr;
    if (const Result ready = prepare(); !ready) return ready;
    if (const Result found = find_context(context); !found) return found;
    if (data == nullptr && count != 0) return {Status::bad_argument, "the data is a null pointer"};
    bool fits = false;
    for (const LoadedRow<Shape>& row : context->rows)
      fits = fits || count <= row.symbols[buffer].bytes / element_bytes;
    if (!fits) return {Status::bad_argument, "the constant does not hold that many elements"};
    const std::size_t bytes = count * element_bytes;
    for (const LoadedRow<Shape>& row : context->rows) {
      if (!row.opens_module || bytes == 0) continue;
      const Symbol& symbol = row.symbols[buffer];
      const int error = driver().copy(symbol.address, reinterpret_cast<Address>(data),
                                      bytes < symbol.bytes ? bytes : symbol.bytes, stream);
      if (error != 0) return driver().check(error);
    }
    context->set_bytes[buffer].store(static_cast<std::int64_t>(bytes), std::memory_order_release);
    return {};
  }

 private:
  struct Choice {
    Plan<Shape> plan;
    Result refusal;                 // Of the nearest row, unless another has a weightier reason.
    bool is_outside_range = false;  // Of some verdict.
    std::size_t row;

    // `address_bits` gives the bitwise or of the pointers that a plan uses.
    template <class AddressBits>
    Choice(const Context<Shape>& context, const Sizes<Shape>& sizes, AddressBits address_bits) {
      plan.sizes = sizes;
      plan.device = &context.device;
      plan.count_blocks = LoadedRow<Shape>::count_blocks;
      const Gpu<Shape>& gpu = *context.gpu;
      row = choose_row(gpu.rows, gpu.verdicts, gpu.count, sizes, [&](std::size_t at) {
        const LoadedRow<Shape>& loaded = context.rows[at];
        if (loaded.load_error != 0) return refuse(unloadable(loaded));
        plan.restart(&loaded);
        if (!gpu.rows[at].candidate.applies(plan)) {
          if (plan.is_outside_range) note_range(at >= gpu.verdicts);
          return refuse({Status::no_code, plan.refusal});
        }
        if ((address_bits(plan) & (gpu.rows[at].variant->alignment - 1)) == 0) return true;
        return refuse({Status::misaligned, "a buffer is not aligned as the kernel needs"});
      });
    }

    // A default has a range only if it failed outside it, which matters more than any other reason.
    void note_range(bool of_default) {
      if (!of_default) {
        is_outside_range = true;
      } else if (refusal.status() != Status::misaligned) {
        refusal = {Status::no_code,
                   "no tuned code applies at these sizes, and they are outside the range in which "
                   "the default configuration passed its checks"};
      }
    }

    bool refuse(const Result& reason) {
      if (refusal || reason.status() == Status::misaligned) refusal = reason;
      return false;
    }
  };

  static Result unloadable(const LoadedRow<Shape>& row) {
    return {Status::no_code, driver().check(row.load_error).message(), row.load_error};
  }

  // A context's id is never used again, not even after cudaDeviceReset().
  static Result find_context(Context<Shape>*& context) {
    const Driver& api = driver();
    if (!api.is_usable()) return {Status::no_driver, "there is no driver for CUDA 12 or later"};
    unsigned long long id = 0;
    int error = api.context_id(nullptr, &id) == 0 ? 0 : adopt_primary_context(id);
    if (error == 0) context = known_context(id);
    if (error == 0 && context == nullptr) error = add_context(id, context);
    if (error != 0) return api.check(error);
    if (context->gpu != nullptr) return {};
    return {Status::no_code,
            "this GPU has no verdict, and the default configuration failed its checks or is ruled "
            "out by the template's `arch` line"};
  }

  static Context<Shape>* known_context(unsigned long long id) {
    Context<Shape>* context = newest().load(std::memory_order_acquire);
    while (context != nullptr && context->id != id) context = context->next;
    return context;
  }

  static int add_context(unsigned long long id, Context<Shape>*& context) {
    static std::mutex loading;
    const std::lock_guard<std::mutex> lock(loading);
    context = known_context(id);
    if (context != nullptr) return 0;
    auto added = std::make_unique<Context<Shape>>();
    // Loading would otherwise spoil a graph capture that is under way.
    int mode = cu::capture_relaxed;
    driver().exchange_capture_mode(&mode);
    const int error = added->load(gpus);
    driver().exchange_capture_mode(&mode);
    if (error != 0) return error;
    added->id = id;
    added->next = newest().load(std::memory_order_relaxed);
    context = added.release();
    newest().store(context, std::memory_order_release);
    return 0;
  }

  // Not a static member, which nvcc takes for one of an incomplete type.
  static std::atomic<Context<Shape>*>& newest() {
    static std::atomic<Context<Shape>*> context{nullptr};
    return context;
  }
};

}  // namespace tuner::embedded
