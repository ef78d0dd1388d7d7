#include "tuner/measure/worker/testbed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "tuner/measure/worker/tolerances.hpp"
#include "tuner/support/hash.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

using Role = Buffer::Role;

Address start_of(const std::unique_ptr<Memory>& memory) {
  return memory ? memory->range().begin : 0;
}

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
  numbers.push_back(0);  // An array may not be empty.
  return numbers;
}

Testbed::Testbed(const Bench& bench, request::Prepare problem)
    : bench_(bench), problem_(std::move(problem)), storage_(problem_.buffers.size()) {
  Device& device = bench_.device;
  std::size_t needed = 0;
  for (const BufferSpec& buffer : buffers()) needed += bytes_needed(buffer);
  const std::size_t free = device.free_bytes();
  if (needed > free) refuse_to_fit(buffers(), needed, free, device.info());
  try {
    for (std::size_t index = 0; index < storage_.size(); ++index) {
      const BufferSpec& buffer = buffers()[index];
      if (buffer.role == Role::scratch) continue;
      if (has_initial(buffer)) storage_[index].initial = device.allocate(buffer.bytes());
      if (buffer.is_output()) storage_[index].want = device.allocate(buffer.bytes());
      storage_[index].working.lay_out(device, buffer.bytes(), guard_pattern(index, 0));
    }
  } catch (const DeviceError& error) {
    if (error.kind() != DeviceError::Kind::out_of_memory) throw;
    refuse_to_fit(buffers(), needed, free, device.info());
  }
}

Range Testbed::initial(std::size_t buffer) const {
  return {start_of(storage_[buffer].initial), buffers()[buffer].bytes()};
}

// A naive formula may rightly take far longer than a variant.
double Testbed::oracle_timeout_s() const { return std::max(10 * bench_.timeout_s, 30.0); }

void Testbed::generate(const Generator& generator, std::size_t buffer, Address target,
                       Module& oracle) {
  Device& device = bench_.device;
  const BufferSpec& spec = buffers()[buffer];
  if (generator.kind == Generator::Kind::bytes) {
    device.upload(target, generator.data);
  } else if (generator.kind == Generator::Kind::random) {
    randomize(buffer, target, "");
  } else if (generator.kind == Generator::Kind::kernel) {
    std::vector<Address> inputs;
    inputs.reserve(storage_.size());
    for (const Storage& storage : storage_) inputs.push_back(start_of(storage.initial));
    std::vector<std::int64_t> frame = oracle_frame(problem_.numbers, inputs);
    std::int64_t length = spec.length;
    const Watchdog::Watch watch(bench_.watchdog, oracle_timeout_s());
    device.launch(oracle.kernel(generator.data), sweep(device.info(), length, 256),
                  std::array<void*, 3>{frame.data(), &target, &length});
    device.wait();
  }
}

void Testbed::randomize(std::size_t buffer, Address target, std::string_view salt) {
  const BufferSpec& spec = buffers()[buffer];
  if (spec.fields.size() > 1) bench_.device.fill({target, spec.bytes()}, {"\0", 1});
  for (std::size_t field = 0; field < spec.fields.size(); ++field) {
    bench_.checker.randomize(view_of(spec, spec.fields[field], target),
                             hash64(fmt::format("{}.{}{}", spec.name, field, salt)),
                             spec.initial.ranges[field]);
  }
}

void Testbed::fill_symbols(Module& module, std::span<const Plan::Symbol> symbols) {
  for (const Plan::Symbol& symbol : symbols) {
    bench_.device.copy(module.variable(symbol.name).begin, initial(symbol.buffer));
  }
}

Outcome Testbed::run_oracle(std::vector<std::string>& warnings) {
  const std::unique_ptr<Module> oracle = bench_.device.load(problem_.oracle_image);
  for (std::size_t index = 0; index < storage_.size(); ++index) {
    generate(buffers()[index].initial, index, start_of(storage_[index].initial), *oracle);
    for (const Plan::Symbol& symbol : problem_.symbols) {
      if (symbol.buffer == index) fill_symbols(*oracle, {&symbol, 1});
    }
  }
  if (const Outcome fault = run_reference(*oracle, Generator::Kind::reference_run); !fault.ok()) {
    throw InputError("the `reference` is itself faulty: " + fault.message,
                     "it must write all of each output that has no `expect`, and nothing else");
  }
  Outcome outcome = run_reference(*oracle, Generator::Kind::default_run);
  for (std::size_t index = 0; index < storage_.size(); ++index) {
    if (!buffers()[index].is_output()) continue;
    generate(buffers()[index].expected, index, start_of(storage_[index].want), *oracle);
    Storage& storage = storage_[index];
    const Output output{buffers()[index], start_of(storage.want), start_of(storage.initial)};
    storage.rules = rules_for(bench_.checker, output, warnings);
    storage.known = true;
  }
  bench_.device.wait();
  for (BufferSpec& buffer : problem_.buffers) buffer.initial.data = buffer.expected.data = {};
  return outcome;
}

// Takes the right values of those outputs that are to come from `source`.
Outcome Testbed::run_reference(Module& oracle, Generator::Kind source) {
  const auto comes_from_it = [&](const BufferSpec& buffer) {
    return buffer.expected.kind == source;
  };
  if (std::ranges::none_of(buffers(), comes_from_it)) return {};
  const bool is_default = source == Generator::Kind::default_run;
  const Runner reference(bench_.device, oracle,
                         is_default ? problem_.default_run : problem_.reference_run);
  run_once(reference, arrange(reference, 0), is_default ? bench_.timeout_s : oracle_timeout_s());
  const Outcome outcome = inspect(reference, 0).outcome;
  for (std::size_t index = 0; index < storage_.size(); ++index) {
    if (!comes_from_it(buffers()[index])) continue;
    bench_.device.copy(start_of(storage_[index].want), storage_[index].working.data());
  }
  return outcome.ok() ? find_unwritten_reference(reference, source) : outcome;
}

// A right value may happen to look like poison, but not like two kinds of it.
Outcome Testbed::find_unwritten_reference(const Runner& reference, Generator::Kind source) {
  const auto search = [&](bool second_run) {
    std::vector<Finding> findings;
    for (std::size_t index = 0; index < storage_.size(); ++index) {
      const BufferSpec& buffer = buffers()[index];
      if (buffer.role != Role::out || buffer.expected.kind != source) continue;
      for (const Field& field : buffer.fields) {
        bench_.checker.find_poison(
            view_of(buffer, field, start_of(storage_[index].want)),
            second_run ? storage_[index].working.data().begin + field.offset : 0);
        findings.push_back({.buffer = &buffer, .field = &field});
      }
    }
    return judge(std::move(findings)).outcome;
  };
  if (search(false).ok()) return {};
  run_once(reference, arrange(reference, 1), oracle_timeout_s());
  return search(true);
}

std::vector<Address> Testbed::arrange_shared(const Runner& runner, int round,
                                             std::optional<std::size_t> end_alignment) {
  Device& device = bench_.device;
  fill_symbols(runner.module(), runner.plan().symbols);
  for (const Plan::Scratch& scratch : runner.plan().scratch) {
    GuardedBuffer& working = storage_[scratch.buffer].working;
    working.lay_out(device, scratch.bytes, guard_pattern(scratch.buffer, round), end_alignment);
    // Odd rounds find what the last run left, as a real program's second run would.
    if (round % 2 == 0) device.fill(working.data(), round % 4 == 0 ? "\x7b" : "\xff");
  }
  std::vector<Address> addresses;
  addresses.reserve(storage_.size());
  for (const Storage& storage : storage_) addresses.push_back(storage.working.data().begin);
  return addresses;
}

std::vector<Address> Testbed::arrange(const Runner& runner, int round,
                                      std::optional<std::size_t> end_alignment) {
  for (std::size_t index = 0; index < storage_.size(); ++index) {
    const BufferSpec& buffer = buffers()[index];
    Storage& storage = storage_[index];
    if (buffer.role == Role::scratch) continue;
    storage.working.lay_out(bench_.device, buffer.bytes(), guard_pattern(index, round),
                            end_alignment);
    const Address target = storage.working.data().begin;
    if (storage.initial) {
      bench_.device.copy(target, initial(index));
      continue;
    }
    for (std::size_t at = 0; at < buffer.fields.size(); ++at) {
      const Field& field = buffer.fields[at];
      bench_.checker.poison(
          view_of(buffer, field, target), storage.known ? start_of(storage.want) + field.offset : 0,
          storage.known ? storage.rules[at] : same_bits, round % checks::poison_flavours);
    }
  }
  return arrange_shared(runner, round, end_alignment);
}

double Testbed::run_once(const Runner& runner, std::span<const Address> addresses,
                         double timeout_s) {
  Device& device = bench_.device;
  const Watchdog::Watch watch(bench_.watchdog, timeout_s);
  device.mark(0);
  runner.run(addresses);
  device.mark(1);
  device.wait();
  return device.microseconds_between(0, 1);
}

Testbed::Checked Testbed::inspect(const Runner& runner, int round) {
  Checker& checker = bench_.checker;
  std::vector<Finding> findings;
  for (std::size_t index = 0; index < storage_.size(); ++index) {
    const BufferSpec& buffer = buffers()[index];
    const Storage& storage = storage_[index];
    if (buffer.role == Role::scratch &&
        std::ranges::count(runner.plan().scratch, index, &Plan::Scratch::buffer) == 0) {
      continue;
    }
    Address data = storage.working.data().begin;
    for (const auto& [kind, zone] :
         {std::pair(Finding::Kind::before_start, storage.working.before()),
          std::pair(Finding::Kind::past_end, storage.working.after())}) {
      checker.check_guard(zone, storage.working.pattern());
      findings.push_back({kind, &buffer, nullptr, zone.begin, data, zone.bytes});
    }
    if (buffer.is_output() && !storage.known) continue;
    // The kernels see a `constant` through its symbol.
    const auto symbol = std::ranges::find(runner.plan().symbols, index, &Plan::Symbol::buffer);
    if (symbol != runner.plan().symbols.end()) data = runner.module().variable(symbol->name).begin;
    for (std::size_t at = 0; at < buffer.fields.size(); ++at) {
      const Field& field = buffer.fields[at];
      const Address want = start_of(buffer.is_output() ? storage.want : storage.initial);
      const checks::Rule& rule = buffer.is_output() ? storage.rules[at] : same_bits;
      checker.compare(
          view_of(buffer, field, data), want + field.offset, rule,
          buffer.role == Role::out ? round % checks::poison_flavours : checks::no_poison);
      const auto kind = buffer.is_output() ? Finding::Kind::output : Finding::Kind::changed_input;
      findings.push_back({kind, &buffer, &field, data, want, 0, &rule});
    }
  }
  return judge(std::move(findings));
}

// `findings` are in the order in which their kernels were launched.
Testbed::Checked Testbed::judge(std::vector<Finding> findings) {
  const std::vector<checks::Tally> tallies = bench_.checker.collect();
  Checked checked;
  const Finding* gravest = nullptr;
  for (std::size_t index = 0; index < findings.size(); ++index) {
    Finding& finding = findings[index];
    finding.tally = tallies.at(index);
    checked.worst_ulps = std::max<std::uint64_t>(checked.worst_ulps, finding.tally.worst_ulps);
    if (finding.is_fault() && (gravest == nullptr || finding.kind < gravest->kind))
      gravest = &finding;
  }
  if (gravest != nullptr) checked.outcome = explain(*gravest, bench_.device);
  return checked;
}

void Testbed::run_on_other_data(const Runner& runner, int kind) {
  const std::vector<Address> addresses = arrange(runner, 0);
  for (std::size_t index = 0; index < storage_.size(); ++index) {
    if (buffers()[index].initial.kind == Generator::Kind::random)
      randomize(index, addresses[index], fmt::format(" again {}", kind));
  }
  run_once(runner, addresses, bench_.timeout_s);
}

Outcome Testbed::check_streams(const Runner& runner) {
  for (const Plan& plan : with_streams_in_turn(runner.plan())) {
    Outcome outcome = check(Runner(bench_.device, runner.module(), plan), 0).outcome;
    add_context(outcome, "right only if one stream is ahead of another");
    if (!outcome.ok()) return outcome;
  }
  return {};
}

Testbed::Checked Testbed::check(const Runner& runner, int round,
                                std::optional<std::size_t> end_alignment,
                                const std::function<void()>& before_run) {
  const auto keeps = [](const Plan::Scratch& scratch) { return scratch.fill.empty(); };
  const bool after_other_data = round == 3 && std::ranges::any_of(runner.plan().scratch, keeps);
  if (after_other_data) run_on_other_data(runner);
  const std::vector<Address> addresses = arrange(runner, round, end_alignment);
  if (before_run) before_run();
  const double time_us = run_once(runner, addresses, bench_.timeout_s);
  Checked checked = inspect(runner, round);
  checked.time_us = time_us;
  if (after_other_data && !checked.outcome.ok()) {
    checked.outcome.message += "; its scratch buffers were left from a run on other inputs";
  }
  if (round == 0 && checked.outcome.ok()) checked.outcome = check_streams(runner);
  return checked;
}

}  // namespace tuner
