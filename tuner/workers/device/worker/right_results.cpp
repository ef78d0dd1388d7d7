#include "tuner/workers/device/worker/right_results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "tuner/support/hash.hpp"
#include "tuner/workers/device/worker/tolerances.hpp"

namespace tuner {
namespace {

constexpr double slow_oracle_s = 0.1;

// Calls `action` with the index, the buffer and the field, for each floating-point input.
template <class Action>
void for_each_real_input(std::span<const BufferSpec> buffers, Action action) {
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    if (buffers[index].initial.kind == Generator::Kind::none) continue;
    for (const Field& field : buffers[index].fields) {
      if (is_floating(field.scalar)) action(index, buffers[index], field);
    }
  }
}

std::size_t scalars_in(const BufferSpec& buffer) {
  std::size_t count = 0;
  for (const Field& field : buffer.fields) count += buffer.length * field.run;
  return count;
}

// The spreads of a buffer's fields lie one after the other.
Address spread_of(const BufferSpec& buffer, const Field& field,
                  const ProblemBuffers::Storage& storage) {
  Address address = start_of(storage.spread);
  for (const Field* each = buffer.fields.data(); address != 0 && each != &field; ++each)
    address += buffer.length * each->run * sizeof(unsigned);
  return address;
}

}  // namespace

RightResults::Outputs RightResults::allocate_outputs() {
  Outputs outputs;
  for (const BufferSpec& buffer : buffers()) {
    outputs.memory.push_back(buffer.is_output() ? pool_.allocate(buffer.bytes()) : nullptr);
    outputs.addresses.push_back(start_of(outputs.memory.back()));
  }
  return outputs;
}

bool RightResults::has_room_for(std::size_t copies) const {
  std::size_t bytes = 0;
  for (const BufferSpec& buffer : buffers()) bytes += buffer.is_output() ? buffer.bytes() : 0;
  return bytes < 1 << 20 || bytes * copies < pool_.free_bytes() / 10 * 9;
}

Outcome RightResults::make(OracleReport& report) {
  Outcome outcome = oracle_.make_outputs();
  step_ = OracleStep{};
  report = set_rules();
  if (!outcome.ok()) return outcome;
  if (judging().is_thorough) {
    if (outcome = examine(); !outcome.ok()) return outcome;
  }
  if (judging().finds_blind_spots) report.blind_spots = find_blind_spots();
  return outcome;
}

Outcome RightResults::examine() {
  examined_ = true;
  measure_spread();
  set_rules();
  return check_reads();
}

// The first run had an unmapped page before each input. This one has one after it, or NaN.
Outcome RightResults::check_reads() {
  const auto is_formula = [](const BufferSpec& buffer) {
    return buffer.expected.kind == Generator::Kind::kernel;
  };
  if (oracle_.has_given_reference()) return {};  // It sees only copies.
  // Where the template asked for it, the default is checked as a variant, and a `reference` is
  // taken at its word.
  const bool is_tuned = judging().leniency == Leniency::none;
  if ((is_tuned && std::ranges::none_of(buffers(), is_formula)) || !has_room_for(1)) return {};
  const Outputs again = allocate_outputs();
  oracle_.run_again({.round = 1, .end_alignment = 16, .formulas_only = is_tuned}, again.addresses);
  for (std::size_t index = 0; const BufferSpec& buffer : buffers()) {
    if (buffer.has_right_values() && (is_formula(buffer) || !is_tuned) &&
        !would_pass(index, again.addresses[index], is_formula(buffer))) {
      step_ = {is_formula(buffer) ? OracleStep::Kind::expect : OracleStep::Kind::reference,
               static_cast<std::uint16_t>(index)};
      return {Status::out_of_bounds, "its result depends on what lies beside the buffers"};
    }
    ++index;
  }
  step_ = OracleStep{};
  return {};
}

// How far rounding can move a result shows in how far it moves with the last bits of the inputs.
void RightResults::measure_spread() {
  double nudge = 0;
  for_each_real_input(buffers(), [&](std::size_t, const BufferSpec&, const Field& field) {
    nudge = std::max(nudge, nudge_for(field.scalar));
  });
  bool is_wanted = false;
  std::size_t fewest = std::numeric_limits<std::size_t>::max();
  for (const BufferSpec& buffer : buffers()) {
    if (!buffer.is_output() || nudge == 0 || buffer.expected.kind == Generator::Kind::bytes)
      continue;
    for (const Field& field : buffer.fields) {
      is_wanted = is_wanted || uses_spread(buffer, field.scalar, judging().leniency);
      if (size_of(field.scalar) > 1) nudge = std::max(nudge, nudge_for(field.scalar));
    }
    fewest = std::min(fewest, scalars_in(buffer));
  }
  if (!is_wanted || !judging().may_nudge || !has_room_for(6)) return;
  nudge_ = nudge;
  step_ = {OracleStep::Kind::nudged};
  for (std::size_t index = 0; const BufferSpec& buffer : buffers()) {
    MemoryPool::Lease& spread = problem_buffers_.storage(index++).spread;
    if (!buffer.is_output()) continue;
    spread = pool_.allocate(scalars_in(buffer) * sizeof(unsigned));
    context_.device.fill({start_of(spread), scalars_in(buffer) * sizeof(unsigned)}, {"\0", 1});
  }
  const Outputs up = allocate_outputs();
  const Outputs down = allocate_outputs();
  // Among many outputs the typical spread makes up for one that is small by chance.
  const bool is_slow = oracle_.seconds() > slow_oracle_s;
  const int random_pairs = fewest < 64 ? (is_slow ? 3 : 6) : (is_slow ? 1 : 2);
  // Pair 0 moves all inputs one way, which gives the sum of the sizes of a sum's terms.
  for (int pair = is_slow && fewest >= 64 ? 1 : 0; pair <= random_pairs; ++pair) {
    for (const auto& [targets, share] : {std::pair(&up, nudge), std::pair(&down, -nudge)}) {
      const auto change = [&](std::span<const Address> inputs) {
        for_each_real_input(
            buffers(), [&](std::size_t index, const BufferSpec& buffer, const Field& field) {
              const std::uint64_t seed = hash64(fmt::format("{} {} {}", pair, index, field.offset));
              context_.checker.nudge(view_of(buffer, field, inputs[index]), pair == 0 ? 0 : seed,
                                     share);
            });
      };
      oracle_.run_again({change}, targets->addresses);
    }
    for (std::size_t index = 0; index < buffers().size(); ++index) {
      const BufferSpec& buffer = buffers()[index];
      const ProblemBuffers::Storage& storage = problem_buffers_.storage(index);
      if (!buffer.is_output()) continue;
      for (const Field& field : buffer.fields) {
        const bool counts_jumps =
            judging().leniency >= Leniency::clear || !is_floating(field.scalar);
        const double weight = pair != 0 ? 1 : size_of(field.scalar) == 2 ? 0 : 1.0 / 128;
        context_.checker.widen_spread(view_of(buffer, field, start_of(storage.want)),
                                      up.addresses[index] + field.offset,
                                      down.addresses[index] + field.offset, counts_jumps, weight,
                                      spread_of(buffer, field, storage));
      }
    }
  }
  context_.device.wait();
  step_ = OracleStep{};
}

OracleReport RightResults::set_rules() {
  Checker& checker = context_.checker;
  Evidence shared{.lacks_spread = examined_ && nudge_ == 0, .nudge = nudge_};
  std::size_t most_inputs = 0;
  for (const BufferSpec& buffer : buffers())
    most_inputs = std::max(most_inputs, scalars_in(buffer));
  for_each_real_input(
      buffers(), [&](std::size_t index, const BufferSpec& buffer, const Field& field) {
        std::vector<double> sizes;
        for (const auto& sample :
             checker.sample(view_of(buffer, field, problem_buffers_.initial(index).begin)))
          sizes.push_back(sample.value);
        const Magnitudes magnitudes = magnitudes_of(std::move(sizes));
        if (magnitudes.typical > 0 && !magnitudes.only_repeats)
          shared.input_size = std::max(shared.input_size.value_or(0), magnitudes.typical);
      });
  OracleReport report{.scales = Scales(buffers().size()), .seconds = oracle_.seconds()};
  for (std::size_t index = 0; index < buffers().size(); ++index) {
    const BufferSpec& buffer = buffers()[index];
    ProblemBuffers::Storage& storage = problem_buffers_.storage(index);
    if (!buffer.has_right_values()) continue;
    storage.rules.clear();
    for (const Field& field : buffer.fields) {
      Evidence evidence = shared;
      if (storage.initial && !buffer.is_unordered)
        evidence.initial = start_of(storage.initial) + field.offset;
      if (uses_spread(buffer, field.scalar, judging().leniency))
        evidence.spread = spread_of(buffer, field, storage);
      const std::vector<checks::Sample> samples = checker.sample(
          compared_view(buffer, field, start_of(storage.want)), evidence.initial, evidence.spread);
      evidence.samples = samples;
      evidence.inputs_per_output = most_inputs / std::max<double>(buffer.length * field.run, 1);
      if (!judging().usual_scales.empty())
        evidence.usual_scale = judging().usual_scales.at(index).at(storage.rules.size());
      storage.rules.push_back(rule_for(buffer, field, evidence, judging()));
      report.scales[index].push_back(scale_of(samples));
      report.all_finite = report.all_finite && std::ranges::all_of(samples, [](const auto& each) {
                            return each.value >= 0;
                          });
    }
  }
  return report;
}

bool RightResults::would_pass(std::size_t index, Address address, bool exactly) {
  const BufferSpec& buffer = buffers()[index];
  const ProblemBuffers::Storage& storage = problem_buffers_.storage(index);
  if (buffer.is_unordered && address == start_of(storage.initial))
    return context_.checker.holds_same_elements(buffer, address, start_of(storage.want));
  problem_buffers_.match_order(index, address);
  for (std::size_t at = 0; const Field& field : buffer.fields) {
    checks::Rule rule = exactly ? checks::Rule{.kind = checks::Rule::ulps} : storage.rules[at++];
    // A right value that is not a number shows nothing.
    if (rule.largest == 0) rule.largest = std::numeric_limits<double>::max();
    context_.checker.compare(compared_view(buffer, field, address),
                             start_of(storage.want) + field.offset, rule, checks::no_poison);
  }
  return std::ranges::none_of(context_.checker.collect(), &checks::Tally::wrong);
}

std::vector<BlindSpot> RightResults::find_blind_spots() {
  std::vector<BlindSpot> spots;
  // A predicate may see what the comparison does not.
  const auto is_only_compared = [&](std::size_t index) {
    return buffers()[index].has_right_values() && buffers()[index].predicate.empty();
  };
  const auto probe = [&](std::size_t index, BlindSpot::Kind kind, Address address) {
    if (would_pass(index, address, false))
      spots.push_back({index, kind, would_pass(index, address, true)});
  };
  for (std::size_t index = 0; index < buffers().size(); ++index) {
    if (!is_only_compared(index)) continue;
    const Address zeros = problem_buffers_.place(index, 0, std::nullopt);
    context_.device.fill({zeros, buffers()[index].bytes()}, {"\0", 1});
    probe(index, BlindSpot::Kind::zeros, zeros);
    if (problem_buffers_.storage(index).initial)
      probe(index, BlindSpot::Kind::untouched, problem_buffers_.initial(index).begin);
  }
  const auto is_random = [](const BufferSpec& buffer) {
    return buffer.initial.kind == Generator::Kind::random;
  };
  if (std::ranges::none_of(buffers(), is_random) || !judging().may_nudge || !has_room_for(1))
    return spots;
  step_ = {OracleStep::Kind::nudged};
  const Outputs other = allocate_outputs();
  oracle_.run_again(
      {[&](std::span<const Address> inputs) { oracle_.make_inputs(inputs, " again"); }},
      other.addresses);
  for (std::size_t index = 0; index < buffers().size(); ++index) {
    if (is_only_compared(index))
      probe(index, BlindSpot::Kind::other_inputs, other.addresses[index]);
  }
  step_ = OracleStep{};
  return spots;
}

ProblemBuffers::Checked RightResults::check(const Runner& runner, int round,
                                            std::optional<std::size_t> end_alignment) {
  ProblemBuffers::Checked checked = problem_buffers_.check(runner, round, end_alignment);
  if (examined_ || !checked.only_values_differ || !has_room_for(2)) return checked;
  // The variant is not run again, since a race or a stale variable might not show twice.
  const Outputs results = allocate_outputs();
  for (std::size_t index = 0; index < buffers().size(); ++index) {
    if (buffers()[index].is_output())
      context_.device.copy(results.addresses[index],
                           problem_buffers_.storage(index).working.data());
  }
  if (Outcome outcome = examine(); !outcome.ok()) return {std::move(outcome)};
  const std::vector<Address> addresses = problem_buffers_.arrange(runner, round, end_alignment);
  for (std::size_t index = 0; index < buffers().size(); ++index) {
    if (buffers()[index].is_output())
      context_.device.copy(addresses[index], {results.addresses[index], buffers()[index].bytes()});
  }
  return problem_buffers_.inspect(runner, round);
}

}  // namespace tuner
