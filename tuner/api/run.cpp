#include "tuner/api/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tuner/planning/arguments.hpp"
#include "tuner/planning/overlap.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// On the stack, for all but the longest of signatures.
template <class Item>
class Frame {
 public:
  explicit Frame(std::size_t size) {
    if (size > near_.size()) items_ = far(size);
  }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  [[nodiscard]] Item* data() const { return items_; }

 private:
  [[gnu::cold]] static Item* far(std::size_t size) {
    thread_local std::vector<Item> items;
    items.resize(std::max(size, items.size()));
    return items.data();
  }

  std::array<Item, 64> near_;
  Item* items_ = near_.data();
};

}  // namespace

Run::Run(const Template& kt, const Problem& problem, const Build& build, LoadedModules& modules)
    : problem_(problem),
      lowering_{.instance = {kt, problem_, build.configuration},
                .interface = build.interface,
                .device = modules.context().info(),
                .fills = &modules.load(build).fills,
                .layouts = &modules.load(build).layouts,
                .for_callers = true},
      modules_(modules),
      plan_(Planner(lowering_).plan(Planner::EmptyGrid::skip)),
      signature_(kt, build.interface, Planner(lowering_), build.alignment),
      workspace_bytes_(launch::place_scratch(plan_.schedule, plan_, 0, nullptr)),
      constants_(plan_.symbols()) {
  Module& module = *modules.load(build).module;
  kernels_ = module.kernels_for(plan_);
  for (const Plan::Symbol& symbol : constants_)
    symbol_addresses_.push_back(module.variable(symbol.name).begin);
  for (std::size_t at = 0; at < kt.buffers.size(); ++at) {
    if (const std::size_t slot = signature_.slot_of(kt.buffers[at].name); slot != signature_.size())
      buffer_slots_.emplace_back(at, slot);
  }
  for (const Value& value : kt.values) {
    const std::size_t slot = signature_.slot_of(value.name);
    value_slots_.push_back(
        {slot,
         slot != signature_.size() && signature_.type_at(slot).bytes() > sizeof(std::uint64_t),
         value.origin});
  }
  frame_.addresses = signature_.size();
  frame_.own_words = frame_.addresses + kt.buffers.size();
  frame_.built = frame_.own_words + plan_.schedule.arguments.size();
  frame_.words = frame_.built + (plan_.schedule.built_bytes / sizeof(std::uint64_t)) + 1;
  frame_.parameters = kt.values.size();
  frame_.pointers = frame_.parameters + plan_.schedule.arguments.size();
  has_scratch_ = std::ranges::count(kt.buffers, Buffer::Role::scratch, &Buffer::role) != 0;
  unbuilt_ = unbuilt_value(kt, *lowering_.layouts);
}

void Run::refuse(launch::Fault fault, const launch::Bindings& bindings) const {
  const Template& kt = lowering_.instance.kt;
  if (fault.kind == launch::Fault::Kind::misfit) {
    const launch::Argument& argument = plan_.schedule.arguments[fault.index];
    const auto* value = static_cast<const char*>(bindings.values[argument.operand.value]);
    if (value == nullptr) value = bindings.built + argument.built;
    refuse_misfit(lowering_, plan_.schedule, fault.index, decode_scalar(value, argument.from));
  }
  if (fault.kind == launch::Fault::Kind::member) Planner(lowering_).refuse(fault, plan_.schedule);
  const launch::DisjointPair& pair = plan_.schedule.disjoint_pairs[fault.index];
  const OverlapText text = overlap_text(kt, pair);
  throw InputError(kt.buffers[pair.other].position, text.fault, text.remedy);
}

void Run::check_constants() const {
  for (const auto& [buffer, symbol] : constants_) {
    const auto needed = static_cast<std::size_t>(plan_.bytes[buffer]);
    const auto bytes = modules_.constant_bytes(buffer);
    if (bytes.value_or(0) >= needed || plan_.schedule.buffers[buffer].built >= 0) continue;
    const Buffer& constant = lowering_.instance.kt.buffers[buffer];
    throw InputError(constant.position,
                     bytes ? fmt::format("'{}' takes {} at these sizes, but only {} are set",
                                         constant.name, count_of(needed, "byte"), *bytes)
                           : fmt::format("'{}' has not been set on this device", constant.name),
                     "call set_constant() before launch()");
  }
}

void Run::check(runtime::Workspace workspace) const {
  const std::size_t given = workspace.address == nullptr ? 0 : workspace.bytes;
  if (given < workspace_bytes_) {
    throw InputError(fmt::format("{} needs a workspace of {} at these sizes, but is given {}",
                                 lowering_.instance.kt.name, count_of(workspace_bytes_, "byte"),
                                 with_commas(given)),
                     "workspace_bytes() says how much to allocate");
  }
  const std::size_t alignment = signature_.alignment();
  if ((reinterpret_cast<Address>(workspace.address) & (alignment - 1)) != 0) {
    throw InputError(fmt::format("the workspace of {} must be aligned to {} bytes, but is at {}",
                                 lowering_.instance.kt.name, alignment, workspace.address));
  }
}

bool Run::is_aligned_for(runtime::List<runtime::Argument> arguments) const {
  Address bits = 0;
  for (const runtime::Argument& argument : arguments) {
    if (argument.is_buffer) bits |= reinterpret_cast<Address>(argument.address);
  }
  return (bits & (signature_.alignment() - 1)) == 0;
}

void Run::launch(runtime::List<runtime::Argument> arguments, runtime::Stream stream,
                 runtime::Workspace workspace) const {
  const Schedule& schedule = plan_.schedule;
  const Frame<std::uint64_t> words(frame_.words);
  const Frame<void*> pointers(frame_.pointers);
  std::uint64_t* const slots = words.data();
  Address* const addresses = slots + frame_.addresses;
  void** const values = pointers.data();
  const launch::Bindings bindings{addresses, values, values + frame_.parameters,
                                  slots + frame_.own_words,
                                  reinterpret_cast<char*>(slots + frame_.built)};

  const bool is_short = signature_.bind(arguments, slots);
  if (!constants_.empty()) {
    check_constants();
    for (std::size_t at = 0; at < constants_.size(); ++at)
      addresses[constants_[at].buffer] = symbol_addresses_[at];
  }
  if (workspace_bytes_ != 0) check(workspace);

  const auto base = reinterpret_cast<Address>(workspace.address);
  if (has_scratch_) launch::place_scratch(schedule, plan_, base, addresses);
  for (const auto& [buffer, slot] : buffer_slots_) addresses[buffer] = slots[slot];
  if (is_short && unbuilt_ != nullptr) {
    throw InputError(
        unbuilt_->position,
        fmt::format("'{}' must be passed, since it cannot be built from the sizes", unbuilt_->name),
        "pass every value; if its type has no constructor, tune again");
  }
  for (void** value = values; const auto& [slot, is_large, origin] : value_slots_) {
    const bool is_built =
        origin == Value::Origin::launcher || (is_short && origin == Value::Origin::either);
    *value++ = is_built ? nullptr : is_large ? reinterpret_cast<void*>(slots[slot]) : slots + slot;
  }
  launch::Fault fault = launch::find_overlap(schedule, plan_, addresses, base, workspace_bytes_);
  if (!fault) fault = launch::bind_parameters(schedule, plan_, bindings);
  if (fault) refuse(fault, bindings);
  modules_.context().run(plan_, kernels_.data(), bindings, stream);
}

}  // namespace tuner
