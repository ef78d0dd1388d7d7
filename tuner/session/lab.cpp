#include "tuner/session/lab.hpp"

#include <fmt/core.h>

#include <charconv>
#include <future>

#include "tuner/compile/nvcc/nvcc.hpp"
#include "tuner/compile/nvrtc/toolkit.hpp"
#include "tuner/measure/checks_program.hpp"
#include "tuner/session/head_start.hpp"
#include "tuner/session/target.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// On a thread, so that the workers start meanwhile.
std::future<std::unique_ptr<ArchGuess>> start_guess(const Team& team, bool expects_work) {
  const std::string& device = team.seats.front().device;
  unsigned ordinal = 0;
  const auto parsed = std::from_chars(device.data(), device.data() + device.size(), ordinal);
  if (!expects_work || team.model || parsed.ec != std::errc{}) return {};
  return std::async(std::launch::async, [ordinal] { return std::make_unique<ArchGuess>(ordinal); });
}

}  // namespace

Team team_of(const TuneOptions& options) {
  return {.seats = {Team::Seat{local_host(options.compile.worker_program), options.device}}};
}

Lab::Lab(Workshop& workshop, Team team, bool expects_work) : workshop_(workshop) {
  std::string& device = team.seats.front().device;
  const bool may_fall_back = device.empty();
  if (may_fall_back) device = "0";
  try {
    connect(team, expects_work);
  } catch (const Unavailable&) {
    if (!may_fall_back) throw;
    workshop.observer().on_notice(no_gpu_notice);
    device = "cpu";
    connect(team, expects_work);
  }
  if (expects_work) require_own_gpus();
  const Template& kt = workshop.kt();
  arch_ = arch_for(kt, device_);
  toolchain_ = toolchain_of(kt, device_);
  if (const auto notice = host_code_notice(kt, device_.is_cpu()))
    workshop.observer().on_notice(*notice);
}

void Lab::connect(const Team& team, bool expects_work) {
  auto guessing = start_guess(team, expects_work);
  stations_.emplace(team, loop(), workshop_.observer());
  workshop_.set_up_for(compiler_for(team.seats.front().device));
  if (expects_work) {
    stations_->open();
    pool().warm_up();
  }
  guess_ = guessing.valid() ? guessing.get() : nullptr;
  if (guess_ && guess_->arch()) compile_until_device_answers(team);
  device_ = team.model ? *team.model : client().info();
  if (team.model) return;
  stations_->lead().seat.uuid = device_.uuid;
  stations_->lead().seat.under_mps = device_.under_mps;
}

// Variants fault as a matter of course, and the checks make some do so on purpose.
void Lab::require_own_gpus() {
  if (options().own_gpu || environment("TUNER_OWN_GPU") == "1") return;
  for (const Station& station : stations_->all()) {
    const Team::Seat& seat = station.seat;
    if (!seat.under_mps) continue;
    throw Unavailable(
        fmt::format("{} is shared through MPS, where a variant that faults would kill the other "
                    "programs on it",
                    seat.name.empty() ? "GPU " + seat.device : seat.name),
        "tune on a GPU without MPS; or, if nobody else uses this MPS server, pass --own-gpu or set "
        "TUNER_OWN_GPU=1");
  }
}

void Lab::compile_until_device_answers(const Team& team) {
  try {
    take_head_start(workshop_, *guess_->arch());
    client().info();
  } catch (const Unavailable&) {
    // It may be the compiler's failure or the device's. An ordinary start tells which.
    workshop_.drop_guess();
    stations_.emplace(team, loop(), workshop_.observer());
  }
}

void Lab::start_device() {
  if (state_ != State::idle) return;
  require_own_gpus();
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
