#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

#include "tuner/launch/context.hpp"
#include "tuner/launch/execute.hpp"

namespace tuner::launch {

// The arguments of launch().
template <class Shape>
struct Call {
  Sizes<Shape> sizes;
  std::array<const void*, Shape::buffers> buffers;  // Null for those that are not the caller's.
  std::array<const void*, Shape::values> values;
  void* workspace;
  std::size_t workspace_bytes;
  Handle stream;
};

inline const char* text_of(Fault fault, const LauncherRow& row) {
  using Kind = Fault::Kind;
  for (const FaultText& each : row.fault_texts) {
    if (each.fault.kind == fault.kind && each.fault.index == fault.index) return each.text;
  }
  switch (fault.kind) {
    case Kind::negative_size:
      return "a size is negative";
    case Kind::other_size:
      return "the code was shown to be right only at the size that it was tuned for";
    case Kind::workspace:
      return "the workspace would be over its `limit`";
    case Kind::block:
      return "the block needs more than the device allows";
    case Kind::stream:
      return "a stream's number is out of range";
    case Kind::grid:
      return "the grid is negative, or larger than the device allows";
    case Kind::cooperative_grid:
      return "the cooperative grid has more blocks than the device holds at once";
    case Kind::length:
      return "a buffer's length is negative, or more than any device holds";
    case Kind::range:
      return "the sizes are outside the range that the code was checked over; a `verify` line "
             "widens it";
    default:
      return "an EXPR overflows or divides by zero";
  }
}

// What the functions of a launcher do. `gpus` is its array of Gpu.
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
    const auto address_bits = [&](const FixedPlan<Shape>& plan) {
      std::uintptr_t bits = 0;
      for (std::size_t at = 0; at != Shape::buffers; ++at) {
        if (plan.bytes[at] != 0) bits |= reinterpret_cast<std::uintptr_t>(call.buffers[at]);
      }
      return bits;
    };
    // Most calls are at sizes that came a moment ago, as those of a model's layers do.
    static thread_local std::array<Choice, 16> recent;
    std::uint64_t hash = 0;
    for (const std::int64_t size : call.sizes)
      hash = (hash + static_cast<std::uint64_t>(size)) * 0x9e3779b97f4a7c15;
    Choice& choice = recent[hash >> 60];
    if (!choice.stands_for(*context, call.sizes, address_bits(choice.plan)))
      choice.make(*context, call.sizes, address_bits);
    if (choice.row == context->rows.size()) return choice.refusal;
    if (const Result queued = run(*context, choice, call); !queued) return queued;
    const LauncherRow& chosen = context->gpu->rows[choice.row];
    if (chosen.row.is_default) {
      return {Origin::fallback, chosen.params,
              choice.is_outside_range
                  ? "ran the default configuration: the sizes are outside the range that the tuned "
                    "code was checked over; a `verify` line widens it"
                  : "ran the default configuration"};
    }
    if (choice.is_tuned)
      return {Origin::tuned, chosen.params, "ran the code tuned for this GPU and size"};
    return {Origin::nearest, chosen.params, "ran the code tuned for this GPU at the nearest size"};
  }

  // Enough for whichever code the pointers' alignment will allow.
  static std::size_t workspace_bytes(const Sizes<Shape>& sizes) {
    Context<Shape>* context = nullptr;
    if (!find_context(context)) return 0;
    std::size_t largest = 0;
    for (std::uintptr_t alignment = texture_alignment; alignment != 0;) {
      Choice choice;
      choice.make(*context, sizes, [&](const FixedPlan<Shape>&) { return alignment; });
      if (choice.row == context->rows.size()) break;
      const LauncherRow& chosen = context->gpu->rows[choice.row];
      const std::size_t bytes = place_scratch(chosen.row.schedule, choice.plan, 0, nullptr);
      if (bytes > largest) largest = bytes;
      alignment = chosen.alignment / 2;
    }
    return padded(largest);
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
    FixedPlan<Shape> plan;
    Result refusal;                 // Of the nearest row, unless another has a weightier reason.
    bool is_outside_range = false;  // Of some verdict.
    bool is_tuned = false;          // For these very sizes.
    std::size_t row = 0;
    const Context<Shape>* made_in = nullptr;
    Sizes<Shape> made_at{};

    [[nodiscard]] bool stands_for(const Context<Shape>& context, const Sizes<Shape>& sizes,
                                  std::uintptr_t address_bits) const {
      bool is_same = made_in == &context && refusal.status() != Status::misaligned &&
                     row != context.rows.size();
      for (std::size_t at = 0; at != Shape::sizes; ++at)
        is_same = is_same && sizes[at] == made_at[at];
      return is_same && (address_bits & (context.gpu->rows[row].alignment - 1)) == 0;
    }

    // `address_bits` gives the bitwise or of the pointers that a plan uses.
    template <class AddressBits>
    [[gnu::noinline]] void make(const Context<Shape>& context, const Sizes<Shape>& sizes,
                                AddressBits address_bits) {
      refusal = {};
      is_outside_range = false;
      made_in = &context;
      made_at = sizes;
      const Span<LauncherRow> rows = context.gpu->rows;
      const auto row_at = [&](std::size_t at) -> const ConstantRow& { return rows[at].row; };
      row = choose(context.gpu->verdicts, rows.size(), sizes, row_at, [&](std::size_t at) {
        const LoadedRow<Shape>& loaded = context.rows[at];
        if (loaded.load_error != 0) return refuse(unloadable(loaded));
        const auto count_blocks = [&](std::size_t line, const Geometry& geometry) {
          return loaded.kernels[line].resident_blocks(threads_in(geometry.block),
                                                      geometry.shared_bytes);
        };
        if (const Fault fault = plan_row(rows[at].row, sizes, context.device, count_blocks, plan)) {
          if (fault.kind == Fault::Kind::range) note_range(rows[at].row.is_default);
          return refuse({Status::no_code, text_of(fault, rows[at])});
        }
        if ((address_bits(plan) & (rows[at].alignment - 1)) == 0) return true;
        return refuse({Status::misaligned, "a buffer is not aligned as the kernel needs"});
      });
      is_tuned = row != rows.size() && rows[row].row.is_for(sizes);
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

  // Nothing is queued until every argument has been checked.
  static Result run(Context<Shape>& context, const Choice& choice, const Call<Shape>& call) {
    const LauncherRow& chosen = context.gpu->rows[choice.row];
    const LoadedRow<Shape>& loaded = context.rows[choice.row];
    const auto& schedule = chosen.row.schedule;
    const FixedPlan<Shape>& plan = choice.plan;
    const auto workspace = reinterpret_cast<Address>(call.workspace);
    std::array<Address, Shape::buffers> addresses{};
    const std::size_t used = place_scratch(schedule, plan, workspace, addresses.data());
    for (std::size_t at = 0; at != Shape::buffers; ++at) {
      if (schedule.buffers[at].role == Role::constant) {
        addresses[at] = loaded.symbols[at].address;
        if (schedule.buffers[at].built < 0 &&
            plan.bytes[at] > context.set_bytes[at].load(std::memory_order_acquire))
          return {Status::bad_argument, "a constant has not been set, or not all of it"};
      } else if (schedule.buffers[at].role != Role::scratch) {
        addresses[at] = reinterpret_cast<Address>(call.buffers[at]);
        if (addresses[at] == 0 && plan.bytes[at] != 0 && !schedule.buffers[at].may_be_null)
          return {Status::bad_argument, "a buffer is a null pointer"};
      }
    }
    if (used != 0 && (workspace == 0 || used > call.workspace_bytes))
      return {Status::bad_argument, "the workspace is null, or smaller than workspace_bytes()"};
    if (used != 0 && workspace % workspace_alignment != 0)
      return {Status::misaligned, "the workspace is not aligned to 256 bytes"};
    std::array<void*, Shape::arguments> parameters{};
    std::array<std::uint64_t, Shape::arguments> words{};
    std::array<char, Shape::built_bytes> built{};
    const Bindings bindings{addresses.data(), call.values.data(), parameters.data(), words.data(),
                            built.data()};
    Fault fault = find_overlap(schedule, plan, addresses.data(), workspace, used);
    if (!fault) fault = bind_parameters(schedule, plan, bindings);
    if (fault) return {Status::bad_argument, text_of(fault, chosen)};
    return driver().check(enqueue(schedule, plan, loaded.handles.data(), bindings,
                                  CudaQueue(call.stream, context.objects)));
  }

  static Result unloadable(const LoadedRow<Shape>& row) {
    return {Status::no_code, driver().check(row.load_error).message(), row.load_error};
  }

  // A context's id is never used again, not even after cudaDeviceReset().
  static Result find_context(Context<Shape>*& context) {
    const Driver& api = driver();
    if (!api.is_usable()) return {Status::no_driver, "there is no driver for CUDA 12 or later"};
    unsigned long long id = 0;
    int error = api.context_id(nullptr, &id) == 0 ? 0 : adopt_primary_context(0, id);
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
    const RelaxedCapture relaxed;
    if (const int error = added->load(gpus); error != 0) return error;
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

}  // namespace tuner::launch
