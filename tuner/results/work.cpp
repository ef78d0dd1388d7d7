#include "tuner/results/work.hpp"

#include <algorithm>

namespace tuner {
namespace {

Work buffer_traffic(const Template& kt, const Planner& planner) {
  Work work;
  for (const Buffer& buffer : kt.buffers) {
    if (buffer.role == Buffer::Role::in || buffer.role == Buffer::Role::inout)
      work.read_bytes += planner.bytes_of(buffer);
    if (buffer.is_output()) work.write_bytes += planner.bytes_of(buffer);
  }
  return work;
}

Precision widest_precision(const Template& kt, const Interface& interface) {
  std::size_t widest = 0;
  for (std::size_t index = 0; index < kt.buffers.size(); ++index) {
    const auto type = interface.buffers.at(index).builtin();
    // The types of scratch buffers may depend on params.
    if (type && is_floating(type->scalar) && kt.buffers[index].role != Buffer::Role::scratch)
      widest = std::max(widest, size_of(type->scalar));
  }
  return widest == 8 ? Precision::fp64 : widest == 2 ? Precision::fp16 : Precision::fp32;
}

// Tensor cores multiply in the type of their inputs, whatever they add in.
Precision precision_of(const Template& kt, const Interface& interface) {
  const std::optional<Precision> declared = kt.flops->precision;
  const Precision plain = declared.value_or(widest_precision(kt, interface));
  if ((declared && declared != Precision::fp16) || plain == Precision::fp64 ||
      !names_tensor_cores(kt))
    return plain;
  if (declared) return Precision::tensor_fp16;
  for (std::size_t index = 0; index < kt.buffers.size(); ++index) {
    const ProbedType& type = interface.buffers.at(index);
    const auto builtin = type.builtin();
    if (kt.buffers[index].role != Buffer::Role::in || (builtin && !is_floating(builtin->scalar)))
      continue;
    const std::size_t bytes = builtin ? size_of(builtin->scalar) : type.bytes;
    if (bytes == 1) return Precision::fp8;
    if (bytes == 2)
      return type.name.find("bfloat") != std::string::npos ? Precision::bf16
                                                           : Precision::tensor_fp16;
  }
  return plain == Precision::fp32 ? Precision::tf32 : plain;
}

}  // namespace

bool names_tensor_cores(const Template& kt) {
  return std::ranges::any_of(kt.files, [](const SourceFile& file) {
    const auto has = [&](std::string_view sign) {
      return file.text.find(sign) != std::string::npos;
    };
    return has("mma.sync") || has("wgmma.mma_async") || has("tcgen05.mma") || has("mma_sync(");
  });
}

Work work_of(const Instance& instance, const Interface& interface, const DeviceInfo& device) {
  const Template& kt = instance.kt;
  const Planner planner(instance, interface, device);
  Work work = buffer_traffic(kt, planner);
  const auto declared = [&](const Expression& count) -> double {
    return std::max<std::int64_t>(count.evaluate(planner.scope()), 0);
  };
  if (kt.bytes) {
    const double bytes = declared(*kt.bytes);
    work.read_bytes = work.bytes() > 0 ? bytes * (work.read_bytes / work.bytes()) : bytes / 2;
    work.write_bytes = bytes - work.read_bytes;
  }
  if (kt.flops) {
    work.flops = declared(kt.flops->count);
    work.precision = precision_of(kt, interface);
  }
  return work;
}

double buffer_bytes(const Instance& instance, const Interface& interface,
                    const DeviceInfo& device) {
  return buffer_traffic(instance.kt, Planner(instance, interface, device)).bytes();
}

}  // namespace tuner
