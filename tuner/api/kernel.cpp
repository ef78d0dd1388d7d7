#include <tuner/runtime.hpp>

#include "tuner/api/launcher.hpp"
#include "tuner/api/public_errors.hpp"

namespace tuner::runtime {

class Kernel::State : public Launcher {
 public:
  using Launcher::Launcher;
};

Kernel::Kernel(const Source& source, Options options)
    : state_(
          with_public_errors([&] { return std::make_unique<State>(source, std::move(options)); })) {
}

Kernel::Kernel(Kernel&&) noexcept = default;
Kernel& Kernel::operator=(Kernel&&) noexcept = default;
Kernel::~Kernel() = default;

int current_device() { return with_public_errors(current_gpu); }

std::string Kernel::name() const { return state_->kt().name; }

std::vector<Parameter> Kernel::parameters() const {
  return with_public_errors([&] { return state_->parameters(); });
}

std::vector<std::string> Kernel::size_names() const { return state_->kt().sizes; }

std::vector<std::string> Kernel::argument_names() const { return names_in_call(state_->kt()); }

std::vector<std::string> Kernel::required_argument_names() const {
  return names_in_call(state_->kt(), Value::Origin::caller);
}

void Kernel::on_notice(std::function<void(std::string_view)> tell) {
  state_->on_notice(std::move(tell));
}

Choice Kernel::lookup(List<Size> sizes) const {
  return with_public_errors([&] { return state_->lookup(sizes); });
}

Explanation Kernel::explain(List<Size> sizes) const {
  return with_public_errors([&] { return state_->explain(sizes); });
}

std::size_t Kernel::workspace_bytes(List<Size> sizes) const {
  return with_public_errors([&] { return state_->workspace_bytes(sizes); });
}

void Kernel::set_constant(std::string_view name, const Argument& data, Stream stream) {
  with_public_errors([&] { state_->set_constant(name, data, stream); });
}

void Kernel::launch(List<Size> sizes, List<Argument> arguments, Stream stream,
                    Workspace workspace) const {
  with_public_errors([&] { state_->launch(sizes, arguments, stream, workspace); });
}

}  // namespace tuner::runtime
