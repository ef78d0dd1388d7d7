#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "tuner/embedded/context.hpp"
#include "tuner/embedded/fill.hpp"

namespace tuner::embedded {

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

inline constexpr std::size_t workspace_alignment = 256;

inline std::size_t padded(std::int64_t bytes) {
  return (static_cast<std::size_t>(bytes) + workspace_alignment - 1) & ~(workspace_alignment - 1);
}

// One run of the code that was chosen. Nothing is queued until every argument has been checked.
template <class Shape>
class Run {
 public:
  Run(Context<Shape>& context, std::size_t row, const Plan<Shape>& plan, const Call<Shape>& call)
      : context_(context),
        variant_(*context.gpu->rows[row].variant),
        loaded_(context.rows[row]),
        plan_(plan),
        call_(call) {}

  Result queue() {
    if (const Result placed = place_buffers(); !placed) return placed;
    if (const char* refusal = find_overlap()) return {Status::bad_argument, refusal};
    if (!bind_arguments()) return {Status::bad_argument, "a value does not fit its parameter"};
    const int error = fill_scratch();
    return driver().check(error != 0 ? error : launch_all());
  }

 private:
  Result place_buffers() {
    const auto workspace = reinterpret_cast<Address>(call_.workspace);
    std::size_t used = 0;
    for (std::size_t at = 0; at != Shape::buffers; ++at) {
      if (Shape::roles[at] == Role::callers) {
        addresses_[at] = reinterpret_cast<Address>(call_.buffers[at]);
        if (addresses_[at] == 0 && plan_.bytes[at] != 0)
          return {Status::bad_argument, "a buffer is a null pointer"};
      } else if (Shape::roles[at] == Role::scratch) {
        addresses_[at] = workspace + used;
        used += padded(plan_.bytes[at]);
      } else {
        addresses_[at] = loaded_.symbols[at].address;
        if (plan_.bytes[at] > context_.set_bytes[at].load(std::memory_order_acquire))
          return {Status::bad_argument, "a constant has not been set, or not all of it"};
      }
    }
    workspace_used_ = used;
    if (used == 0) return {};
    if (workspace == 0 || used > call_.workspace_bytes)
      return {Status::bad_argument, "the workspace is null, or smaller than workspace_bytes()"};
    if (workspace % workspace_alignment != 0)
      return {Status::misaligned, "the workspace is not aligned to 256 bytes"};
    return {};
  }

  [[nodiscard]] const char* find_overlap() const {
    for (const auto& [pair, refusal] : Shape::overlap_rules) {
      const bool is_workspace = pair.one == Shape::buffers;
      if (pair.is_broken_by(
              is_workspace ? reinterpret_cast<Address>(call_.workspace) : addresses_[pair.one],
              is_workspace ? workspace_used_ : bytes_of(pair.one), addresses_[pair.other],
              bytes_of(pair.other))) {
        return refusal;
      }
    }
    return nullptr;
  }

  [[nodiscard]] std::size_t bytes_of(std::size_t buffer) const {
    return static_cast<std::size_t>(plan_.bytes[buffer]);
  }

  // A GPU's host is little-endian, so a narrower integer starts where the wide one does.
  [[nodiscard]] const void* source_of(const Argument& argument) const {
    using Source = Argument::Source;
    if (argument.source == Source::buffer) return addresses_.data() + argument.word;
    if (argument.source == Source::value) return call_.values.data()[argument.word];
    if (argument.source == Source::number) return plan_.numbers.data() + argument.word;
    return &argument.word;
  }

  bool bind_arguments() {
    std::size_t next = 0;
    for (std::size_t line = 0; line != Shape::lines; ++line) {
      if (!plan_.launches[line].runs()) continue;
      const Kernel& kernel = variant_.kernels[line];
      first_parameter_[line] = next;
      for (std::size_t at = 0; at < kernel.argument_count; ++at, ++next) {
        const Argument& argument = kernel.arguments[at];
        parameters_[next] = const_cast<void*>(source_of(argument));
        if (argument.conversion == nullptr) continue;
        if (!argument.conversion(parameters_[next], &converted_[next])) return false;
        parameters_[next] = &converted_[next];
      }
    }
    return true;
  }

  [[nodiscard]] int fill_scratch() const {
    int error = 0;
    for (std::size_t at = 0; at != Shape::buffers && error == 0; ++at) {
      const auto [element, size] = variant_.buffers[at];
      if (Shape::roles[at] != Role::scratch || size == 0) continue;
      error = fill(driver(), addresses_[at], bytes_of(at), {element, size}, call_.stream);
    }
    return error;
  }

  int launch_line(std::size_t line, Handle stream) {
    const auto& [grid, block, shared_bytes, number, cooperative] = plan_.launches[line];
    Handle kernel = loaded_.kernels[line].handle;
    void** parameters = parameters_.data() + first_parameter_[line];
    return cooperative
               ? driver().launch_cooperative(kernel, grid[0], grid[1], grid[2], block[0], block[1],
                                             block[2], shared_bytes, stream, parameters)
               : driver().launch(kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                 shared_bytes, stream, parameters, nullptr);
  }

  // The lines on the stream of that number, or all of them, in order.
  int launch_lines(const unsigned* only_number = nullptr) {
    int error = 0;
    for (std::size_t line = 0; line != Shape::lines && error == 0; ++line) {
      const Launch& launch = plan_.launches[line];
      if (!launch.runs() || (only_number != nullptr && launch.stream != *only_number)) continue;
      const bool is_own = only_number != nullptr || launch.stream == 0;
      error = launch_line(line, is_own ? call_.stream : context_.streams[launch.stream]);
    }
    return error;
  }

  int launch_all() {
    unsigned last = 0;
    for (const Launch& launch : plan_.launches) last = launch.stream > last ? launch.stream : last;
    if (Shape::last_stream == 0 || last == 0) return launch_lines();
    const std::lock_guard<std::mutex> lock(context_.fork_mutex);
    int capturing = 0;
    int error = driver().is_capturing(call_.stream, &capturing);
    if (error == 0) error = driver().record_event(context_.events[0], call_.stream);
    if (error == 0) error = capturing != 0 ? fork_in_graph(last) : fork_on_streams(last);
    for (unsigned number = 1; number <= last && error == 0; ++number)
      error = driver().wait_for_event(call_.stream, context_.events[number], 0);
    return error;
  }

  int fork_on_streams(unsigned last) {
    int error = 0;
    for (unsigned number = 1; number <= last && error == 0; ++number)
      error = driver().wait_for_event(context_.streams[number], context_.events[0], 0);
    if (error == 0) error = launch_lines();
    for (unsigned number = 1; number <= last && error == 0; ++number)
      error = driver().record_event(context_.events[number], context_.streams[number]);
    return error;
  }

  // A stream that joins a capture stays in it to the end, and ours are shared. So each branch is
  // captured from the caller's stream, after setting it back to the fork.
  int fork_in_graph(unsigned last) {
    const Driver& api = driver();
    for (unsigned number = last; number > 0; --number) {
      int error = launch_lines(&number);
      if (error == 0) error = api.record_event(context_.events[number], call_.stream);
      if (error == 0) error = api.update_capture(call_.stream, nullptr, 0, cu::set_dependencies);
      if (error == 0) error = api.wait_for_event(call_.stream, context_.events[0], 0);
      if (error != 0) return error;
    }
    const unsigned own = 0;
    return launch_lines(&own);
  }

  Context<Shape>& context_;
  const Variant<Shape>& variant_;
  const LoadedRow<Shape>& loaded_;
  const Plan<Shape>& plan_;
  const Call<Shape>& call_;
  std::array<Address, Shape::buffers> addresses_{};
  std::size_t workspace_used_ = 0;
  std::array<std::size_t, Shape::lines> first_parameter_{};
  std::array<void*, Shape::arguments> parameters_{};
  std::array<std::uint64_t, Shape::arguments> converted_{};
};

}  // namespace tuner::embedded
