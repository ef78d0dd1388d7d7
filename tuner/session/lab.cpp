#include "tuner/session/lab.hpp"

#include <charconv>

#include "tuner/compile/nvcc/nvcc.hpp"
#include "tuner/compile/nvrtc/toolkit.hpp"
#include "tuner/measure/checks_program.hpp"
#include "tuner/session/head_start.hpp"
#include "tuner/session/target.hpp"

namespace tuner {

Team team_of(const TuneOptions& options) {
  return {.seats = {Team::Seat{local_host(options.compile.worker_program), options.device}}};
}

Lab::Lab(Workshop& workshop, Team team, bool expects_work) : workshop_(workshop) {
  std::string& device = team.seats.front().device;
  const bool may_fall_back = device.empty();
  if (may_fall_back) device = "0";
  try {
    if (!expects_work || !connect_with_head_start(team)) connect(team, expects_work);
  } catch (const Unavailable&) {
    if (!may_fall_back) throw;
    workshop.observer().on_notice(no_gpu_notice);
    device = "cpu";
    connect(team, expects_work);
  }
  const Template& kt = workshop.kt();
  arch_ = arch_for(kt, device_);
  toolchain_ = toolchain_of(kt, device_);
  if (const auto notice = host_code_notice(kt, device_.is_cpu()))
    workshop.observer().on_notice(*notice);
}

void Lab::connect(const Team& team, bool expects_work) {
  stations_.emplace(team, loop(), workshop_.observer());
  workshop_.set_up_for(compiler_for(team.seats.front().device));
  if (expects_work) {
    stations_->open();
    pool().warm_up();
  }
  if (guess_) take_head_start(workshop_, *guess_->arch());
  device_ = team.model ? *team.model : client().info();
  if (!team.model) stations_->lead().seat.uuid = device_.uuid;
}

// A failure may be the compiler's or the device's. An ordinary start then tells which.
bool Lab::connect_with_head_start(const Team& team) {
  const std::string& device = team.seats.front().device;
  unsigned ordinal = 0;
  if (team.model ||
      std::from_chars(device.data(), device.data() + device.size(), ordinal).ec != std::errc{}) {
    return false;
  }
  try {
    if (guess_.emplace(ordinal).arch()) {
      connect(team, true);
      return true;
    }
  } catch (const Unavailable&) {
    workshop_.drop_guess();
  }
  guess_.reset();
  return false;
}

void Lab::start_device() {
  if (state_ != State::idle) return;
  state_ = State::starting;
  stations_->open();
  if (!device_.is_cpu()) checks_ = prebuilt_checks(device_.arch, find_toolkit().version);
  if (checks_) return;
  pool().submit(checks_program(arch_),
                [this](Compiled compiled) { checks_ = std::move(compiled.binary); });
}

void Lab::await_device() {
  if (state_ == State::ready) return;
  loop().run_until([this] { return checks_.has_value(); });
  if (!checks_->ok) {
    throw Unavailable("cannot compile for " + device_.name + " with " + toolchain_ + ":\n" +
                      checks_->log);
  }
  stations_->await_lead();
  request::Configure configure{
      .checks_image = checks_->image, .timeout_s = timeout_s(), .cold_l2 = options().cold_l2};
  for (const CompiledKernel& kernel : checks_->kernels)
    configure.check_symbols.push_back(kernel.symbol);
  if (const Outcome outcome = client().call(configure).outcome; !outcome.ok()) {
    throw Unavailable("cannot use " + device_.name + ": " + outcome.message);
  }
  guess_.reset();
  stations_->lead().watch();
  state_ = State::ready;
}

}  // namespace tuner
