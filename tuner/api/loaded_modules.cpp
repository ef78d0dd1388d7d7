#include "tuner/api/loaded_modules.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/api/signature.hpp"
#include "tuner/backend/value_probe.hpp"
#include "tuner/support/text.hpp"
#include "tuner/workers/device/oracle_program.hpp"

namespace tuner {
namespace {

bool is_constant(const Buffer& buffer) { return buffer.role == Buffer::Role::constant; }

std::size_t constant_named(const Template& kt, std::string_view name) {
  std::vector<std::string> names;
  for (const Buffer& buffer : kt.buffers) {
    if (!is_constant(buffer) || buffer.built_from) continue;
    if (buffer.name == name) return &buffer - kt.buffers.data();
    names.push_back(buffer.name);
  }
  throw InputError(fmt::format("{} has no constant '{}'", kt.name, name),
                   names.empty() ? "it has no `constant` line" : "it has " + join(names, ", "));
}

}  // namespace

LoadedModules::LoadedModules(const Template& kt, std::shared_ptr<Context> context)
    : kt_(kt), context_(std::move(context)), bytes_set_(kt.buffers.size()) {
  for (std::atomic<std::int64_t>& bytes : bytes_set_) bytes = -1;
}

const LoadedModules::Loaded& LoadedModules::load(const Build& build) {
  if (const auto known = loaded_.find(&build); known != loaded_.end()) return known->second;
  Loaded loaded{context_->load(build.image), build.fills, build.layouts};
  Module& module = *loaded.module;
  auto variable = build.fill_code.variables.begin();
  const bool is_known = build.fill_code.variables.empty();
  const auto next = [&] {
    return context_->evaluate(module.kernel(build.fill_code.kernel), module.variable(*variable++));
  };
  for (std::size_t index = 0; !is_known && index < kt_.buffers.size(); ++index) {
    if (has_computed_fill(kt_.buffers[index])) loaded.fills[index].bytes = next();
  }
  for (std::size_t index = 0; !is_known && index < kt_.values.size(); ++index) {
    if (needs_probe(kt_.values[index]))
      loaded.layouts[index] = read_layout(kt_, kt_.values[index], build.interface, next());
  }
  for (const auto& [buffer, contents] : contents_) {
    context_->upload(place_of(buffer, contents, build, module), contents.bytes);
  }
  return loaded_.emplace(&build, std::move(loaded)).first->second;
}

void LoadedModules::set_constant(std::string_view name, const runtime::Argument& data) {
  const std::size_t buffer = constant_named(kt_, name);
  constexpr std::size_t most_bytes = std::size_t{1} << 40;
  if (bytes_in(data) > most_bytes || (data.address == nullptr && data.length != 0)) {
    throw InputError(fmt::format("the constant '{}' is given {} elements at {}", name, data.length,
                                 data.address));
  }
  Contents contents{data.type, {static_cast<const char*>(data.address), bytes_in(data)}};
  std::vector<Address> places;
  places.reserve(loaded_.size());
  for (const auto& [build, loaded] : loaded_) {
    places.push_back(place_of(buffer, contents, *build, *loaded.module));
  }
  for (const Address place : places) context_->upload(place, contents.bytes);
  bytes_set_[buffer] = std::ssize(contents.bytes);
  contents_[buffer] = std::move(contents);
}

std::optional<std::size_t> LoadedModules::constant_bytes(std::size_t buffer) const {
  const std::int64_t bytes = bytes_set_[buffer];
  return bytes < 0 ? std::nullopt : std::optional<std::size_t>(bytes);
}

Address LoadedModules::place_of(std::size_t buffer, const Contents& contents, const Build& build,
                                Module& module) const {
  const Buffer& constant = kt_.buffers[buffer];
  const DeclaredType element(build.interface.buffers.at(buffer));
  if (!element.is_held_by(contents.type)) {
    throw InputError(constant.position,
                     fmt::format("'{}' holds {}, but set_constant() is given a pointer to {}",
                                 constant.name, element.name(), name_of(contents.type)),
                     "pass data of the type declared");
  }
  const auto earlier = std::ranges::count_if(std::span(kt_.buffers).first(buffer), is_constant);
  const Range symbol = module.variable(build.interface.symbols.at(earlier).name);
  if (contents.bytes.size() > symbol.bytes) {
    throw InputError(constant.position,
                     fmt::format("the symbol '{}' holds {}, so {} do not fit", constant.name,
                                 count_of(symbol.bytes / element.bytes(), "element"),
                                 with_commas(contents.bytes.size() / element.bytes())),
                     "give set_constant() fewer");
  }
  return symbol.begin;
}

}  // namespace tuner
