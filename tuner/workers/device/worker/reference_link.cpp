#include "tuner/workers/device/worker/reference_link.hpp"

#include <algorithm>

namespace tuner {
namespace {

// Adds the buffers to `call`, and returns the bytes that they take.
std::size_t lay_out_contents(std::span<const BufferSpec> buffers, ReferenceCall& call) {
  constexpr std::size_t alignment = 256;
  std::size_t end = 0;
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    const BufferSpec& buffer = buffers[index];
    const auto add = [&](bool is_result) {
      call.contents.push_back({index, is_result, end, buffer.bytes()});
      end += (buffer.bytes() + alignment - 1) / alignment * alignment;
    };
    if (buffer.is_absent) continue;
    if (buffer.initial.kind != Generator::Kind::none) add(false);
    if (buffer.expected.kind == Generator::Kind::given_reference && call.timed_copies == 0)
      add(true);
  }
  return end;
}

// In pieces, so that no large temporary has to be paged in.
void download_into(Device& device, Address source, std::span<char> target) {
  constexpr std::size_t piece = 4 << 20;
  for (std::size_t done = 0; done < target.size(); done += piece) {
    const std::size_t bytes = std::min(piece, target.size() - done);
    device.download({source + done, bytes}).copy(target.data() + done, bytes);
  }
}

}  // namespace

std::span<char> ReferenceLink::ask(Device& device, const request::Prepare& problem,
                                   std::span<const Address> inputs, ReferenceCall& call) {
  if (!memory_) memory_.emplace();
  const std::span<char> memory = memory_->data(lay_out_contents(problem.buffers, call));
  for (const auto& [buffer, is_result, offset, bytes] : call.contents) {
    if (!is_result) download_into(device, inputs[buffer], memory.subspan(offset, bytes));
  }
  device.wait();
  send_({.question = ReferenceQuestion{call, memory_->path(), memory.size()}});
  if (const std::string failure = memory_->await_answer(); !failure.empty())
    throw DeviceError(DeviceError::Kind::refused, failure);
  return memory;
}

void ReferenceLink::compute(Device& device, const request::Prepare& problem,
                            std::span<const Address> inputs, std::span<const Address> targets) {
  ReferenceCall call = problem.reference_call;
  const std::span<char> memory = ask(device, problem, inputs, call);
  for (const auto& [buffer, is_result, offset, bytes] : call.contents) {
    if (is_result && bytes != 0) device.upload(targets[buffer], {memory.data() + offset, bytes});
  }
  device.wait();
}

void ReferenceLink::time(Device& device, const request::Prepare& problem,
                         std::span<const Address> inputs, std::size_t copies) {
  ReferenceCall call = problem.reference_call;
  call.timed_copies = copies;
  ask(device, problem, inputs, call);
}

}  // namespace tuner
