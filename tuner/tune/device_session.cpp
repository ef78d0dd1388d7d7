#include "tuner/tune/device_session.hpp"

#include <fmt/core.h>

#include <charconv>
#include <future>

#include "tuner/backend/cuda/absent_gpu.hpp"
#include "tuner/backend/cuda/gpu_info.hpp"
#include "tuner/backend/cuda/nvrtc/toolkit.hpp"
#include "tuner/support/text.hpp"
#include "tuner/tune/search/speculative_compile.hpp"
#include "tuner/workers/compile/compile_options.hpp"
#include "tuner/workers/device/checks_program.hpp"

namespace tuner {
namespace {

// On a thread, so that the workers start meanwhile.
std::future<std::unique_ptr<ArchGuess>> start_guess(const DeviceGroup& group, bool expects_work) {
  const std::string& device = group.addresses.front().device;
  unsigned ordinal = 0;
  const auto parsed = std::from_chars(device.data(), device.data() + device.size(), ordinal);
  if (!expects_work || group.model || parsed.ec != std::errc{}) return {};
  return std::async(std::launch::async, [ordinal] { return std::make_unique<ArchGuess>(ordinal); });
}

void open_contexts(DevicePool& workers) {
  for (const DeviceWorker& worker : workers.all()) {
    const DeviceGroup::DeviceAddress& address = worker.address;
    if (!address.host->is_remote() && !backend_named(address.device).capabilities().runs_on_host)
      require_room_for_worker(std::stoi(address.device));
  }
  workers.open();
}

}  // namespace

DeviceGroup device_group_of(const TuneOptions& options) {
  return {.addresses = {DeviceGroup::DeviceAddress{local_host(options.compile.worker_program),
                                                   options.device}}};
}

DeviceSession::DeviceSession(CompileCache& compile_cache, DeviceGroup group, bool expects_work)
    : compile_cache_(compile_cache) {
  std::string& device = group.addresses.front().device;
  const bool may_fall_back = device.empty();
  if (may_fall_back) device = "0";
  try {
    connect(group, expects_work);
  } catch (const Unavailable&) {
    if (!may_fall_back || !gpu_is_absent()) throw;
    compile_cache.observer().on_notice(no_gpu_notice);
    device = "cpu";
    connect(group, expects_work);
  }
  if (expects_work) require_own_gpus();
  const Template& kt = compile_cache.kt();
  arch_ = arch_for(kt, device_);
  toolchain_ = backend().toolchain(kt, device_);
  if (const auto notice = host_code_notice(kt, backend()))
    compile_cache.observer().on_notice(*notice);
}

void DeviceSession::connect(const DeviceGroup& group, bool expects_work) {
  auto guessing = start_guess(group, expects_work);
  workers_.emplace(group, loop(), compile_cache_.observer());
  compile_cache_.set_up_for(backend_named(group.addresses.front().device));
  if (expects_work) {
    open_contexts(*workers_);
    pool().warm_up();
  }
  guess_ = guessing.valid() ? guessing.get() : nullptr;
  if (guess_ && guess_->arch()) compile_until_device_answers(group);
  device_ = group.model ? *group.model : client().info();
  if (group.model) return;
  workers_->lead().address.uuid = device_.uuid;
  workers_->lead().address.under_mps = device_.under_mps;
}

// Variants fault as a matter of course, and the checks make some do so on purpose.
void DeviceSession::require_own_gpus() {
  if (options().own_gpu || environment("TUNER_OWN_GPU") == "1") return;
  for (const DeviceWorker& worker : workers_->all()) {
    const DeviceGroup::DeviceAddress& address = worker.address;
    if (!address.under_mps) continue;
    throw Unavailable(
        fmt::format("{} is shared through MPS, where a variant that faults would kill the other "
                    "programs on it",
                    address.name.empty() ? "GPU " + address.device : address.name),
        "tune on a GPU without MPS; or, if nobody else uses this MPS server, pass --own-gpu or set "
        "TUNER_OWN_GPU=1");
  }
}

void DeviceSession::compile_until_device_answers(const DeviceGroup& group) {
  try {
    compile_speculatively(compile_cache_, *guess_->arch());
    client().info();
  } catch (const Unavailable&) {
    // It may be the compiler's failure or the device's. An ordinary start tells which.
    compile_cache_.drop_guess();
    workers_.emplace(group, loop(), compile_cache_.observer());
  }
}

void DeviceSession::start_device() {
  if (state_ != State::idle) return;
  require_own_gpus();
  state_ = State::starting;
  open_contexts(*workers_);
  if (!capabilities().runs_on_host)
    checks_ = prebuilt_checks(device_.arch, toolkit_for(arch_, usable_toolkits()).version);
  if (checks_) return;
  pool().submit(checks_program(arch_),
                [this](Compiled compiled) { checks_ = std::move(compiled.binary); });
}

void DeviceSession::await_device() {
  if (state_ == State::ready) return;
  loop().run_until([this] { return checks_.has_value(); });
  if (!checks_->ok) {
    throw Unavailable("cannot compile for " + device_.name + " with " + toolchain_ + ":\n" +
                      checks_->log);
  }
  workers_->await_lead();
  request::Configure configure{
      .checks_image = checks_->image, .timeout_s = timeout_s(), .cold_l2 = options().cold_l2};
  for (const CompiledKernel& kernel : checks_->kernels)
    configure.check_symbols.push_back(kernel.symbol);
  if (const Outcome outcome = client().call(configure).outcome; !outcome.ok()) {
    throw Unavailable("cannot use " + device_.name + ": " + outcome.message);
  }
  guess_.reset();
  workers_->lead().watch();
  state_ = State::ready;
}

}  // namespace tuner
