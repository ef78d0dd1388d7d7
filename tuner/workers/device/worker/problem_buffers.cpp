#include "tuner/workers/device/worker/problem_buffers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tuner/support/hash.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

using Role = Buffer::Role;

bool has_initial(const BufferSpec& buffer) { return buffer.initial.kind != Generator::Kind::none; }

// The variant's copy, and one each for the initial and the right contents.
std::size_t bytes_needed(const BufferSpec& buffer) {
  return buffer.bytes() * (1 + (has_initial(buffer) ? 1 : 0) + (buffer.is_output() ? 1 : 0));
}

[[noreturn]] void refuse_to_fit(std::span<const BufferSpec> buffers, std::size_t needed,
                                std::size_t free, const DeviceInfo& device) {
  std::vector<std::string> sizes;
  for (const BufferSpec& buffer : buffers) {
    if (buffer.role != Role::scratch)
      sizes.push_back(buffer.name + " " + bytes_text(buffer.bytes()));
  }
  const std::string message = fmt::format(
      "the buffers do not fit on {}: {} need {} with the copies that checking takes, and {} of {} "
      "is free",
      device.name, join(sizes, ", "), bytes_text(needed), bytes_text(free),
      bytes_text(device.memory_bytes));
  if (std::cmp_greater(needed, device.memory_bytes))
    throw InputError(message, "try a smaller --size");
  throw Unavailable(message, "free some of its memory, or try a smaller --size");
}

constexpr checks::Rule same_bits{.kind = checks::Rule::bits};

}  // namespace

std::vector<std::int64_t> oracle_frame(std::vector<std::int64_t> numbers,
                                       std::span<const Address> buffers) {
  numbers.insert(numbers.end(), buffers.begin(), buffers.end());
  return numbers;
}

ProblemBuffers::ProblemBuffers(const DeviceContext& context, MemoryPool& pool, Module& oracle,
                               request::Prepare problem)
    : context_(context),
      pool_(pool),
      oracle_(oracle),
      problem_(std::move(problem)),
      storage_(problem_.buffers.size()) {
  Device& device = context_.device;
  std::size_t needed = 0;
  for (const BufferSpec& buffer : buffers()) needed += bytes_needed(buffer);
  const std::size_t free = pool.free_bytes();
  if (needed > free * problem_.judging.memory_share)
    refuse_to_fit(buffers(), needed, free, device.info());
  try {
    for (std::size_t index = 0; index < storage_.size(); ++index) {
      const BufferSpec& buffer = buffers()[index];
      if (buffer.role == Role::scratch) continue;
      if (has_initial(buffer)) storage_[index].initial = pool.allocate(buffer.bytes());
      if (buffer.is_output()) storage_[index].want = pool.allocate(buffer.bytes());
      place(index, 0, std::nullopt);
    }
  } catch (const DeviceError& error) {
    if (error.kind() != DeviceError::Kind::out_of_memory) throw;
    refuse_to_fit(buffers(), needed, free, device.info());
  }
}

Range ProblemBuffers::initial(std::size_t buffer) const {
  return {start_of(storage_[buffer].initial), buffers()[buffer].bytes()};
}

double ProblemBuffers::timeout_s() const {
  return std::min(problem_.judging.timeout_s.value_or(context_.timeout_s), context_.timeout_s);
}

Address ProblemBuffers::place(std::size_t buffer, int round,
                              std::optional<std::size_t> end_alignment) {
  storage_[buffer].intact_at = 0;
  GuardedBuffer& working = storage_[buffer].working;
  working.lay_out(context_.device, pool_, buffers()[buffer].bytes(), guard_pattern(buffer, round),
                  end_alignment);
  return working.data().begin;
}

void ProblemBuffers::randomize(std::size_t buffer, Address target, std::string_view salt,
                               std::optional<Draws> other) {
  const BufferSpec& spec = buffers()[buffer];
  if (spec.fields.size() > 1) context_.device.fill({target, spec.bytes()}, {"\0", 1});
  for (std::size_t field = 0; field < spec.fields.size(); ++field) {
    context_.checker.randomize(
        view_of(spec, spec.fields[field], target),
        hash64(fmt::format("{}.{}{}", spec.name, field, salt)),
        other ? range_of(*other, spec.fields[field].scalar) : spec.initial.ranges[field]);
  }
}

std::vector<Address> ProblemBuffers::arrange_shared(const Runner& runner, int round,
                                                    std::optional<std::size_t> end_alignment) {
  Device& device = context_.device;
  for (const Plan::Symbol& symbol : runner.plan().symbols())
    device.copy(runner.module().variable(symbol.name).begin, initial(symbol.buffer));
  for (const Plan::Scratch& scratch : runner.plan().scratch()) {
    GuardedBuffer& working = storage_[scratch.buffer].working;
    working.lay_out(device, pool_, scratch.bytes, guard_pattern(scratch.buffer, round),
                    end_alignment);
    // Odd rounds find what the last run left, as a real program's second run would.
    if (round % 2 == 0) device.fill(working.data(), round % 4 == 0 ? "\x7b" : "\xff");
  }
  std::vector<Address> addresses;
  addresses.reserve(storage_.size());
  for (const Storage& storage : storage_) addresses.push_back(storage.working.data().begin);
  return addresses;
}

std::vector<Address> ProblemBuffers::arrange(const Runner& runner, int round,
                                             std::optional<std::size_t> end_alignment) {
  for (std::size_t index = 0; index < storage_.size(); ++index) {
    const BufferSpec& buffer = buffers()[index];
    Storage& storage = storage_[index];
    if (buffer.role == Role::scratch) continue;
    const Address intact_at = storage.intact_at;
    const Address target = place(index, round, end_alignment);
    if (target == intact_at) continue;
    const bool known = !storage.rules.empty();
    if (storage.initial) {
      context_.device.copy(target, initial(index));
      continue;
    }
    for (std::size_t at = 0; at < buffer.fields.size(); ++at) {
      const Field& field = buffer.fields[at];
      context_.checker.poison(
          view_of(buffer, field, target), known ? start_of(storage.want) + field.offset : 0,
          known ? storage.rules[at] : same_bits, round % checks::poison_flavours);
    }
  }
  return arrange_shared(runner, round, end_alignment);
}

// Each such output starts as its input, which the kernel is given in no other place.
void ProblemBuffers::share_addresses(std::vector<Address>& addresses, int round) {
  for (const auto& [output, input] : problem_.in_place) {
    GuardedBuffer& working = storage_[output].working;
    working.lay_out(context_.device, pool_,
                    std::max(buffers()[output].bytes(), buffers()[input].bytes()),
                    guard_pattern(output, round));
    addresses[input] = addresses[output] = working.data().begin;
    context_.device.copy(working.data().begin, initial(input));
  }
}

std::vector<Address> ProblemBuffers::with_nulls(std::span<const Address> addresses) const {
  std::vector<Address> given(addresses.begin(), addresses.end());
  for (std::size_t index = 0; index < given.size(); ++index) {
    if (buffers()[index].is_absent) given[index] = 0;
  }
  return given;
}

std::vector<std::int64_t> ProblemBuffers::frame_for(std::span<const Address> addresses) const {
  return oracle_frame(problem_.numbers, with_nulls(addresses));
}

double ProblemBuffers::run_once(const Runner& runner, std::span<const Address> addresses,
                                double timeout_s) {
  Device& device = context_.device;
  const Watchdog::Watch watch(context_.watchdog, timeout_s);
  device.mark(0);
  runner.run(with_nulls(addresses));
  device.mark(1);
  device.wait();
  return device.microseconds_between(0, 1);
}

ProblemBuffers::Checked ProblemBuffers::inspect(const Runner& runner, int round,
                                                bool with_outputs) {
  Checker& checker = context_.checker;
  const Outcome accepted = with_outputs ? check_predicates() : Outcome{};
  for (std::size_t index = 0; with_outputs && index < storage_.size(); ++index)
    match_order(index, storage_[index].working.data().begin);
  std::vector<Finding> findings;
  for (std::size_t index = 0; index < storage_.size(); ++index) {
    const BufferSpec& buffer = buffers()[index];
    const Storage& storage = storage_[index];
    if (buffer.role == Role::scratch &&
        std::ranges::count(runner.plan().scratch(), index, &Plan::Scratch::buffer) == 0) {
      continue;
    }
    Address data = storage.working.data().begin;
    for (const auto& [kind, zone] :
         {std::pair(Finding::Kind::before_start, storage.working.before()),
          std::pair(Finding::Kind::past_end, storage.working.after())}) {
      checker.check_guard(zone, storage.working.pattern());
      findings.push_back({kind, &buffer, nullptr, zone.begin, data, zone.bytes});
    }
    if (buffer.is_output() && !(with_outputs && buffer.has_right_values())) continue;
    if (runner.plan().schedule.buffers[index].built >= 0) continue;
    // The kernels see a `constant` through its symbol.
    const std::string& symbol = runner.plan().schedule.buffer_texts[index];
    if (buffer.role == Role::constant && !symbol.empty())
      data = runner.module().variable(symbol).begin;
    for (std::size_t at = 0; at < buffer.fields.size(); ++at) {
      const Field& field = buffer.fields[at];
      const Address want = start_of(buffer.is_output() ? storage.want : storage.initial);
      const checks::Rule& rule = buffer.is_output() ? storage.rules[at] : same_bits;
      checker.compare(
          compared_view(buffer, field, data), want + field.offset, rule,
          buffer.role == Role::out ? round % checks::poison_flavours : checks::no_poison);
      const auto kind = buffer.is_output() ? Finding::Kind::output : Finding::Kind::changed_input;
      findings.push_back({kind, &buffer, &field, data, want, 0, &rule, start_of(storage.initial)});
    }
  }
  Checked checked = judge(std::move(findings));
  if (!accepted.ok() && (checked.outcome.ok() || checked.only_values_differ)) checked = {accepted};
  return checked;
}

ProblemBuffers::Checked ProblemBuffers::judge(std::vector<Finding> findings) {
  const std::vector<checks::Tally> tallies = context_.checker.collect();
  Checked checked;
  const Finding* gravest = nullptr;
  for (std::size_t index = 0; index < findings.size(); ++index) {
    Finding& finding = findings[index];
    checks::Tally& tally = finding.tally = tallies.at(index);
    if (finding.rule != nullptr && tally.wrong <= finding.rule->most_wrong) tally.wrong = 0;
    if (tally.excused != 0 && tally.excused > finding.rule->most_excused) {
      tally.wrong += tally.excused;
      tally.inverted_first_wrong =
          std::max(tally.inverted_first_wrong, tally.inverted_first_excused);
    }
    checked.worst_error = std::max(checked.worst_error, tally.worst_relative);
    checked.worst_ulps = std::max<std::uint64_t>(checked.worst_ulps, finding.tally.worst_ulps);
    if (finding.is_fault() && (gravest == nullptr || finding.kind < gravest->kind))
      gravest = &finding;
  }
  if (gravest == nullptr) return checked;
  checked.outcome = explain(*gravest, context_.device, problem_.judging.leniency);
  checked.only_values_differ =
      gravest->kind == Finding::Kind::output && checked.outcome.status == Status::wrong;
  return checked;
}

void ProblemBuffers::run_on_other_data(const Runner& runner) {
  const std::vector<Address> addresses = arrange(runner, 0);
  for (std::size_t index = 0; index < storage_.size(); ++index) {
    if (buffers()[index].initial.kind == Generator::Kind::random)
      randomize(index, addresses[index], " again");
  }
  run_once(runner, addresses, timeout_s());
}

Outcome ProblemBuffers::check_streams(const Runner& runner) {
  for (const Plan& plan : with_streams_in_turn(runner.plan())) {
    Outcome outcome = check(Runner(context_.device, runner.module(), plan), 0).outcome;
    add_context(outcome, "right only if one stream is ahead of another");
    if (!outcome.ok()) return outcome;
  }
  return {};
}

ProblemBuffers::Checked ProblemBuffers::check(const Runner& runner, int round,
                                              std::optional<std::size_t> end_alignment,
                                              const std::function<void()>& before_run) {
  const auto keeps = [](const Plan::Scratch& scratch) { return !scratch.is_filled; };
  const bool after_other_data = round == 3 && std::ranges::any_of(runner.plan().scratch(), keeps);
  if (after_other_data) run_on_other_data(runner);
  if (round == 0 && !before_run) {
    if (Outcome outcome = find_unwritten(runner); !outcome.ok()) return {std::move(outcome)};
  }
  std::vector<Address> addresses = arrange(runner, round, end_alignment);
  share_addresses(addresses, round);
  if (before_run) before_run();
  const double time_us = run_once(runner, addresses, timeout_s());
  Checked checked = inspect(runner, round);
  checked.time_us = time_us;
  if (const auto most = problem_.judging.most_error;
      checked.outcome.ok() && most && checked.worst_error > *most) {
    checked.outcome = {Status::over_limit,
                       fmt::format("its error is {:.2g} of a typical value, and the limit is {:g}",
                                   checked.worst_error, *most)};
  }
  for (std::size_t index = 0; checked.outcome.ok() && index < storage_.size(); ++index) {
    Storage& storage = storage_[index];
    if (buffers()[index].role == Role::in) storage.intact_at = storage.working.data().begin;
  }
  if (after_other_data && !checked.outcome.ok()) {
    checked.outcome.message += "; its scratch buffers were left from a run on other inputs";
  }
  if (round == 0 && checked.outcome.ok()) checked.outcome = check_streams(runner);
  return checked;
}

}  // namespace tuner
