#include "tuner/workers/device/worker/oracle_runner.hpp"

#include <algorithm>
#include <array>

#include "tuner/support/stopwatch.hpp"

namespace tuner {

// A naive formula may rightly take far longer than a variant.
double OracleRunner::timeout_s(bool of_default) const {
  const double longest = of_default ? context_.timeout_s : std::max(10 * context_.timeout_s, 30.0);
  const double limit =
      std::min(problem_buffers_.problem().judging.timeout_s.value_or(longest), longest);
  return has_run_ ? std::min(limit, 5 + (10 * seconds_)) : limit;
}

// Whatever goes wrong on changed inputs says nothing of one formula.
void OracleRunner::enter(OracleStep::Kind kind, std::size_t buffer) {
  if (step_.load().kind != OracleStep::Kind::nudged)
    step_ = {kind, static_cast<std::uint16_t>(buffer)};
}

// Returns the seconds that a formula took.
double OracleRunner::generate(const Generator& generator, std::size_t buffer,
                              std::span<const Address> inputs, Address target) {
  Device& device = context_.device;
  if (generator.kind == Generator::Kind::bytes) {
    device.upload(target, generator.data);
    // A recorded file is repeated at a larger size.
    const std::size_t bytes = problem_buffers_.buffers()[buffer].bytes();
    for (std::size_t done = generator.data.size(); done != 0 && done < bytes; done *= 2)
      device.copy(target + done, {target, std::min(done, bytes - done)});
  }
  if (generator.kind != Generator::Kind::kernel) return 0;
  std::vector<std::int64_t> frame = problem_buffers_.frame_for(inputs);
  std::int64_t length = problem_buffers_.buffers()[buffer].length;
  const KernelHandle kernel = module_.kernel(generator.data);
  const Watchdog::Watch watch(context_.watchdog, timeout_s());
  device.mark(0);
  device.launch(kernel, sweep(device.info(), length, 256),
                std::array<void*, 3>{frame.data(), &target, &length});
  device.mark(1);
  device.wait();
  return device.microseconds_between(0, 1) * 1e-6;
}

void OracleRunner::fill_symbols(Module& module, std::span<const Address> inputs) {
  for (const Plan::Symbol& symbol : problem_buffers_.problem().symbols) {
    context_.device.copy(
        module.variable(symbol.name).begin,
        {inputs[symbol.buffer], problem_buffers_.buffers()[symbol.buffer].bytes()});
  }
}

void OracleRunner::make_inputs(std::span<const Address> targets, std::string_view salt) {
  for (std::size_t index = 0; const BufferSpec& buffer : problem_buffers_.buffers()) {
    enter(OracleStep::Kind::init, index);
    if (buffer.initial.kind == Generator::Kind::random) {
      problem_buffers_.randomize(index, targets[index], salt);
    } else if (!has_run_ || buffer.initial.kind == Generator::Kind::kernel) {
      const double seconds = generate(buffer.initial, index, targets, targets[index]);
      if (!has_run_) seconds_ += seconds;
    }
    if (buffer.role == Buffer::Role::constant) fill_symbols(module_, targets);
    ++index;
  }
}

Outcome OracleRunner::make_outputs() {
  std::vector<Address> inputs;
  std::vector<Address> targets;
  for (std::size_t index = 0; index < problem_buffers_.buffers().size(); ++index) {
    inputs.push_back(start_of(problem_buffers_.storage(index).initial));
    targets.push_back(start_of(problem_buffers_.storage(index).want));
  }
  make_inputs(inputs, "");
  const Outcome fault = run_reference(Generator::Kind::reference_run, nullptr, targets);
  if (!fault.ok()) {
    throw InputError("the `reference` is itself faulty: " + fault.message,
                     "it must write all of each output that has no `expect`, and nothing else");
  }
  Outcome outcome = run_reference(Generator::Kind::default_run, nullptr, targets);
  ask_given_reference(inputs, targets);
  for (std::size_t index = 0; BufferSpec& buffer : problem_buffers_.problem().buffers) {
    enter(OracleStep::Kind::expect, index);
    seconds_ += generate(buffer.expected, index, inputs, targets[index]);
    for (Generator* generator : {&buffer.initial, &buffer.expected}) {
      if (generator->kind == Generator::Kind::bytes) generator->data = std::string();
    }
    if (buffer.expected.kind < Generator::Kind::reference_run ||
        buffer.expected.kind == Generator::Kind::given_reference)
      problem_buffers_.read_count(index);
    ++index;
  }
  has_run_ = true;
  return outcome;
}

void OracleRunner::run_again(const Variation& variation, std::span<const Address> targets) {
  const std::vector<BufferSpec>& buffers = problem_buffers_.buffers();
  std::vector<Address> inputs(buffers.size());
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    if (!problem_buffers_.storage(index).initial) continue;
    inputs[index] = problem_buffers_.place(index, variation.round, variation.end_alignment);
    context_.device.copy(inputs[index], problem_buffers_.initial(index));
  }
  if (variation.change) variation.change(inputs);
  fill_symbols(module_, inputs);
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    const Generator& expected = buffers[index].expected;
    enter(OracleStep::Kind::expect, index);
    if (expected.kind == Generator::Kind::bytes) {
      context_.device.copy(
          targets[index], {start_of(problem_buffers_.storage(index).want), buffers[index].bytes()});
    } else {
      generate(expected, index, inputs, targets[index]);
    }
  }
  if (variation.formulas_only) return;
  run_reference(Generator::Kind::reference_run, &variation, targets);
  run_reference(Generator::Kind::default_run, &variation, targets);
  ask_given_reference(inputs, targets);
}

bool OracleRunner::has_given_reference() const {
  return std::ranges::any_of(problem_buffers_.buffers(), [](const BufferSpec& buffer) {
    return buffer.expected.kind == Generator::Kind::given_reference;
  });
}

void OracleRunner::ask_given_reference(std::span<const Address> inputs,
                                       std::span<const Address> targets) {
  if (!has_given_reference()) return;
  enter(OracleStep::Kind::reference, 0);
  const request::Prepare& problem = problem_buffers_.problem();
  // A library loads its code at the first call, which would pass for a slow oracle.
  if (!has_run_ && problem.slot == Slot::tuned)
    context_.reference.compute(context_.device, problem, inputs, targets);
  const Stopwatch stopwatch;
  context_.reference.compute(context_.device, problem, inputs, targets);
  if (!has_run_) seconds_ += stopwatch.seconds();
}

// Takes the right values of those outputs that are to come from `source`.
Outcome OracleRunner::run_reference(Generator::Kind source, const Variation* variation,
                                    std::span<const Address> targets) {
  const request::Prepare& problem = problem_buffers_.problem();
  const auto comes_from_it = [&](const BufferSpec& buffer) {
    return buffer.expected.kind == source;
  };
  if (std::ranges::none_of(problem.buffers, comes_from_it)) return {};
  enter(OracleStep::Kind::reference, 0);
  const bool is_default = source == Generator::Kind::default_run;
  const Plan& plan = is_default ? problem.default_run : problem.reference_run;
  // Loaded afresh, so that no run finds the variables of the last.
  const std::unique_ptr<Module> module =
      plan.is_host ? context_.device.load_host_library(problem.host_library)
                   : context_.device.load(problem.oracle_image);
  const Runner reference(context_.device, *module, plan);
  // A library loads its code at the first call, which would pass for a slow oracle.
  if (plan.is_host && variation == nullptr && problem.slot == Slot::tuned)
    problem_buffers_.run_once(reference, problem_buffers_.arrange(reference, 0), timeout_s());
  const std::vector<Address> addresses =
      variation != nullptr
          ? problem_buffers_.arrange(reference, variation->round, variation->end_alignment)
          : problem_buffers_.arrange(reference, 0);
  if (variation != nullptr && variation->change) {
    variation->change(addresses);
    if (!plan.is_host) fill_symbols(*module, addresses);
  }
  const double time_us = problem_buffers_.run_once(reference, addresses, timeout_s(is_default));
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    const BufferSpec& buffer = problem.buffers[index];
    if (comes_from_it(buffer))
      context_.device.copy(targets[index], {addresses[index], buffer.bytes()});
  }
  if (variation != nullptr) return {};
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    if (comes_from_it(problem.buffers[index])) problem_buffers_.read_count(index);
  }
  seconds_ += time_us * 1e-6;
  const Outcome outcome = problem_buffers_.inspect(reference, 0, false).outcome;
  return outcome.ok() ? find_unwritten(reference, source) : outcome;
}

// A right value may happen to look like poison, but not like two kinds of it.
Outcome OracleRunner::find_unwritten(const Runner& reference, Generator::Kind source) {
  const auto search = [&](bool second_run) {
    std::vector<Finding> findings;
    for (std::size_t index = 0; const BufferSpec& buffer : problem_buffers_.buffers()) {
      const ProblemBuffers::Storage& storage = problem_buffers_.storage(index++);
      if (buffer.role != Buffer::Role::out || buffer.expected.kind != source) continue;
      for (const Field& field : buffer.fields) {
        context_.checker.find_poison(compared_view(buffer, field, start_of(storage.want)),
                                     second_run ? storage.working.data().begin + field.offset : 0);
        findings.push_back({.buffer = &buffer, .field = &field});
      }
    }
    return problem_buffers_.judge(std::move(findings)).outcome;
  };
  if (search(false).ok()) return {};
  problem_buffers_.run_once(reference, problem_buffers_.arrange(reference, 1), timeout_s());
  return search(true);
}

}  // namespace tuner
