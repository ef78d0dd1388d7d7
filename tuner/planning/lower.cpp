#include "tuner/planning/lower.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tuner/language/directives/parts.hpp"
#include "tuner/planning/arguments.hpp"
#include "tuner/planning/device_limits.hpp"
#include "tuner/planning/members.hpp"
#include "tuner/planning/overlap.hpp"

namespace tuner {
namespace {

using launch::Operand;

// The oracle knows the fill in the default's element type, which a param may have changed.
std::string fill_of(const Lowering& lowering, std::size_t buffer) {
  if (lowering.fills == nullptr) return {};
  const auto& [bytes, known_type] = lowering.fills->at(buffer);
  const ProbedType& type = lowering.interface.buffers.at(buffer);
  if (bytes.empty() || (type.name == known_type.name && type.bytes == known_type.bytes))
    return bytes;
  if (bytes.find_first_not_of('\0') == std::string::npos) return {'\0'};
  if (const auto from = known_type.builtin(), to = type.builtin(); from && to && from->lanes == 1) {
    if (auto fill = encode_scalar(decode_scalar(bytes.data(), from->scalar), to->scalar))
      return *fill;
  }
  const Buffer& scratch = lowering.instance.kt.buffers[buffer];
  throw InputError(
      scratch.position,
      fmt::format("the fill of '{}' cannot be converted from {} to {}", scratch.name,
                  known_type.name, type.name),
      "a scratch buffer whose type depends on a param needs a fill that suits each type");
}

class Lowerer {
 public:
  explicit Lowerer(const Lowering& lowering) : lowering_(lowering), kt_(lowering.instance.kt) {}

  Schedule run() {
    schedule_.steps.resize(lowering_.lines().size());
    for (std::size_t line = 0; line < schedule_.steps.size(); ++line) add_step(line);
    for (std::size_t buffer = 0; buffer < kt_.buffers.size(); ++buffer) add_buffer(buffer);
    if (lowering_.for_callers) {
      for (const Expression& each : kt_.requirements)
        schedule_.requirements.push_back(code_.operand(each));
      schedule_.disjoint_pairs = disjoint_pairs(kt_);
      if (kt_.most_workspace) schedule_.most_workspace = code_.operand(*kt_.most_workspace);
    }
    schedule_.swaps = kt_.swaps;
    return std::move(schedule_);
  }

  [[nodiscard]] const std::vector<Snippet>& member_faults() const { return members_.faults(); }

 private:
  void add_step(std::size_t line) {
    const Launch& launch = lowering_.lines()[line];
    const Interface::Kernel& kernel = lowering_.interface.kernels.at(line);
    launch::Step& step = schedule_.steps[line];
    schedule_.kernels.push_back(kernel.compiled.symbol);
    step.condition = launch.condition ? code_.operand(*launch.condition) : Operand{1};
    step.count = launch.count ? code_.operand(*launch.count) : Operand{1};
    step.first_argument = schedule_.arguments.size();
    if (!step.condition.is_slot && step.condition.value == 0) return;
    step.resident_blocks = code_.resident_blocks(line);
    // The cpu device starts a thread for each block.
    step.most_cooperative_blocks = lowering_.device.is_cpu() && lowering_.knows_device
                                       ? Operand{launch::most}
                                       : step.resident_blocks;
    step.grid = code_.extent(launch.grid);
    step.stream = code_.operand(launch.stream);
    for (std::size_t at = 0; at < launch.attributes.size(); ++at) {
      const auto& given = launch.attributes[at];
      if (given) step.has_attributes = true;
      step.attribute_values[at] =
          given ? code_.operand(*given) : Operand{Geometry{}.*launch::attributes[at].member};
    }
    try {
      const auto arguments = match_arguments(
          lowering_, line, [this](const Expression& each) { return code_.operand(each); });
      schedule_.arguments.insert(schedule_.arguments.end(), arguments.begin(), arguments.end());
      step.argument_count = arguments.size();
    } catch (const InputError&) {
      step.suits_kernel = false;
    }
    members_.add_to(step, launch);
  }

  void add_buffer(std::size_t index) {
    const Buffer& buffer = kt_.buffers[index];
    const ProbedType& element = lowering_.interface.buffers.at(index);
    launch::BufferUse& use = schedule_.buffers.emplace_back(
        launch::BufferUse{buffer.role, code_.length_of(index), element.bytes, launch::most,
                          members_.built_at(buffer), buffer.is_optional});
    std::string& text = schedule_.buffer_texts.emplace_back();
    if (buffer.role == Buffer::Role::scratch && is_passed(index)) text = fill_of(lowering_, index);
    if (buffer.role != Buffer::Role::constant || lowering_.interface.symbols.empty()) return;
    const auto& [name, type] = lowering_.interface.symbols.at(symbols_++);
    if (type.is_pointer() || !holds_elements_of(type, element)) {
      throw InputError(buffer.position,
                       fmt::format("the symbol '{}' is of type {}, not {}", buffer.name, type.name,
                                   element.name),
                       "give the `constant` line the symbol's element type");
    }
    use.symbol_bytes = type.bytes;
    text = name;
  }

  [[nodiscard]] bool is_passed(std::size_t buffer) const {
    return std::ranges::any_of(lowering_.lines(),
                               [&](const Launch& line) { return takes_buffer(line, buffer); });
  }

  const Lowering& lowering_;
  const Template& kt_;
  Schedule schedule_;
  CodeBuilder code_{lowering_, schedule_};
  MemberBuilder members_{lowering_, schedule_, code_};
  std::size_t symbols_ = 0;
};

}  // namespace

Scope Lowering::scope() const {
  return {&instance.problem, &instance.configuration, facts_of(device),
          [&types = interface.sized_types](std::size_t type) { return types.at(type).bytes; }};
}

std::int64_t Lowering::resident_blocks(std::size_t line, const Geometry& geometry) const {
  const CompiledKernel& kernel = interface.kernels.at(line).compiled;
  if (block_obstacle(device, kernel, geometry)) return 0;
  return occupancy(device, kernel, geometry).blocks_per_sm * device.sm_count;
}

DeviceFacts facts_of(const DeviceInfo& device) {
  return {device.sm_count, device.l2_bytes, device.shared_bytes_per_block, device.arch};
}

Schedule lower(const Lowering& lowering) { return Lowerer(lowering).run(); }

std::vector<Snippet> member_faults(const Lowering& lowering) {
  Lowerer lowerer(lowering);
  lowerer.run();
  return lowerer.member_faults();
}

}  // namespace tuner
