#include "tuner/export/plan_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "tuner/device/limits.hpp"
#include "tuner/export/expression_writer.hpp"
#include "tuner/measure/arguments.hpp"
#include "tuner/session/coverage.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

std::size_t count_numbers(std::span<const Launch> launches) {
  std::size_t count = 0;
  for (const Launch& launch : launches) {
    for (const Argument& argument : launch.arguments)
      count += std::holds_alternative<Expression>(argument.source) ? 1 : 0;
  }
  return count;
}

std::pair<std::int64_t, std::int64_t> range_of(const ProbedType& parameter) {
  using Limits = std::numeric_limits<std::int64_t>;
  const Scalar scalar = parameter.builtin()->scalar;
  if (scalar == Scalar::boolean) return {0, 1};
  if (is_floating(scalar)) return {Limits::min(), Limits::max()};
  const bool is_signed = encode_scalar(std::int64_t{-1}, scalar).has_value();
  const int spare_bits = 64 - 8 * static_cast<int>(size_of(scalar));
  // An enum's base may be signed or not.
  const int spare_above =
      is_signed && !parameter.is_enum ? spare_bits : std::max(spare_bits - 1, 0);
  return {is_signed ? Limits::min() >> spare_bits : 0, Limits::max() >> spare_above};
}

std::int64_t blocks_per_sm(const DeviceInfo& device, const CompiledKernel& kernel,
                           const Geometry& geometry) {
  return block_obstacle(device, kernel, geometry)
             ? 0
             : occupancy(device, kernel, geometry).blocks_per_sm;
}

// The initializer of a Residency. Threads and shared memory limit the blocks independently.
std::string residency_of(const DeviceInfo& device, CompiledKernel kernel) {
  const std::int64_t most_threads = std::exchange(kernel.max_threads, 0);
  const auto blocks = [&](std::int64_t threads, std::int64_t shared_bytes) {
    return blocks_per_sm(device, kernel, {.block = {threads, 1, 1}, .shared_bytes = shared_bytes});
  };
  std::vector<std::string> by_warps;
  std::vector<std::string> by_blocks;
  for (std::int64_t count = 1; count <= 32; ++count) {
    by_warps.push_back(std::to_string(blocks(32 * count, 0)));
    std::int64_t fits = -1;
    for (std::int64_t step = 1 << 20; step != 0; step /= 2) {
      if (blocks(32, fits + step) >= count) fits += step;
    }
    by_blocks.push_back(std::to_string(fits));
  }
  return fmt::format(" = {{{}, {},\n    {},\n    {}}};", device.sm_count,
                     most_threads != 0 ? most_threads : device.threads_per_block, braced(by_warps),
                     braced(by_blocks));
}

// "(plan.sizes[0] <= 64 && plan.sizes[1] <= 16)".
std::string all_sizes(std::string_view comparison, const SizeRange::Sizes& limits) {
  std::vector<std::string> tests;
  tests.reserve(limits.size());
  for (std::size_t at = 0; at < limits.size(); ++at)
    tests.push_back(fmt::format("plan.sizes[{}] {} {}", at, comparison, integer_text(limits[at])));
  return tests.size() == 1 ? tests.front() : "(" + join(tests, " && ") + ")";
}

class PlanWriter {
 public:
  PlanWriter(const Candidate& candidate, const PlanOptions& options, Definitions& definitions)
      : candidate_(candidate),
        kt_(candidate.kt),
        options_(options),
        definitions_(definitions),
        expressions_(candidate, [this](std::size_t line) { return resident_blocks(line); }) {}

  WrittenPlan write() {
    for (const Expression& requirement : kt_.requirements) {
      if (expressions_.constant(requirement).value_or(0) != 0) continue;
      body_ += fmt::format("  plan.require({}, {});\n", expressions_.write(requirement),
                           string_literal("`require " + requirement.text() + "` does not hold"));
    }
    for (std::size_t line = 0; line < kt_.launches.size(); ++line) write_line(line);
    write_outputs();
    write_constants();
    write_range();
    const std::string function =
        definitions_.add("constexpr void", "plan",
                         fmt::format("([[maybe_unused]] rt::Plan<Shape>& plan) {{\n{}{}}}",
                                     expressions_.declarations(), body_));
    written_.candidate =
        fmt::format("{{{}, {}, {}, {}{}}}", integer_list(candidate_.tuning.problem.sizes),
                    candidate_.is_default, candidate_.any_size(), options_.scope, function);
    written_.asks_device = written_.asks_device || expressions_.asks_device();
    return written_;
  }

 private:
  void write_range() {
    const std::optional<SizeRange>& range = candidate_.range();
    if (!range || kt_.sizes.empty()) return;
    std::vector<std::string> tests;
    for (const SizeRange::Sizes& most : range->most)
      tests.push_back(
          fmt::format("({} && {})", all_sizes(">=", range->least), all_sizes("<=", most)));
    const SizeRange::Sizes& tuned = candidate_.tuning.problem.sizes;
    if (!range->contains(tuned)) tests.push_back(all_sizes("==", tuned));
    body_ += fmt::format("  plan.require_range({});\n", join(tests, " ||\n      "));
  }

  // The rule of undone_work().
  void write_outputs() {
    for (const Buffer& buffer : kt_.buffers) {
      if (!buffer.is_output()) continue;
      body_ += fmt::format("  if (plan.{}()) plan.require(rt::equal({}, 0), {});\n",
                           buffer.role == Buffer::Role::out ? "launches_nothing" : "skips_update",
                           expressions_.write(buffer.length), string_literal(undone_text(buffer)));
    }
  }

  std::string extent(const std::array<Expression, 3>& axes) {
    return braced(
        {expressions_.write(axes[0]), expressions_.write(axes[1]), expressions_.write(axes[2])});
  }

  // 0 if the block cannot be launched.
  std::string resident_blocks(std::size_t line) {
    const Launch& launch = kt_.launches[line];
    const std::string block = extent(launch.block);
    const std::string shared = expressions_.write(launch.shared_bytes);
    if (options_.driver_counts_blocks)
      return expressions_.declare(
          fmt::format("plan.resident_blocks({}, {}, {})", line, block, shared));
    const DeviceInfo& device = candidate_.device;
    const CompiledKernel& kernel = candidate_.interface().kernels.at(line).compiled;
    const auto x = expressions_.constant(launch.block[0]);
    const auto y = expressions_.constant(launch.block[1]);
    const auto z = expressions_.constant(launch.block[2]);
    if (const auto bytes = expressions_.constant(launch.shared_bytes); x && y && z && bytes) {
      const Geometry geometry{.block = {*x, *y, *z}, .shared_bytes = *bytes};
      return integer_text(blocks_per_sm(device, kernel, geometry) * device.sm_count);
    }
    const std::string table = definitions_.add("inline constexpr rt::Residency", "residency",
                                               residency_of(device, kernel));
    return expressions_.declare(fmt::format("{}.resident_blocks({}, {})", table, block, shared));
  }

  void write_line(std::size_t line) {
    const Launch& launch = kt_.launches[line];
    written_.shared_bytes.push_back(expressions_.constant(launch.shared_bytes));
    if (launch.condition && expressions_.constant(*launch.condition) == 0) return;
    const std::string condition =
        launch.condition ? fmt::format("plan.holds({}) && ", expressions_.write(*launch.condition))
                         : "";
    if (!constant_arguments(candidate_, line)) {
      body_ += fmt::format("  if ({}true) plan.refuse({});\n", condition,
                           string_literal("the arguments do not suit " + launch.kernel.text));
      return;
    }
    const std::int64_t stream = expressions_.constant(launch.stream).value_or(last_stream_number);
    written_.last_stream = std::clamp(stream, written_.last_stream, last_stream_number);
    written_.asks_device = written_.asks_device || (launch.cooperative && candidate_.any_device);
    // One at a time, since the order in which arguments are evaluated depends on the compiler.
    const std::array parts = {extent(launch.grid), extent(launch.block),
                              expressions_.write(launch.shared_bytes),
                              expressions_.write(launch.stream), resident_blocks(line)};
    body_ += fmt::format("  if ({}plan.launch({}, {}, {}, {}, {}, {}, {})) {{\n", condition, line,
                         parts[0], parts[1], parts[2], parts[3], parts[4], launch.cooperative);
    write_arguments(line);
    body_ += "  }\n";
  }

  void write_arguments(std::size_t line) {
    const Launch& launch = kt_.launches[line];
    std::size_t slot = count_numbers(std::span(kt_.launches).first(line));
    for (std::size_t at = 0; at < launch.arguments.size(); ++at) {
      const Argument& argument = launch.arguments[at];
      if (const auto* buffer = std::get_if<Argument::OfBuffer>(&argument.source))
        body_ += "    " + use(buffer->index);
      const auto* number = std::get_if<Expression>(&argument.source);
      if (number == nullptr) continue;
      const ProbedType& parameter = candidate_.interface().kernels[line].parameters[at];
      const auto [low, high] = range_of(parameter);
      const std::string reason =
          fmt::format("'{}' does not fit parameter {} of {} ({})", argument.text, at + 1,
                      launch.kernel.text, parameter.name);
      body_ +=
          fmt::format("    plan.pass({}, {}, {}, {}, {});\n", slot++, expressions_.write(*number),
                      integer_text(low), integer_text(high), string_literal(reason));
    }
  }

  void write_constants() {
    std::size_t symbol = 0;
    for (std::size_t index = 0; index < kt_.buffers.size(); ++index) {
      const Buffer& buffer = kt_.buffers[index];
      if (buffer.role != Buffer::Role::constant) continue;
      body_ +=
          fmt::format("  {}  plan.require(plan.bytes[{}] <= {}, {});\n", use(index), index,
                      candidate_.interface().symbols.at(symbol++).type.bytes,
                      string_literal("the constant '" + buffer.name + "' does not fit its symbol"));
    }
  }

  std::string use(std::size_t buffer) {
    return fmt::format("plan.use({}, {}, {});\n", buffer,
                       expressions_.write(kt_.buffers[buffer].length),
                       candidate_.interface().buffers.at(buffer).bytes);
  }

  const Candidate& candidate_;
  const Template& kt_;
  const PlanOptions& options_;
  Definitions& definitions_;
  ExpressionWriter expressions_;
  std::string body_;
  WrittenPlan written_;
};

}  // namespace

WrittenPlan write_plan(const Candidate& candidate, const PlanOptions& options,
                       Definitions& definitions) {
  return PlanWriter(candidate, options, definitions).write();
}

std::string plan_shape(const Template& kt) {
  return fmt::format(
      "  static constexpr std::size_t sizes = {}, lines = {}, buffers = {}, numbers = {};\n",
      kt.sizes.size(), kt.launches.size(), kt.buffers.size(), count_numbers(kt.launches));
}

std::optional<std::vector<Plan::Argument>> constant_arguments(const Candidate& candidate,
                                                              std::size_t line) {
  Launch launch = candidate.kt.launches[line];
  for (Argument& argument : launch.arguments) {
    if (std::holds_alternative<Expression>(argument.source)) argument.source = Number{};
  }
  try {
    return bind_arguments({candidate.instance(), candidate.interface(), candidate.scope(), nullptr},
                          launch, candidate.interface().kernels.at(line).parameters);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace tuner
