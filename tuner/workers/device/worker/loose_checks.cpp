// The checks of outputs that are not compared element by element: `compare` and `accept`.

#include <fmt/core.h>

#include <algorithm>

#include "tuner/support/text.hpp"
#include "tuner/workers/device/worker/problem_buffers.hpp"

namespace tuner {

void ProblemBuffers::read_count(std::size_t buffer) {
  for (BufferSpec& counted : problem_.buffers) {
    if (counted.count_buffer != buffer) continue;
    const Scalar scalar = buffers()[buffer].fields.front().scalar;
    const std::string bytes =
        context_.device.download({start_of(storage_[buffer].want), size_of(scalar)});
    const double count = as_double(decode_scalar(bytes.data(), scalar));
    counted.compared = static_cast<std::int64_t>(std::clamp<double>(count, 0, counted.length));
  }
}

// Sorting is slow, and needless where the elements are equal bit for bit.
void ProblemBuffers::match_order(std::size_t buffer, Address address) {
  const BufferSpec& spec = buffers()[buffer];
  if (!spec.is_unordered) return;
  const Range want{start_of(storage_[buffer].want),
                   static_cast<std::size_t>(spec.compared * spec.element_bytes)};
  if (context_.checker.holds_same_elements(spec, address, want.begin))
    return context_.device.copy(address, want);
  context_.checker.sort(spec, address);
  context_.checker.sort(spec, want.begin);
}

// With no right values to go by, an element is unwritten if it keeps two kinds of poison.
Outcome ProblemBuffers::find_unwritten(const Runner& runner) {
  const auto is_open = [](const BufferSpec& buffer) {
    return buffer.role == Buffer::Role::out && !buffer.has_right_values();
  };
  if (std::ranges::none_of(buffers(), is_open)) return {};
  std::vector<Finding> findings;
  for (const int round : {0, 1}) {
    run_once(runner, arrange(runner, round), timeout_s());
    for (std::size_t index = 0; index < storage_.size(); ++index) {
      const BufferSpec& buffer = buffers()[index];
      const Storage& storage = storage_[index];
      if (!is_open(buffer)) continue;
      if (round == 0) {
        context_.device.copy(start_of(storage.want), storage.working.data());
        continue;
      }
      for (const Field& field : buffer.fields) {
        context_.checker.find_poison(compared_view(buffer, field, start_of(storage.want)),
                                     storage.working.data().begin + field.offset);
        findings.push_back({.buffer = &buffer, .field = &field});
      }
    }
  }
  // A write into an input would otherwise outlast these runs unseen.
  const Outcome unwritten = judge(std::move(findings)).outcome;
  const Outcome rest = inspect(runner, 1, false).outcome;
  return rest.ok() ? unwritten : rest;
}

Outcome ProblemBuffers::check_predicates() {
  const auto has_none = [](const BufferSpec& buffer) { return buffer.predicate.empty(); };
  if (std::ranges::all_of(buffers(), has_none)) return {};
  Device& device = context_.device;
  std::vector<Address> addresses;
  addresses.reserve(storage_.size());
  for (const Storage& storage : storage_)
    addresses.push_back(buffers()[addresses.size()].is_output() ? storage.working.data().begin
                                                                : start_of(storage.initial));
  // The other problem shares the oracle's module.
  for (const Plan::Symbol& symbol : problem_.symbols)
    device.copy(oracle_.variable(symbol.name).begin, initial(symbol.buffer));
  std::vector<std::int64_t> frame = frame_for(addresses);
  for (const BufferSpec& buffer : buffers()) {
    if (has_none(buffer)) continue;
    Address tally = context_.checker.next_tally();
    std::int64_t count = buffer.compared;
    const Watchdog::Watch watch(context_.watchdog, 10 * timeout_s());
    device.launch(oracle_.kernel(buffer.predicate), sweep(device.info(), count, 256),
                  std::array<void*, 3>{frame.data(), &tally, &count});
    const checks::Tally failures = context_.checker.collect().at(0);
    if (failures.wrong == 0) continue;
    return {Status::wrong, fmt::format("`accept` does not hold for {}[{}] ({} of {} elements)",
                                       buffer.name, ~failures.inverted_first_wrong,
                                       with_commas(failures.wrong), with_commas(count))};
  }
  return {};
}

}  // namespace tuner
