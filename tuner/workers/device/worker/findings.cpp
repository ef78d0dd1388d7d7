#include "tuner/workers/device/worker/findings.hpp"

#include <fmt/core.h>

#include <cmath>

#include "tuner/support/text.hpp"
#include "tuner/workers/device/worker/tolerances.hpp"

namespace tuner {
namespace {

// "dst[17]", "dst[17].y" or "dst[17] (byte 12)".
std::string place_of(const Finding& fault, std::uint64_t scalar_index) {
  const Field& field = *fault.field;
  const std::uint64_t lane = scalar_index % field.run;
  std::string place = fmt::format(
      "{}[{}]",
      fault.buffer->is_unordered ? "sorted(" + fault.buffer->name + ")" : fault.buffer->name,
      scalar_index / field.run);
  if (fault.buffer->fields.size() > 1 || field.run > 4) {
    return fmt::format("{} (at byte {})", place, field.offset + lane * size_of(field.scalar));
  }
  if (field.run > 1) place += fmt::format(".{}", "xyzw"[lane]);
  return place;
}

std::string value_at(const Finding& fault, Address buffer, std::uint64_t scalar_index,
                     Device& device) {
  const Field& field = *fault.field;
  const std::size_t bytes = size_of(field.scalar);
  const Address address = buffer + field.offset +
                          scalar_index / field.run * fault.buffer->element_bytes +
                          scalar_index % field.run * bytes;
  return to_text(decode_scalar(device.download({address, bytes}).data(), field.scalar),
                 field.scalar);
}

std::string share(const Finding& fault, std::uint64_t count) {
  return fmt::format("{} of {}", with_commas(count),
                     with_commas(fault.buffer->compared * fault.field->run));
}

// Rounded up to two digits.
double generous(double value) {
  if (value <= 0) return 0;
  const double unit = std::pow(10.0, std::floor(std::log10(value)) - 1);
  return (std::floor(value / unit) + 1) * unit;
}

// For a near miss, the tolerance that would have let it pass.
std::string near_miss(const Finding& fault) {
  const checks::Tally& tally = fault.tally;
  const std::string& name = fault.buffer->name;
  const Scalar scalar = fault.field->scalar;
  if (!is_floating(scalar)) {
    if (stays_exact(*fault.buffer, scalar) || tally.worst_absolute > 2 || fault.rule->typical < 20)
      return {};
    return fmt::format("; `tolerance {} abs {}` would pass", name, tally.worst_absolute);
  }
  if (tally.worst_relative > (size_of(scalar) == 2 ? 0.1 : 0.01)) return {};
  if (fault.rule->kind == checks::Rule::ulps && tally.worst_ulps <= 1024) {
    return fmt::format("; `tolerance {} ulp {}` would pass", name, tally.worst_ulps);
  }
  const double relative = generous(tally.worst_relative);
  return fmt::format("; `tolerance {} rel {:.2g} abs {:.2g}` would pass", name, relative,
                     generous(relative * fault.rule->typical));
}

Outcome explain_guard(const Finding& fault) {
  const std::string& name = fault.buffer->name;
  const std::int64_t element = fault.buffer->element_bytes;
  const std::int64_t offset = ~fault.tally.inverted_first_wrong - fault.got % sizeof(checks::Word);
  const std::string bytes = count_of(fault.tally.wrong, "byte");
  if (fault.kind == Finding::Kind::before_start) {
    const std::int64_t back = (fault.zone_bytes - offset + element - 1) / element;
    return {Status::out_of_bounds,
            fmt::format("wrote before the start of {0}: {1} changed, first at {0}[-{2}]", name,
                        bytes, back)};
  }
  return {Status::out_of_bounds,
          fmt::format("wrote past the end of {0}: {1} changed, first at {0}[{2}]", name, bytes,
                      (fault.got - fault.want + offset) / element)};
}

}  // namespace

Outcome explain(const Finding& fault, Device& device, Leniency leniency) {
  if (fault.kind < Finding::Kind::changed_input) return explain_guard(fault);
  const checks::Tally& tally = fault.tally;
  // Among many wrong values of a narrow type, a few equal the poison by chance.
  if (tally.unwritten != 0 &&
      (size_of(fault.field->scalar) > 2 || tally.unwritten * 16 > tally.wrong)) {
    const bool all =
        tally.unwritten == static_cast<std::uint64_t>(fault.buffer->compared * fault.field->run);
    return {
        Status::unwritten,
        fmt::format("{} was not written ({} values were not){}",
                    place_of(fault, ~tally.inverted_first_unwritten), share(fault, tally.unwritten),
                    all ? "; if the kernel reads it too, declare it `inout`" : "")};
  }
  const std::uint64_t first = ~tally.inverted_first_wrong;
  const std::string got = value_at(fault, fault.got, first, device);
  const std::string want = value_at(fault, fault.want, first, device);
  if (fault.kind == Finding::Kind::changed_input) {
    return {Status::wrong,
            fmt::format("changed the input {} from {} to {} ({} values changed)",
                        place_of(fault, first), want, got, share(fault, tally.wrong))};
  }
  const std::string before =
      fault.initial != 0 ? value_at(fault, fault.initial, first, device) : "";
  std::string remark;
  if (got == before) {
    remark = ": it was left as it was";
  } else if (leniency < Leniency::clear) {
    remark = near_miss(fault);
  }
  if (fault.buffer->expected.kind == Generator::Kind::default_run && before == want &&
      remark.empty()) {
    remark = default_leaves_it;
  }
  return {Status::wrong,
          fmt::format("{} is {}, expected {} ({} values are wrong){}", place_of(fault, first), got,
                      want, share(fault, tally.wrong), remark)};
}

}  // namespace tuner
