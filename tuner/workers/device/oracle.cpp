#include "tuner/workers/device/oracle.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tuner/backend/value_probe.hpp"
#include "tuner/backend/variant_program.hpp"
#include "tuner/language/arrays/data_set.hpp"
#include "tuner/language/arrays/given_arrays.hpp"
#include "tuner/language/arrays/npy.hpp"
#include "tuner/language/directives/parts.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/problems.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// These two mirror device_code/oracle.cuh.
struct WideNumber {
  double real;
  std::int64_t integer;
};
struct RecordedField {
  std::int32_t offset;
  Scalar scalar;
  std::int32_t run;
};

class Records {
 public:
  explicit Records(std::string_view bytes) : rest_(bytes) {}

  std::string_view next() {
    const auto length = as<std::uint64_t>(rest_);
    const std::string_view record = rest_.substr(sizeof(length), length);
    rest_.remove_prefix(sizeof(length) + record.size());
    return record;
  }

  template <class Plain>
  static Plain as(std::string_view bytes) {
    Plain value{};
    bytes.copy(reinterpret_cast<char*>(&value), sizeof(value));
    return value;
  }

 private:
  std::string_view rest_;
};

bool fits(const WideNumber& number, Scalar scalar) {
  constexpr double past_signed = 0x1p63;
  if (scalar == Scalar::u64 && number.real >= past_signed) return true;
  return std::abs(number.real) <= past_signed && encode_scalar(number.integer, scalar).has_value();
}

std::string read_value(const Instance& defaults, const Value& value, Records& records) {
  std::string bytes(records.next());
  if (!is_builtin_scalar(defaults, value)) return bytes;
  const auto number = Records::as<WideNumber>(records.next());
  const Scalar scalar = builtin_type(defaults.expand(value.type.text))->scalar;
  // `unsigned mask = -1` and `bool on = 2` mean what they say.
  if (!is_floating(scalar) && scalar != Scalar::boolean && number.real != -1 &&
      !fits(number, scalar)) {
    throw InputError(value.code.position,
                     fmt::format("'{}' is {}, which does not fit its type, {}", value.name,
                                 number.real, value.type.text),
                     "give the value a wider type");
  }
  return bytes;
}

// Bit-fields, and what a union holds beyond its first member, are taken as bytes.
std::vector<Field> with_gaps_as_bytes(const std::vector<Field>& fields,
                                      std::int64_t element_bytes) {
  std::vector<Field> all;
  std::int64_t end = 0;
  for (const Field& field : fields) {
    if (field.offset > end) all.push_back({end, Scalar::u8, field.offset - end});
    all.push_back(field);
    end = field.offset + (field.run * static_cast<std::int64_t>(size_of(field.scalar)));
  }
  if (element_bytes > end) all.push_back({end, Scalar::u8, element_bytes - end});
  return all;
}

std::vector<Field> read_fields(const Buffer& buffer, std::int64_t element_bytes, Records& records) {
  const auto count = Records::as<std::uint64_t>(records.next());
  const auto has_loose_bytes = Records::as<bool>(records.next());
  const std::string_view table = records.next();
  if ((count == 0 && !has_loose_bytes) || count > table.size() / sizeof(RecordedField)) {
    throw InputError(
        buffer.type.position,
        fmt::format("{} is not a plain struct, so '{}' cannot be {}", buffer.type.text, buffer.name,
                    buffer.is_output() ? "checked" : "filled at random"),
        "a plain struct has up to 24 public members (numbers, arrays, unions and plain structs), "
        "and no constructor or base class");
  }
  std::vector<Field> fields;
  for (std::size_t index = 0; index < count; ++index) {
    const auto field = Records::as<RecordedField>(table.substr(index * sizeof(RecordedField)));
    fields.push_back({field.offset, field.scalar, field.run});
  }
  return has_loose_bytes ? with_gaps_as_bytes(fields, element_bytes) : fields;
}

using Bounds = std::optional<std::pair<WideNumber, WideNumber>>;

bool is_finite_as(double number, Scalar scalar) {
  return std::isfinite(as_double(decode_scalar(encode_scalar(number, scalar)->data(), scalar)));
}

checks::RandomRange normal_range(const RandomInit& init, double mean, double deviation,
                                 Scalar scalar) {
  constexpr double farthest = 7;  // In deviations, of any draw.
  const bool is_held = is_floating(scalar)
                           ? is_finite_as(std::abs(mean) + (farthest * deviation), scalar)
                           : std::isfinite(mean + deviation);
  if (!is_held || deviation < 0) {
    throw InputError(
        init.low.position,
        fmt::format("normal({}, {}) gives no values of {}", mean, deviation, cpp_name(scalar)),
        "the deviation may not be negative, and seven of them must fit the type");
  }
  const checks::RandomRange limits = range_of({.integers = Draw::whole_range}, scalar);
  return {mean, deviation, limits.integer_low, limits.integer_high, checks::RandomRange::normal};
}

checks::RandomRange random_range(const RandomInit& init, WideNumber low, WideNumber high,
                                 Scalar scalar) {
  if (init.is_normal) return normal_range(init, low.real, high.real, scalar);
  if (std::abs(low.real) < 0x1p52) low.integer = static_cast<std::int64_t>(std::ceil(low.real));
  if (std::abs(high.real) < 0x1p52) high.integer = static_cast<std::int64_t>(std::floor(high.real));
  const bool is_integer = !is_floating(scalar);
  const bool empty =
      is_integer ? std::ceil(low.real) > std::floor(high.real) : low.real > high.real;
  const auto held = [&](const WideNumber& bound) {
    return is_integer ? fits(bound, scalar) : is_finite_as(bound.real, scalar);
  };
  if (empty || !held(low) || !held(high)) {
    throw InputError(
        init.low.position,
        fmt::format("random({}, {}) is not a range of {}", low.real, high.real, cpp_name(scalar)),
        "the low bound comes first, and both must fit the type");
  }
  return {low.real, high.real, static_cast<checks::Word>(low.integer),
          static_cast<checks::Word>(high.integer)};
}

bool files_apply(const Template& kt, const Planner& planner) {
  return !kt.recorded || kt.recorded->evaluate(planner.scope()) != 0;
}

// Describes the buffers in turn, taking the oracle's records and kernels in their order.
class SpecBuilder {
 public:
  SpecBuilder(const Instance& defaults, const Planner& planner, Records& records,
              std::span<const CompiledKernel> kernels, const Conditions& conditions)
      : defaults_(defaults),
        planner_(planner),
        records_(records),
        kernels_(kernels),
        conditions_(conditions) {}

  std::string fill(const Buffer& buffer) {
    if (has_computed_fill(buffer)) return std::string(records_.next());
    const bool zeroed =
        buffer.role == Buffer::Role::scratch && std::holds_alternative<Formula>(buffer.init);
    return zeroed ? std::string(1, '\0') : "";
  }

  BufferSpec spec(const Buffer& buffer, const ProbedType& type) {
    BufferSpec spec{.name = buffer.name, .role = buffer.role, .element_bytes = type.bytes};
    if (buffer.role == Buffer::Role::scratch) return spec;
    spec.length = planner_.length_of(buffer);
    const std::size_t index = &buffer - defaults_.kt.buffers.data();
    spec.tolerance =
        conditions_.tolerances.empty() ? buffer.tolerance : conditions_.tolerances[index];
    Bounds bounds;
    if (std::holds_alternative<RandomInit>(buffer.init)) {
      const auto low = Records::as<WideNumber>(records_.next());
      bounds.emplace(low, Records::as<WideNumber>(records_.next()));
    }
    const auto builtin = type.builtin();
    spec.fields = needs_layout(defaults_, buffer) ? read_fields(buffer, type.bytes, records_)
                  : builtin ? std::vector{Field{0, builtin->scalar, builtin->lanes}}
                            : std::vector{Field{0, Scalar::u8, type.bytes}};
    spec.initial = generator(buffer.init, spec, builtin);
    if (spec.initial.kind == Generator::Kind::none && buffer.role != Buffer::Role::out) {
      spec.initial.kind = Generator::Kind::random;
      if (spec.length == 0) bounds.reset();  // As in random(0, n - 1) with n = 0.
      const Draws draws = conditions_.draws.empty() ? Draws{} : conditions_.draws[index];
      for (const Field& field : spec.fields) {
        spec.initial.ranges.push_back(bounds ? random_range(std::get<RandomInit>(buffer.init),
                                                            bounds->first, bounds->second,
                                                            field.scalar)
                                             : range_of(draws, field.scalar));
      }
    }
    const bool is_given = defaults_.kt.given_reference && buffer.is_compared();
    if (!std::holds_alternative<FileData>(buffer.expected) ||
        (!is_given && files_apply(defaults_.kt, planner_)))
      spec.expected = generator(buffer.expected, spec, builtin);
    if (is_given) spec.expected = {Generator::Kind::given_reference};
    if (buffer.predicate) spec.predicate = kernels_[next_kernel_++].symbol;
    if (buffer.is_compared() && spec.expected.kind == Generator::Kind::none) {
      const auto gives_it = [&](const Launch& line) { return takes_buffer(line, index); };
      spec.expected.kind = std::ranges::any_of(defaults_.kt.references, gives_it)
                               ? Generator::Kind::reference_run
                               : Generator::Kind::default_run;
    }
    const auto take = [&](const std::optional<GivenArray>& array, Generator& target) {
      if (!array || !conditions_.has_given_arrays) return;
      target = {Generator::Kind::bytes,
                read_given(buffer, *array, builtin, spec.element_bytes, spec.length)};
    };
    if (conditions_.draws.empty() || conditions_.draws[index] == Draws{})
      take(buffer.given_init, spec.initial);
    if (!conditions_.changes_inputs()) take(buffer.given_expected, spec.expected);
    add_comparison(buffer, spec);
    if (std::ranges::count(conditions_.absent, index) != 0) leave_out(spec);
    return spec;
  }

 private:
  void add_comparison(const Buffer& buffer, BufferSpec& spec) const {
    spec.is_unordered = buffer.is_unordered;
    spec.count_buffer = buffer.count_buffer;
    spec.compared = buffer.count_buffer ? 0 : spec.length;
    if (buffer.is_unordered && spec.fields.size() > limits::unordered_fields) {
      throw InputError(buffer.position,
                       fmt::format("'{}' is unordered, and has more members than the limit of {}",
                                   buffer.name, limits::unordered_fields),
                       "check it with `accept`");
    }
    if (!buffer.count_buffer) return;
    const Buffer& count = defaults_.kt.buffers[*buffer.count_buffer];
    const auto type = builtin_type(defaults_.expand(count.type.text));
    if (!type || type->lanes != 1 || is_floating(type->scalar) || planner_.length_of(count) == 0) {
      throw InputError(count.position,
                       fmt::format("'{}' cannot give the count of '{}'", count.name, buffer.name),
                       "its first element must be of a built-in integer type");
    }
  }

  static void leave_out(BufferSpec& spec) {
    spec.is_absent = true;
    spec.length = spec.compared = 0;
    spec.count_buffer.reset();
    for (Generator* generator : {&spec.initial, &spec.expected}) {
      if (generator->kind == Generator::Kind::bytes) generator->data.clear();
    }
  }

  template <class Source>
  Generator generator(const Source& source, const BufferSpec& spec,
                      std::optional<BuiltinType> builtin) {
    if (const auto* file = std::get_if<FileData>(&source)) {
      const auto read = files_apply(defaults_.kt, planner_) ? read_npy : read_start_of_npy;
      return {Generator::Kind::bytes,
              read(file_of(*file, defaults_.problem), builtin, spec.element_bytes, spec.length)};
    }
    if (!std::holds_alternative<Formula>(source)) return {};
    return {Generator::Kind::kernel, kernels_[next_kernel_++].symbol};
  }

  const Instance& defaults_;
  const Planner& planner_;
  Records& records_;
  std::span<const CompiledKernel> kernels_;
  const Conditions& conditions_;
  std::size_t next_kernel_ = 0;
};

// The formula that was running when the oracle failed, if any was.
const Formula* formula_at(const Template& kt, OracleStep step) {
  if (step.kind == OracleStep::Kind::init)
    return std::get_if<Formula>(&kt.buffers.at(step.buffer).init);
  if (step.kind != OracleStep::Kind::expect) return nullptr;
  return std::get_if<Formula>(&kt.buffers.at(step.buffer).expected);
}

void require_ok(const Reply& reply, const Instance& defaults) {
  const Outcome& outcome = reply.outcome;
  if (outcome.ok()) return;
  std::string sizes = describe(defaults.kt, defaults.problem);
  if (!sizes.empty()) sizes = " for " + sizes;
  const Formula* formula = outcome.blames_machine ? nullptr : formula_at(defaults.kt, reply.step);
  if (formula != nullptr && (reply.fault == DeviceError::Kind::illegal_access ||
                             outcome.status == Status::out_of_bounds)) {
    throw InputError(
        formula->code.position,
        fmt::format("this {} reads outside a buffer{}: {}",
                    reply.step.kind == OracleStep::Kind::init ? "INIT" : "`expect`", sizes,
                    outcome.message),
        "guard its indices at both ends, as in `i + 1 < n ? x[i + 1] : 0`, and give a buffer of "
        "indices an INIT");
  }
  const std::string message =
      fmt::format("the right results could not be made{}: {}", sizes, outcome.message);
  const std::string_view hint = defaults.kt.given_reference
                                    ? "check the reference function, and the `value` and INIT lines"
                                    : "check the `value`, INIT, `expect` and `reference` lines";
  if (outcome.blames_machine) throw Unavailable(defaults.kt.path + ": " + message);
  if (formula != nullptr) throw InputError(formula->code.position, message, hint);
  throw InputError(defaults.kt.path + ": " + message, hint);
}

}  // namespace

InputError compile_error(const Template& kt, std::string_view log) {
  for (const Snippet& flag : kt.options) {
    if (!log.starts_with("nvrtc: error") ||
        log.find(flag.text.substr(0, flag.text.find_first_of("={"))) == std::string_view::npos)
      continue;
    return {flag.position,
            fmt::format("NVRTC refuses this option: {}", log.substr(0, log.find('\n'))),
            "it takes only those of nvcc's flags that concern device code"};
  }
  const bool has_place = log.substr(0, log.find('\n')).find(": error:") != std::string_view::npos;
  return {Error::CompilerLog{has_place ? log : fmt::format("{}: {}", kt.path, log)},
          hint_for(kt, log)};
}

Oracle::Oracle(const Instance& defaults, Binary binary, const DeviceInfo& device,
               std::string host_library)
    : kt_(defaults.kt),
      defaults_(defaults.configuration),
      binary_(std::move(binary)),
      host_library_(std::move(host_library)),
      device_(device) {
  if (!binary_.ok) throw compile_error(kt_, binary_.log);
  interface_ = interfaces_in(binary_, {&defaults, 1}, oracle_launches(kt_)).front();
}

void Oracle::check(const Problem& problem) const {
  const Planner planner({kt_, problem, defaults_}, interface_, device_);
  static_cast<void>(planner.plan_lines(kt_.references));
  if (!files_apply(kt_, planner)) return;
  for (const Buffer& buffer : kt_.buffers) {
    const ProbedType& type = interface_.buffers.at(&buffer - kt_.buffers.data());
    for (const auto* file :
         {std::get_if<FileData>(&buffer.init), std::get_if<FileData>(&buffer.expected)}) {
      if (file != nullptr)
        read_npy(file_of(*file, problem), type.builtin(), type.bytes, planner.length_of(buffer));
    }
  }
}

void Oracle::check_verify_sizes(const Scope& scope, const Variant& by_default) const {
  for (const Problem& problem : verify_problems(kt_, scope)) {
    Scope there = scope;
    there.problem = &problem;
    there.configuration = &defaults_;
    try {
      if (unmet_requirement(kt_, there) != nullptr) continue;
      check(problem);
      if (by_default.state != Variant::State::ok) continue;
      const Planner planner({kt_, problem, defaults_}, by_default.interface, device_);
      static_cast<void>(planner.plan(Planner::EmptyGrid::skip));
    } catch (const Unlaunchable&) {
      continue;  // That is the variant's fault, and others may do better.
    } catch (const InputError& error) {
      throw InputError(
          kt_.verify_lines.front().position,
          fmt::format("cannot verify at {}: {}", describe(kt_, problem), error.message()),
          "verify only at sizes that the template's data and types allow");
    }
  }
}

PreparedProblem Oracle::prepare(DeviceClient& client, Slot slot, const Problem& problem,
                                const Conditions& conditions) const {
  const Instance defaults{kt_, problem, defaults_};
  PreparedProblem prepared;
  const Planner planner(defaults, interface_, device_, &prepared.constants);
  const auto own_kernels = std::span(binary_.kernels).subspan(oracle_launches(kt_).size());
  request::Prepare request{.slot = slot,
                           .oracle_image = binary_.image,
                           .numbers = oracle_numbers(kt_, planner.scope(), conditions.value,
                                                     conditions.has_given_arrays),
                           .in_place = conditions.in_place,
                           .judging = conditions.judging};

  const Reply evaluated = client.call(request::Evaluate{binary_.image, own_kernels.front().symbol,
                                                        request.numbers, kt_.buffers.size()});
  require_ok(evaluated, defaults);
  Records records(evaluated.records);
  for (const Value& value : kt_.values) {
    prepared.constants.values.push_back(read_value(defaults, value, records));
    prepared.constants.layouts.push_back(
        needs_probe(value) ? read_layout(kt_, value, interface_, records.next()) : ValueLayout{});
  }
  SpecBuilder builder(defaults, planner, records, own_kernels.subspan(1), conditions);
  for (const Buffer& buffer : kt_.buffers) {
    const ProbedType& type = interface_.buffers.at(request.buffers.size());
    prepared.constants.fills.push_back({builder.fill(buffer), type});
    request.buffers.push_back(builder.spec(buffer, type));
    prepared.fields.push_back(request.buffers.back().fields);
  }
  if (kt_.given_reference) {
    client.set_reference(kt_.given_reference);
    request.reference_call = {.sizes = problem.sizes, .values = prepared.constants.values};
    for (const Literal& value : problem.fixed) request.reference_call.fixed.push_back(value.text);
  }
  request.reference_run = planner.plan_lines(kt_.references);
  request.host_library = host_library_;
  request.symbols = planner.plan_lines({}).symbols();
  if (kt_.default_is_reference()) {
    Interface of_default = interface_;
    of_default.kernels.erase(of_default.kernels.begin(),
                             of_default.kernels.end() - kt_.launches.size());
    request.default_run =
        Planner(defaults, of_default, device_, &prepared.constants).plan(Planner::EmptyGrid::skip);
  }

  Reply reply = client.call(request);
  if (reply.step.kind == OracleStep::Kind::nudged && request.judging.leniency == Leniency::none) {
    request.judging.may_nudge = false;
    reply = client.call(request);
  }
  const bool blames_default = kt_.default_is_reference() && !reply.outcome.blames_machine &&
                              formula_at(kt_, reply.step) == nullptr &&
                              reply.step.kind != OracleStep::Kind::nudged;
  if (!blames_default) require_ok(reply, defaults);
  prepared.report = std::move(reply.oracle);
  prepared.reference = std::move(reply.outcome);
  prepared.usable = !reply.worker_ends && !reply.fault;
  return prepared;
}

}  // namespace tuner
