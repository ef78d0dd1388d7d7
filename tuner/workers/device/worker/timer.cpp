#include "tuner/workers/device/worker/timer.hpp"

#include <algorithm>
#include <numeric>

#include "tuner/backend/backend.hpp"
#include "tuner/support/stopwatch.hpp"

namespace tuner {
namespace {

constexpr std::size_t most_copies = 128;
constexpr std::size_t least_inout_copies = 4;  // Each run of a batch needs fresh data of its own.

// As cudaMalloc would align it.
std::size_t stride_for(std::size_t bytes) {
  const std::size_t alignment = bytes >= (8 << 20) ? 2 << 20 : 512;
  return (bytes + alignment - 1) / alignment * alignment;
}

}  // namespace

Timer::Timer(const DeviceContext& context, ProblemBuffers& problem_buffers,
             std::vector<Draws> draws)
    : context_(context), problem_buffers_(problem_buffers), draws_(std::move(draws)) {
  plan_copies();
  if (copies_ == 1) return;
  for (Copies& copies : rotated_) {
    copies.memory = context_.device.allocate(copies_ * copies.stride + 2 * guard_bytes);
  }
  addresses_.resize(problem_buffers_.buffers().size());
  for (std::size_t copy = 0; copy < copies_; ++copy) restore(copy, true);
}

void Timer::plan_copies() {
  std::size_t footprint = 0;
  for (std::size_t index = 0; index < problem_buffers_.buffers().size(); ++index) {
    const BufferSpec& buffer = problem_buffers_.buffers()[index];
    if (buffer.role == Buffer::Role::scratch || buffer.role == Buffer::Role::constant) continue;
    rotated_.push_back({index, stride_for(buffer.bytes()), nullptr});
    footprint += buffer.bytes();
    has_inout_ = has_inout_ || buffer.role == Buffer::Role::inout;
  }
  if (!context_.cold_l2 || footprint == 0) return;
  const std::size_t l2_bytes = context_.device.info().l2_bytes;
  const std::size_t enough = (l2_multiple * l2_bytes + footprint - 1) / footprint;
  const std::size_t affordable = context_.device.free_bytes() / 2 / footprint;
  copies_ = std::max(enough, has_inout_ ? least_inout_copies : 1);
  copies_ = std::max<std::size_t>(std::min({copies_, most_copies, affordable}), 1);
  if (copies_ < enough) flush_ = context_.device.allocate(2 * l2_bytes);
}

std::string_view Timer::method() const {
  return !context_.cold_l2 ? "warm" : flush_ ? "flush" : "rotate";
}

void Timer::place(std::size_t copy) {
  for (const Copies& copies : rotated_) {
    if (!copies.memory) continue;
    addresses_[copies.buffer] = copies.memory->range().begin + guard_bytes + copy * copies.stride;
  }
}

bool Timer::has_other_data(std::size_t buffer) const {
  return !draws_.empty() && draws_[buffer] != Draws{};
}

void Timer::fill(std::size_t buffer) {
  if (has_other_data(buffer)) {
    problem_buffers_.randomize(buffer, addresses_[buffer], "", draws_[buffer]);
  } else {
    context_.device.copy(addresses_[buffer], problem_buffers_.initial(buffer));
  }
}

void Timer::restore(std::size_t copy, bool inputs_too) {
  place(copy);
  for (const Copies& copies : rotated_) {
    const BufferSpec& buffer = problem_buffers_.buffers()[copies.buffer];
    const Address target = addresses_[copies.buffer];
    if (buffer.role == Buffer::Role::inout || (inputs_too && buffer.role == Buffer::Role::in)) {
      fill(copies.buffer);
    } else if (inputs_too && backend_of(context_.device.info()).capabilities().runs_on_host) {
      context_.device.fill({target, buffer.bytes()}, {"\0", 1});  // Takes the page faults untimed.
    }
  }
}

void Timer::begin(const Runner& runner) {
  addresses_ = copies_ == 1 ? problem_buffers_.arrange(runner, 0)
                            : problem_buffers_.arrange_shared(runner, 0);
  for (const Copies& copies : rotated_) {
    if (copies_ == 1 && has_other_data(copies.buffer)) fill(copies.buffer);
  }
  // The first run on each copy makes its textures, which is not to be timed.
  if (std::ranges::count(runner.plan().schedule.members, launch::Member::Kind::texture,
                         &launch::Member::kind) == 0)
    return;
  const Watchdog::Watch watch(context_.watchdog, context_.timeout_s * copies_);
  for (std::size_t copy = 0; copy < copies_; ++copy) run_next(runner);
  restore_used();
  context_.device.wait();
}

Batching Timer::batching() const {
  Batching batching;
  if (has_inout_ || flush_) batching.most_runs = copies_;
  if (flush_) batching.flush = flush_->range();
  return batching;
}

void Timer::skip_next() {
  next_copy_ = (next_copy_ + 1) % copies_;
  used_ = std::min(used_ + 1, copies_);
}

void Timer::run_next(const Runner& runner) {
  place(next_copy_);
  skip_next();
  runner.run(addresses_);
}

// In the order used, so that all the other copies pass through L2 before each is used again.
void Timer::restore_used() {
  for (; used_ != 0; --used_) {
    if (has_inout_) restore((next_copy_ + copies_ - used_) % copies_, false);
  }
}

double Timer::sample(const Runner& runner, double expected_us, double batch_us) {
  Batching rules = batching();
  // As in the final. A run with none before it finds L2 clean, and is some microseconds too fast.
  rules.leads_single_run =
      expected_us < backend_of(context_.device.info()).timing_policy().final_batch_us;
  return Batch(context_, rules, runner.operations(), expected_us, batch_us)
      .time([&] { run_next(runner); }, [&] { restore_used(); });
}

double Timer::sustain(const Runner& runner, double expected_us, double seconds) {
  constexpr double batch_us = 20'000;
  constexpr double slower_than_host_us = 20;
  Batching rules = batching();
  rules.leads_single_run = true;
  // A gate would let the card rest while each batch is queued.
  rules.is_gated = expected_us < slower_than_host_us * runner.operations();
  const Batch batch(context_, rules, runner.operations(), expected_us, batch_us);
  begin(runner);
  std::vector<double> times;
  for (const Stopwatch clock; times.empty() || clock.seconds() < seconds;)
    times.push_back(batch.time([&] { run_next(runner); }, [&] { restore_used(); }));
  const auto later = std::span(times).subspan(times.size() / 2);
  return std::accumulate(later.begin(), later.end(), 0.0) / later.size();
}

}  // namespace tuner
