#include "tuner/runtime/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tuner/export/overlap.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// On the stack, for all but the longest of signatures.
template <class Item>
class Frame {
 public:
  explicit Frame(std::size_t size) {
    if (size <= near_.size()) return;
    thread_local std::vector<Item> far;
    far.resize(std::max(size, far.size()));
    items_ = far.data();
  }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  [[nodiscard]] Item* data() const { return items_; }

 private:
  std::array<Item, 64> near_;
  Item* items_ = near_.data();
};

}  // namespace

Run::Run(const Template& kt, const Problem& problem, const Build& build, Residence& residence)
    : Run(Planner({kt, problem, build.configuration}, build.interface, residence.context().info(),
                  &residence.load(build).constants),
          kt, build, residence) {}

Run::Run(const Planner& planner, const Template& kt, const Build& build, Residence& residence)
    : kt_(kt),
      residence_(residence),
      plan_(planner.plan(Planner::EmptyGrid::skip)),
      signature_(kt, build.interface, planner, build.alignment),
      workspace_(workspace_of(plan_)),
      last_stream_(plan_.last_stream()) {
  for (const Plan::Symbol& symbol : plan_.symbols) {
    constants_.push_back(
        {symbol.buffer, static_cast<std::size_t>(planner.bytes_of(kt.buffers[symbol.buffer]))});
  }
  Module& module = *residence.load(build).module;
  for (const Plan::Launch& launch : plan_.launches) {
    calls_.push_back(
        {residence.context().prepare(module, launch.symbol, launch.geometry.shared_bytes),
         launch.geometry, parameters_.size(), launch.arguments.size()});
    for (std::size_t at = 0; at < launch.arguments.size(); ++at) {
      parameters_.push_back(parameter(launch.arguments[at], kt.launches[launch.line].arguments[at],
                                      build.interface.kernels[launch.line].parameters[at], module));
    }
  }
  for (const embedded::Apart& pair : pairs_apart(kt))
    overlap_rules_.push_back({pair, span_of(pair.one), span_of(pair.other)});
}

Run::Span Run::span_of(std::size_t buffer) const {
  if (buffer == kt_.buffers.size()) return {signature_.size(), workspace_.bytes};
  const std::size_t slot = signature_.slot_of(kt_.buffers[buffer].name);
  const bool is_used = std::ranges::any_of(plan_.launches, [&](const Plan::Launch& launch) {
    return std::ranges::count(launch.arguments, buffer, &Plan::Argument::buffer) != 0;
  });
  return {slot, is_used ? signature_.bytes_at(slot) : 0};
}

void Run::refuse_overlap(const embedded::Apart& pair) const {
  const OverlapText text = overlap_text(kt_, pair);
  throw InputError(kt_.buffers[pair.other].position, text.fault, text.remedy);
}

Run::Parameter Run::parameter(const Plan::Argument& planned, const Argument& written,
                              const ProbedType& type, Module& module) const {
  using enum Parameter::Source;
  if (planned.buffer) {
    const auto scratch = std::ranges::find(plan_.scratch, *planned.buffer, &Plan::Scratch::buffer);
    if (scratch != plan_.scratch.end()) {
      return {workspace, workspace_.offsets[scratch - plan_.scratch.begin()]};
    }
    const auto constant = std::ranges::find(plan_.symbols, *planned.buffer, &Plan::Symbol::buffer);
    if (constant != plan_.symbols.end()) return {symbol, module.variable(constant->name).begin};
    return {slot, signature_.slot_of(kt_.buffers[*planned.buffer].name)};
  }
  const auto* value = std::get_if<Argument::OfValue>(&written.source);
  if (value == nullptr) return {.source = plan, .planned = &planned};
  const std::size_t at = signature_.slot_of(kt_.values[value->index].name);
  const DeclaredType& declared = signature_.type_at(at);
  if (declared.bytes() > sizeof(std::uint64_t)) return {large_value, at};
  const auto wanted = DeclaredType(type).scalar();
  if (declared.scalar() == wanted) return {slot, at};
  return {converted_value, at, nullptr, &written, wanted.value()};
}

std::uint64_t Run::convert(const Parameter& parameter, std::uint64_t bits) const {
  const Scalar from = *signature_.type_at(parameter.at).scalar();
  if (const auto converted = convert_scalar(bits, from, parameter.converted_to)) return *converted;
  const Number number = decode_scalar(reinterpret_cast<const char*>(&bits), from);
  throw InputError(
      parameter.written->position,
      fmt::format("'{}' is {}, which does not fit the kernel's {}", parameter.written->text,
                  to_text(number, from), cpp_name(parameter.converted_to)),
      "give the parameter the type of the value");
}

void Run::check_constants() const {
  for (const auto& [buffer, needed] : constants_) {
    const auto bytes = residence_.constant_bytes(buffer);
    if (bytes.value_or(0) >= needed) continue;
    const Buffer& constant = kt_.buffers[buffer];
    throw InputError(constant.position,
                     bytes ? fmt::format("'{}' takes {} at these sizes, but only {} are set",
                                         constant.name, count_of(needed, "byte"), *bytes)
                           : fmt::format("'{}' has not been set on this device", constant.name),
                     "call set_constant() before launch()");
  }
}

void Run::check(runtime::Workspace workspace) const {
  const std::size_t given = workspace.address == nullptr ? 0 : workspace.bytes;
  if (given < workspace_.bytes) {
    throw InputError(fmt::format("{} needs a workspace of {} at these sizes, but is given {}",
                                 kt_.name, count_of(workspace_.bytes, "byte"), with_commas(given)),
                     "workspace_bytes() says how much to allocate");
  }
  const std::size_t alignment = signature_.alignment();
  if ((reinterpret_cast<Address>(workspace.address) & (alignment - 1)) != 0) {
    throw InputError(fmt::format("the workspace of {} must be aligned to {} bytes, but is at {}",
                                 kt_.name, alignment, workspace.address));
  }
}

bool Run::is_aligned_for(runtime::List<runtime::Argument> arguments) const {
  Address bits = 0;
  for (const runtime::Argument& argument : arguments) {
    if (argument.is_buffer) bits |= reinterpret_cast<Address>(argument.address);
  }
  return (bits & (signature_.alignment() - 1)) == 0;
}

void* Run::compute(const Parameter& parameter, runtime::List<runtime::Argument> arguments,
                   const std::uint64_t* slots, Address workspace, std::uint64_t& word) const {
  using Source = Parameter::Source;
  if (parameter.source == Source::large_value)
    return const_cast<void*>(arguments.begin()[parameter.at].address);
  word = parameter.source == Source::workspace ? workspace + parameter.at
         : parameter.source == Source::symbol  ? parameter.at
                                               : convert(parameter, slots[parameter.at]);
  return &word;
}

void Run::launch(runtime::List<runtime::Argument> arguments, runtime::Stream stream,
                 runtime::Workspace workspace) const {
  const std::size_t slot_count = signature_.size();
  const Frame<std::uint64_t> words(slot_count + 1 + parameters_.size());
  const Frame<void*> pointers(parameters_.size());
  std::uint64_t* const slots = words.data();
  signature_.bind(arguments, slots);
  if (!constants_.empty()) check_constants();
  if (workspace_.bytes != 0) check(workspace);

  const auto base = reinterpret_cast<Address>(workspace.address);
  slots[slot_count] = base;
  for (const auto& [pair, one, other] : overlap_rules_) {
    if (pair.is_broken_by(slots[one.slot], one.bytes, slots[other.slot], other.bytes))
      refuse_overlap(pair);
  }

  void** pointer = pointers.data();
  std::uint64_t* spare = slots + slot_count + 1;
  for (const Parameter& parameter : parameters_) {
    if (parameter.source == Parameter::Source::slot) {
      *pointer++ = slots + parameter.at;
    } else if (parameter.source == Parameter::Source::plan) {
      *pointer++ = const_cast<char*>(parameter.planned->bytes.data());
    } else {
      *pointer++ = compute(parameter, arguments, slots, base, *spare++);
    }
  }

  Context& context = residence_.context();
  const std::size_t* offset = workspace_.offsets.data();
  for (const Plan::Scratch& scratch : plan_.scratch) {
    const Address begin = base + *offset++;
    if (!scratch.fill.empty()) context.fill({begin, scratch.bytes}, scratch.fill, stream);
  }
  context.launch(calls_, last_stream_, pointers.data(), stream);
}

}  // namespace tuner
