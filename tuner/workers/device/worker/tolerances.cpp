#include "tuner/workers/device/worker/tolerances.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

namespace tuner {
namespace {

struct RealFormat {
  double tolerance;  // The default.
  double epsilon;
  double nudge;
  double least_normal;
  double largest;
};

RealFormat format_of(Scalar scalar) {
  switch (scalar) {
    case Scalar::e4m3:
      return {0x1p-3, 0x1p-3, 0x1p-3, 0x1p-6, 448};
    case Scalar::e5m2:
      return {0x1p-2, 0x1p-2, 0x1p-2, 0x1p-14, 57344};
    case Scalar::f16:
      return {1e-2, 0x1p-10, 0x1p-7, 0x1p-14, 65504};
    case Scalar::bf16:
      return {1e-2, 0x1p-7, 0x1p-6, 0x1p-126, 0x1p127};
    case Scalar::f32:
      return {1e-5, 0x1p-23, 0x1p-14, 0x1p-126, 0x1p127};
    default:
      return {1e-12, 0x1p-52, 0x1p-37, 0x1p-1022, 0x1p1023};
  }
}

template <class Size>
Magnitudes magnitudes_by(std::span<const checks::Sample> samples, Size size) {
  std::vector<double> sizes;
  for (const checks::Sample& sample : samples) {
    if (sample.value >= 0) sizes.push_back(std::invoke(size, sample));
  }
  return magnitudes_of(std::move(sizes));
}

bool is_float8(Scalar scalar) { return is_floating(scalar) && size_of(scalar) == 1; }

std::optional<Tolerance> tolerance_of(const BufferSpec& buffer, Scalar scalar) {
  return stays_exact(buffer, scalar) ? std::nullopt : buffer.tolerance;
}

checks::Rule users_rule(const Tolerance& tolerance) {
  if (tolerance.ulps || (tolerance.relative == 0 && tolerance.absolute == 0))
    return {.kind = checks::Rule::ulps,
            .most_ulps = static_cast<checks::Word>(tolerance.ulps.value_or(0))};
  return {
      .kind = checks::Rule::bounds, .relative = tolerance.relative, .absolute = tolerance.absolute};
}

checks::Rule integer_rule(const BufferSpec& buffer, const Field& field, const Evidence& evidence,
                          const Judging& judging) {
  checks::Rule rule = users_rule(tolerance_of(buffer, field.scalar).value_or(Tolerance{}));
  if (evidence.spread == 0) return rule;
  rule.kind = checks::Rule::bounds;
  rule.absolute += static_cast<double>(rule.most_ulps);
  if (judging.inputs_are_equal) {
    // A nudge breaks every tie, so the spread would excuse any index.
    rule.absolute = std::max(rule.absolute, 1.0);
    return rule;
  }
  rule.spread_address = evidence.spread;
  rule.spread_gain = 1;
  // Rounding the other way is rare. Rounding by another rule is not.
  const checks::Word count = buffer.length * field.run;
  rule.most_excused = judging.leniency == Leniency::gross ? count : 2 + (count / 16);
  return rule;
}

// An oracle whose last digits cancel leaps about when its inputs are nudged. The few nudges miss
// some of the elements that could, so the share that did is what counts.
double erratic_share(std::span<const checks::Sample> samples, double typical) {
  const auto leaps = [&](const checks::Sample& sample) {
    return sample.value >= 0 && sample.spread > 32 * (sample.value + typical);
  };
  return std::ranges::count_if(samples, leaps) / std::max<double>(samples.size(), 1);
}

// Works out the rule for floating-point numbers.
class RealRule {
 public:
  RealRule(Scalar scalar, const Evidence& evidence)
      : evidence_(evidence), format_(format_of(scalar)) {
    // The rounding errors of a long sum grow with the root of its length.
    const double length = std::clamp(std::sqrt(evidence.inputs_per_output) / 256, 1.0, 8.0);
    unit_ = format_.tolerance * (size_of(scalar) == 2 ? 1 : length);
    high_ = scale_of(evidence.samples);
  }

  [[nodiscard]] checks::Rule strict() const {
    checks::Rule rule{.kind = checks::Rule::bounds, .relative = unit_};
    add_spread(rule, unit_, 0.5);
    rule.absolute = unit_ * floor_size(rule);
    add_change(rule, 3 * format_.epsilon);
    return rule;
  }

  [[nodiscard]] checks::Rule lenient(const std::optional<Tolerance>& tolerance,
                                     const Judging& judging) const {
    const double usual = evidence_.usual_scale.value_or(high_);
    const Tolerance users = tolerance.value_or(Tolerance{});
    const double share = users.relative + (usual > 0 ? users.absolute / usual : 0) +
                         (static_cast<double>(users.ulps.value_or(0)) * format_.epsilon);
    const double unit = std::max(unit_, 4 * share);
    checks::Rule rule{.kind = checks::Rule::bounds,
                      .relative = std::min(100 * unit, std::max(0.04, 2 * share)),
                      .largest = format_.largest / 4};
    add_spread(rule, std::min(unit, 8 * unit_), 2);
    const double size = share > 0 ? std::max(high_, floor_size(rule)) : floor_size(rule);
    rule.absolute = (std::min(16 * unit, std::max(0.02, 2 * share)) * size) + users.absolute +
                    format_.least_normal;
    if (judging.leniency == Leniency::gross)
      rule.relative = std::max(rule.relative, 0.02 * unit_ / format_.tolerance);
    if (!judging.inputs_are_tiny) {
      if (!tolerance) add_change(rule, 4 * unit_);
      rule.change_spread_gain = rule.spread_gain;
    } else if (!scales_exactly(usual)) {
      // A form such as exp(x) - 1 errs by as much on tiny inputs as on ordinary ones.
      rule.absolute += unit_ / 4 * std::max(usual, 1.0);
    }
    return rule;
  }

 private:
  void add_spread(checks::Rule& rule, double unit, double gain) const {
    if (evidence_.spread == 0) return;
    rule.spread_address = evidence_.spread;
    rule.spread_gain = gain * unit / format_.tolerance * format_.nudge / evidence_.nudge;
  }

  // A value may lie near zero by chance, or through a cancellation that the inputs do not show.
  [[nodiscard]] double floor_size(const checks::Rule& rule) const {
    const double weight = rule.spread_gain == 0 ? 0 : 1 / evidence_.nudge;
    Magnitudes sizes = magnitudes_by(evidence_.samples, [&](const checks::Sample& sample) {
      return std::max(sample.value, weight * sample.spread);
    });
    const double input = evidence_.input_size.value_or(std::numeric_limits<double>::infinity());
    if (sizes.only_repeats) sizes.typical = std::min(sizes.typical, 64 * input);
    if (sizes.high == 0) sizes.high = evidence_.input_size.value_or(0);
    if (evidence_.lacks_spread) sizes.typical = std::min(sizes.high, 64 * sizes.typical);
    return std::max(sizes.typical, std::min(sizes.high, input) / 4);
  }

  void add_change(checks::Rule& rule, double own_rounding) const {
    if (evidence_.initial == 0) return;
    rule.typical_change = magnitudes_by(evidence_.samples, &checks::Sample::change).high;
    if (rule.typical_change == 0) return;
    rule.initial_address = evidence_.initial;
    rule.own_rounding = own_rounding;
  }

  // Whether the outputs shrank with the inputs by a power of two, as those of sums and products do.
  [[nodiscard]] bool scales_exactly(double usual) const {
    int exponent = 0;
    return high_ > 0 && std::frexp(high_, &exponent) == std::frexp(usual, &exponent);
  }

  const Evidence& evidence_;
  RealFormat format_;
  double unit_ = 0;
  double high_ = 0;
};

}  // namespace

Magnitudes magnitudes_of(std::vector<double> sizes) {
  std::erase_if(sizes, [](double size) { return !(size > 0 && size < 1e300); });
  if (sizes.empty()) return {};
  std::ranges::sort(sizes);
  std::vector<double> varied;
  for (auto run = sizes.begin(); run != sizes.end();) {
    const auto end = std::find_if(run, sizes.end(), [&](double size) { return size != *run; });
    if (end - run <= 2 + (std::ssize(sizes) / 16)) varied.insert(varied.end(), run, end);
    run = end;
  }
  if (varied.empty()) return {sizes.front(), sizes.front(), true};
  const std::size_t count = varied.size();
  Magnitudes magnitudes{varied[count * 3 / 4], varied[count * 9 / 10]};
  // Where more values are small than an even spread would have, those set the scale.
  for (std::size_t rank = std::max<std::size_t>(count / 64, 4); rank < count; ++rank) {
    const double even = varied[rank - 1] * static_cast<double>(count) / static_cast<double>(rank);
    magnitudes.typical = std::min(magnitudes.typical, 4 * even);
  }
  return magnitudes;
}

bool stays_exact(const BufferSpec& buffer, Scalar scalar) {
  return !is_floating(scalar) && std::ranges::any_of(buffer.fields, is_floating, &Field::scalar);
}

double nudge_for(Scalar scalar) { return is_floating(scalar) ? format_of(scalar).nudge : 0; }

bool uses_spread(const BufferSpec& buffer, Scalar scalar, Leniency leniency) {
  if (!buffer.is_positional() || is_float8(scalar)) return false;
  if (leniency >= Leniency::clear) return true;
  return !tolerance_of(buffer, scalar) && (is_floating(scalar) || leniency == Leniency::slight);
}

double scale_of(std::span<const checks::Sample> samples) {
  return magnitudes_by(samples, &checks::Sample::value).high;
}

checks::Rule rule_for(const BufferSpec& buffer, const Field& field, const Evidence& evidence,
                      const Judging& judging) {
  const std::optional<Tolerance>& tolerance = buffer.tolerance;
  checks::Rule rule{};
  if (!is_floating(field.scalar)) {
    rule = integer_rule(buffer, field, evidence, judging);
  } else if (is_float8(field.scalar)) {
    // One step is already more than any other rounding moves a result.
    rule = users_rule(tolerance.value_or(Tolerance{.ulps = 1}));
    if (judging.leniency >= Leniency::clear) rule.largest = format_of(field.scalar).largest / 2;
  } else if (judging.leniency >= Leniency::clear) {
    rule = RealRule(field.scalar, evidence).lenient(tolerance, judging);
  } else {
    rule = tolerance ? users_rule(*tolerance) : RealRule(field.scalar, evidence).strict();
  }
  rule.typical = magnitudes_by(evidence.samples, &checks::Sample::value).typical;
  if (is_floating(field.scalar) && judging.leniency >= Leniency::clear &&
      !judging.inputs_are_equal) {
    rule.most_wrong = static_cast<checks::Word>(2 * erratic_share(evidence.samples, rule.typical) *
                                                buffer.length * field.run);
  }
  return rule;
}

}  // namespace tuner
