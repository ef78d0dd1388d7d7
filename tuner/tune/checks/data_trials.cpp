#include "tuner/tune/checks/data_trials.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "tuner/language/syntax/token.hpp"
#include "tuner/support/text.hpp"
#include "tuner/tune/checks/odd_sizes.hpp"
#include "tuner/tune/checks/other_values.hpp"
#include "tuner/tune/checks/size_trials.hpp"

namespace tuner {

struct DataTrials::Set {
  std::string_view name;
  Draw draw;
  Leniency leniency = Leniency::clear;
  bool is_binding = true;
  bool of_integers = false;
};

namespace {

constexpr std::int64_t least_halved = 64;

// A GPU does not trap on it, so the oracle would seem to survive.
bool is_divisor(const Template& kt, const Buffer& divisor) {
  return std::ranges::any_of(kt.buffers, [&](const Buffer& buffer) {
    const auto* formula = std::get_if<Formula>(&buffer.expected);
    if (formula == nullptr) return false;
    const std::vector<Token> tokens = tokenize(formula->code.text);
    return std::ranges::adjacent_find(tokens, [&](const Token& one, const Token& next) {
             return one.is_any({"/", "%"}) && next.is(divisor.name);
           }) != tokens.end();
  });
}

std::string init_line(const Buffer& buffer, std::string_view init) {
  const std::string_view role = buffer.role == Buffer::Role::in      ? "in"
                                : buffer.role == Buffer::Role::inout ? "inout"
                                                                     : "constant";
  return fmt::format("`#pragma tuner {} {} {}[{}] = {}`", role, buffer.type.text, buffer.name,
                     buffer.length.text(), init);
}

// Each alone; or, of many, the halves by each bit of their places. One of those has any buffer
// without any other.
std::vector<std::vector<std::size_t>> groups_among(const std::vector<std::size_t>& buffers) {
  constexpr std::size_t most_alone = 32;
  const std::size_t bits = std::bit_width(buffers.size() - 1);
  const bool are_few = buffers.size() <= most_alone;
  std::vector<std::vector<std::size_t>> groups(are_few ? buffers.size() : 2 * bits);
  for (std::size_t place = 0; place < buffers.size(); ++place) {
    if (are_few) groups[place].push_back(buffers[place]);
    for (std::size_t bit = 0; bit < bits && !are_few; ++bit)
      groups[(2 * bit) + (place >> bit & 1)].push_back(buffers[place]);
  }
  return groups;
}

}  // namespace

DataTrials::DataTrials(Trials& trials) : trials_(trials), job_(trials.job()) {
  for (std::size_t index = 0; index < job_.kt.buffers.size(); ++index) {
    const Buffer& buffer = job_.kt.buffers[index];
    if (buffer.role == Buffer::Role::out || (buffer.given_init && !job_.kt.varies_given_inputs) ||
        !std::holds_alternative<std::monostate>(buffer.init)) {
      continue;
    }
    const std::vector<Field>& fields = trials.tuned().fields[index];
    if (std::ranges::any_of(fields, is_floating, &Field::scalar)) real_buffers_.push_back(index);
    if (!std::ranges::all_of(fields, is_floating, &Field::scalar))
      integer_buffers_.push_back(index);
  }
}

std::optional<std::string> DataTrials::run(Candidates candidates) {
  const Template& kt = job_.kt;
  candidates_ = candidates;
  background_ = Draw::usual;
  scales_ = trials_.tuned().report.scales;
  const auto is_from_file = [](const Buffer& buffer) {
    return std::holds_alternative<FileData>(buffer.expected);
  };
  const auto is_varied = [&](const Value& value) {
    return may_vary({kt, job_.problem, job_.defaults}, value);
  };
  const bool oracle_follows =
      std::ranges::any_of(kt.buffers, &Buffer::is_output) &&
      (kt.given_reference || std::ranges::none_of(kt.buffers, is_from_file));
  const bool inputs_vary = oracle_follows && (!real_buffers_.empty() || !integer_buffers_.empty() ||
                                              std::ranges::any_of(kt.values, is_varied));
  const bool has_optional = std::ranges::any_of(kt.buffers, &Buffer::is_optional);
  if (!inputs_vary && kt.in_place.empty() && !has_optional) return std::nullopt;
  choose_sizes();
  if (inputs_vary) {
    try_integers();
    try_reals();
    try_values();
  }
  try_in_place();
  if (oracle_follows) try_null_buffers();
  return refusal_;
}

// Otherwise a fault of the size would be put down to the data.
bool DataTrials::passes_as_usual(const Problem& problem) {
  const std::vector<Candidate*> right = still_right(candidates_);
  const auto has_passed = [&](const Candidate* candidate) {
    return !candidate->outcome.ok() || std::ranges::count(candidate->passed_at, problem) != 0;
  };
  if (std::ranges::all_of(right, has_passed)) return true;
  const Trial trial = size_trial(job_, problem);
  const auto test = [&](Candidates group) { trials_.run(trial, group); };
  const bool is_news = !std::ranges::all_of(right, &Candidate::tuned_size_only);
  if (!trials_.some_pass(trial.context, right, test, is_news)) keep_to_tuned_size(right);
  return std::ranges::all_of(right, has_passed);
}

void DataTrials::choose_sizes() {
  small_ = job_.problem;
  odd_.reset();
  const std::vector<Candidate*> right = still_right(candidates_);
  if (right.empty() || (!job_.kt.given_digest.empty() && !job_.kt.varies_given_inputs) ||
      std::ranges::any_of(right, &Candidate::tuned_size_only)) {
    return;
  }
  const SizeAxes axes = axes_of(job_, right);
  const double tuned_s = trials_.tuned_seconds(right);
  std::vector<std::size_t> halvable(axes.count());
  std::iota(halvable.begin(), halvable.end(), 0);
  Problem problem = job_.problem;
  const auto value_of = [&](std::size_t axis) { return axes.value_of(axis, problem); };
  while (!halvable.empty() && tuned_s * axes.volume_of(problem) / axes.volume_of(job_.problem) >
                                  trials_.session().policy().data_set_s) {
    const auto longest = std::ranges::max_element(halvable, {}, value_of);
    const std::int64_t value = value_of(*longest);
    SizeAxes::Targets targets(axes.count());
    if (value > least_halved)
      targets[*longest] = {value / 2, SizeAxes::Target::Rounding::up, value - 1};
    problem = axes.moved(problem, targets);
    if (value_of(*longest) == value) halvable.erase(longest);
  }
  if (problem != small_ && passes_as_usual(problem)) small_ = problem;
  problem = just_below(axes, small_);
  if (problem != small_ && passes_as_usual(problem)) odd_ = problem;
}

DataTrials::Case DataTrials::case_of(const Set& set, std::span<const std::size_t> buffers,
                                     const Problem& problem) const {
  const Template& kt = job_.kt;
  Conditions conditions{.draws = std::vector<Draws>(kt.buffers.size())};
  if (!set.of_integers) {
    for (const std::size_t buffer : real_buffers_) conditions.draws[buffer].reals = background_;
  }
  std::vector<std::string> names;
  std::vector<std::string> lines;
  for (const std::size_t buffer : buffers) {
    Draws& draws = conditions.draws[buffer];
    (set.of_integers ? draws.integers : draws.reals) = set.draw;
    names.push_back(kt.buffers[buffer].name);
    const std::string_view init = set.of_integers                    ? "random(1, 100)"
                                  : background_ == Draw::mixed_signs ? "random(-2, 2)"
                                                                     : "random(0.5, 1.5)";
    lines.push_back(init_line(kt.buffers[buffer], init));
  }
  const bool is_tiny = set.draw == Draw::zero || set.draw == Draw::small || set.draw == Draw::tiny;
  conditions.judging = {.leniency = set.leniency,
                        // An index may lead the oracle outside its buffers.
                        .is_thorough = set.of_integers,
                        .inputs_are_tiny = is_tiny,
                        .inputs_are_equal = set.draw == Draw::zero || set.draw == Draw::constant};
  if (set.draw != Draw::mixed_signs) conditions.judging.usual_scales = scales_;
  std::string context = fmt::format("on {} data in {}", set.name, join(names, " and "));
  if (problem != job_.problem) context += " at " + describe(kt, problem);
  // An index into a table in the source may stray unseen, in the oracle too.
  const bool is_binding = set.is_binding && !(set.of_integers && kt.code.has_device_variables);
  return {std::string(set.name),
          {problem, std::move(conditions), std::move(context)},
          "if such data cannot occur, say so with " + join(lines, " and "),
          is_binding};
}

void DataTrials::try_reals() {
  if (real_buffers_.empty()) return;
  constexpr Leniency gross = Leniency::gross;
  constexpr Set mixed{"signed", Draw::mixed_signs};
  constexpr Set negative{"negative", Draw::negative};
  constexpr Set zero{"zero", Draw::zero};
  constexpr Set tiny{"tiny", Draw::tiny};
  constexpr Set up{"shifted", Draw::shifted_up, gross};
  constexpr Set down{"shifted negative", Draw::shifted_down, gross};
  const std::optional<OracleReport> report = attempt(case_of(mixed, real_buffers_, small_));
  if (report && report->all_finite) {
    background_ = Draw::mixed_signs;
    scales_ = report->scales;
  }
  if (small_ != job_.problem) attempt(case_of(mixed, real_buffers_, job_.problem));
  for (const Set& set :
       {negative, zero, Set{"constant", Draw::constant, gross}, Set{"small", Draw::small}, tiny,
        Set{"large", Draw::large}, up, down, Set{"far shifted", Draw::shifted_far, gross, false}}) {
    attempt(case_of(set, real_buffers_, small_));
  }
  // Padding with zeros does no harm to a maximum of positive numbers.
  for (const Set& set : {mixed, negative, down}) {
    if (odd_) attempt(case_of(set, real_buffers_, *odd_));
  }
  for (const std::vector<std::size_t>& group : groups_among(real_buffers_)) {
    attempt(case_of({"huge", Draw::huge, gross, false}, group, small_));
    for (const Set& set : {negative, zero, tiny, up}) {
      if (real_buffers_.size() > 1) attempt(case_of(set, group, small_));
    }
  }
}

void DataTrials::try_integers() {
  const auto set_of = [](std::string_view name, Draw draw) {
    return Set{.name = name, .draw = draw, .of_integers = true};
  };
  const Set whole = set_of("whole-range", Draw::whole_range);
  // A buffer whose whole range nobody survives holds indices or counts.
  std::vector<std::size_t> numbers;
  std::vector<std::size_t> not_divisors;
  for (const std::size_t buffer : integer_buffers_) {
    if (attempt(case_of(whole, {&buffer, 1}, small_))) numbers.push_back(buffer);
    if (!is_divisor(job_.kt, job_.kt.buffers[buffer])) not_divisors.push_back(buffer);
  }
  const auto try_set = [&](const Set& set, std::span<const std::size_t> buffers) {
    if (!buffers.empty()) attempt(case_of(set, buffers, small_));
  };
  const Set negative = set_of("negative", Draw::negative);
  if (numbers.size() > 1) try_set(whole, numbers);
  try_set(set_of("wide positive", Draw::positive_range), numbers);
  try_set(set_of("signed", Draw::mixed_signs), numbers);
  try_set(negative, numbers);
  if (odd_ && !numbers.empty()) attempt(case_of(negative, numbers, *odd_));
  try_set(set_of("constant", Draw::constant), integer_buffers_);
  try_set(set_of("zero", Draw::zero), not_divisors);
}

void DataTrials::try_values() {
  const Template& kt = job_.kt;
  for (std::size_t index = 0; index < kt.values.size(); ++index) {
    const Value& value = kt.values[index];
    const Instance defaults{kt, job_.problem, job_.defaults};
    if (!may_vary(defaults, value)) continue;
    const Scalar scalar = builtin_type(defaults.expand(value.type.text))->scalar;
    const Number own = decode_scalar(trials_.tuned().constants.values[index].data(), scalar);
    for (const OtherValue& other : other_values(own, scalar)) {
      Case next = case_of({"", background_}, {}, small_);
      next.trial.conditions.value = {index, other.bytes};
      next.trial.conditions.judging.is_thorough = !is_floating(scalar);
      next.trial.context = fmt::format("with {} = {}", value.name,
                                       to_text(decode_scalar(other.bytes.data(), scalar), scalar));
      next.name = "other values of " + value.name;
      next.remedy =
          fmt::format("if no other is meant, say so with `#pragma tuner value {} {} = only({})`",
                      value.type.text, value.name, value.code.text);
      next.is_binding = other.is_near;
      attempt(next);
    }
  }
}

// Each alone, and all together.
void DataTrials::try_null_buffers() {
  const std::vector<Buffer>& buffers = job_.kt.buffers;
  std::vector<std::vector<std::size_t>> choices;
  std::vector<std::size_t> all;
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    if (buffers[index].is_optional) choices.push_back({all.emplace_back(index)});
  }
  if (all.size() > 1) choices.push_back(all);
  for (const std::vector<std::size_t>& absent : choices) {
    std::vector<std::string> names(absent.size());
    std::ranges::transform(absent, names.begin(), [&](std::size_t at) { return buffers[at].name; });
    for (const Problem& problem : {job_.problem, odd_.value_or(job_.problem)}) {
      const Case next{"null buffers",
                      {.problem = problem,
                       .conditions = {.absent = absent},
                       .context = "with a null " + join(names, " and "),
                       .is_asked_for = true},
                      "the kernel and `expect` must both allow for that; if they need not, remove "
                      "the `optional` line"};
      if (!attempt(next) && !refusal_ && unusable_.contains(next.trial.context))
        refusal_ =
            fmt::format("the right results cannot be made {}; {}", next.trial.context, next.remedy);
      if (!odd_) break;
    }
  }
}

void DataTrials::try_in_place() {
  const Template& kt = job_.kt;
  std::vector<std::vector<SharedAddress>> choices;
  std::vector<SharedAddress> all;
  for (const InPlace& pair : kt.in_place) {
    choices.push_back({{pair.output, pair.input}});
    const auto clashes = [&](const SharedAddress& each) {
      return each.output == pair.output || each.input == pair.input;
    };
    if (std::ranges::none_of(all, clashes)) all.push_back({pair.output, pair.input});
  }
  if (all.size() > 1) choices.push_back(all);
  for (const std::vector<SharedAddress>& pairs : choices) {
    std::vector<std::string> names;
    names.reserve(pairs.size());
    for (const auto& [output, input] : pairs)
      names.push_back(fmt::format("{} = {}", kt.buffers[output].name, kt.buffers[input].name));
    for (const Problem& problem : {job_.problem, odd_.value_or(job_.problem)}) {
      attempt({"in place",
               {.problem = problem,
                .conditions = {.in_place = pairs},
                .context = fmt::format("in place ({})", join(names, ", ")),
                .is_asked_for = true},
               "if it is not meant to run in place, remove the `inplace` line"});
      if (!odd_) break;
    }
  }
}

std::optional<OracleReport> DataTrials::attempt(const Case& next) {
  const std::vector<Candidate*> right = still_right(candidates_);
  const std::string& key = next.trial.context;
  if (refusal_ || right.empty() || unusable_.contains(key)) return std::nullopt;
  Trial trial = next.trial;
  // Data that bring every variant down once are likely to do so again.
  trial.stops_at_crash = all_crashed_ && !trial.is_asked_for;
  std::optional<OracleReport> report;
  const auto test = [&](Candidates group) {
    if (auto found = trials_.run(trial, group)) report = std::move(found);
  };
  const bool stands = trials_.some_pass(key, right, test, !trial.stops_at_crash);
  if (!report) {
    unusable_.insert(key);
    return std::nullopt;
  }
  if (!stands) {
    fail_for_all(next, right, report->all_finite);
    return std::nullopt;
  }
  for (Candidate* candidate : right) {
    if (!candidate->outcome.ok()) {
      candidate->outcome.message += "; " + next.remedy;
      candidate->failed_at_other_size = false;
    } else if (std::ranges::count(candidate->data_sets, next.name) == 0) {
      candidate->data_sets.push_back(next.name);
    }
  }
  return report;
}

void DataTrials::fail_for_all(const Case& next, Candidates candidates, bool all_finite) {
  std::vector<Candidate*> failed(candidates.begin(), candidates.end());
  std::erase_if(failed, [](const Candidate* candidate) { return candidate->outcome.ok(); });
  const std::string message = failed.front()->outcome.message;
  const auto has_status = [](Status status) {
    return [status](const Candidate* candidate) { return candidate->outcome.status == status; };
  };
  // Data that lead outside a buffer, or that the oracle itself has no answer for in places, are
  // likely not meant. The default cannot show itself wrong.
  const bool is_clear = next.is_binding && all_finite && !job_.kt.default_is_reference() &&
                        std::ranges::any_of(failed, has_status(Status::wrong)) &&
                        std::ranges::none_of(failed, has_status(Status::crashed));
  if (is_clear || next.trial.is_asked_for) {
    refusal_ = fmt::format("every variant fails {}; {}", message, next.remedy);
    for (Candidate* candidate : failed) {
      candidate->outcome.message += "; " + next.remedy;
      candidate->failed_at_other_size = false;
    }
    return;
  }
  all_crashed_ = all_crashed_ || std::ranges::any_of(failed, has_status(Status::crashed));
  excuse(failed);
  const auto is_alike = [&](const std::string& warning) { return warning.ends_with(next.remedy); };
  for (Candidate* candidate : failed) {
    if (next.is_binding && std::ranges::none_of(candidate->warnings, is_alike))
      candidate->warnings.push_back(
          fmt::format("every variant fails {}; {}", message, next.remedy));
  }
}

}  // namespace tuner
