#include "tuner/tune/search/search_loop.hpp"

#include <algorithm>

#include "tuner/tune/final/select_finalists.hpp"
#include "tuner/tune/search/priors.hpp"

namespace tuner {
namespace {

using search::Kind;

constexpr double quick_s = 10;  // What `auto` will spend to try everything.
constexpr std::size_t most_in_flight = 4096;

bool learns(Kind kind) { return kind == Kind::automatic || kind == Kind::model; }

bool sweeps(Kind kind) { return kind == Kind::exhaustive || kind == Kind::random; }

search::Outcome search_outcome(const Evaluation& evaluation) {
  return evaluation.outcome.ok() ? evaluation.search_us : std::nullopt;
}

}  // namespace

SearchLoop::SearchLoop(const Job& job, DeviceSession& session, const ParamSpace& space,
                       MeasurementLog& measurements, std::optional<Evaluator>& evaluator,
                       Profile& profile, std::optional<SearchPlan> plan)
    : job_(job),
      session_(session),
      precedes_final_(!plan),
      plan_(std::move(plan).value_or(SearchPlan{session.options().strategy,
                                                session.options().budget_configurations,
                                                session.options().budget_s})),
      space_(space),
      measurements_(measurements),
      evaluator_(evaluator),
      profile_(profile),
      default_point_(space.point_of(job.defaults)),
      dispatcher_(session.workers(), session.loop(),
                  [this](const Dispatcher::Measured& measured) { finish_measuring(measured); }) {
  for (std::size_t param = 0; param < job.kt.params.size(); ++param) {
    if (job.kt.params[param].reaches_code) distinct_sources_ *= space.values()[param].size();
  }
}

void SearchLoop::start_strategy() {
  const Stopwatch stopwatch;
  search::Settings settings{.seed = session_.options().seed,
                            .budget = plan_.budget_configurations,
                            .caller_stops = plan_.budget_configurations || plan_.budget_s,
                            .rest_is_quick = [this] { return rest_is_quick(); }};
  if (learns(plan_.strategy)) {
    settings.priors = priors_for(job_, session_.device(), space_, measurements_);
    settings.traits = launch_traits(job_, space_);
    settings.cost = std::bind_front(&SearchLoop::seconds_to_try, this);
  }
  strategy_ = search::make_strategy(plan_.strategy, space_.space(), std::move(settings));
  for (const Evaluation& evaluation : measurements_.evaluations()) {
    if (const auto point = space_.point_of(evaluation.configuration))
      strategy_->tell(*point, search_outcome(evaluation));
  }
  profile_.choosing += stopwatch.seconds();
}

void SearchLoop::run() {
  session_.progress() = {.stage = Progress::Stage::searching};
  awaits_default_ = measurements_.find(job_.defaults) == nullptr;
  if (awaits_default_) admit(job_.defaults, default_point_);
  // A strategy need not come back to these, and it gains from knowing them.
  for (const Configuration& configuration : measurements_.outdated()) {
    if (measurements_.find(configuration) == nullptr &&
        std::ranges::count(plan_.first, configuration) == 0)
      plan_.first.push_back(configuration);
  }
  due_ = plan_.first;
  if (!due_.empty()) drain();
  if (remaining() >= 1) start_strategy();
  drain();
  dispatcher_.await_all();
  retime();
}

void SearchLoop::drain() {
  while (true) {
    ask_for_more();
    if (in_flight() == 0) return;
    evaluator_->variants().advance();
    // Without right results, nothing can be said of any variant but the default.
    if (!evaluator_->prepare().usable) {
      std::erase_if(compiling_,
                    [this](const Candidate& each) { return each.configuration != job_.defaults; });
      dispatch_compiled();
      evaluator_->variants().abandon();
      return;
    }
    const std::size_t concluded_before = concluded_;
    dispatch_compiled();
    if (out_of_time() && !compiling_.empty()) {
      admitted_ -= compiling_.size();
      compiling_.clear();
      evaluator_->variants().abandon();
    }
    if (compiling_.empty() || awaits_default_) dispatcher_.back_up();
    anticipate_final();
    report_progress();
    // What ended without the device leaves room to ask for more, with nothing to wait for.
    session_.loop().step(concluded_ == concluded_before && in_flight() != 0);
    dispatcher_.advance();
  }
}

void SearchLoop::admit(Configuration configuration, std::optional<search::Point> point) {
  if (!evaluator_) {
    evaluator_.emplace(job_, session_, profile_);
    evaluator_->variants().put_slow_first(sweeps(plan_.strategy) && !plan_.budget_s);
  }
  Candidate& candidate =
      compiling_.emplace_back(Candidate{std::move(configuration), std::move(point)});
  if (candidate.configuration != job_.defaults)
    candidate.refusal = launch_refusal(job_, session_.device(), candidate.configuration);
  if (candidate.refusal.ok())
    candidate.variant = evaluator_->variants().request(candidate.configuration);
  ++admitted_;
}

bool SearchLoop::out_of_time() const {
  return plan_.budget_s && !awaits_default_ && stopwatch_.seconds() > *plan_.budget_s;
}

// A strategy that learns does better with few configurations in flight. One that does not is asked
// far ahead, to find the distinct sources and to compile small ones together.
bool SearchLoop::has_room() {
  // A head start may have filled the queue, and a search with nothing in flight is taken to be
  // over.
  if (!evaluator_ || in_flight() == 0) return true;
  const VariantQueue& variants = evaluator_->variants();
  const std::size_t jobs = session_.pool().settings().jobs;
  const std::size_t depth = dispatcher_.capacity();
  const Kind kind = plan_.strategy;
  if (sweeps(kind) || (kind == Kind::automatic && rest_is_quick())) {
    return in_flight() < std::max(most_in_flight, 2 * (jobs + depth)) &&
           variants.waiting() < variants.ample_waiting();
  }
  const auto compiled = std::ranges::count_if(
      compiling_, [](const Candidate& candidate) { return !candidate.is_compiling(); });
  return variants.waiting() < session_.pool().idle() && in_flight() < 2 * jobs + depth &&
         compiled + dispatcher_.pending() < 2 * depth;
}

void SearchLoop::ask_for_more() {
  const Stopwatch stopwatch;
  const auto may_ask = [this](bool is_new) {
    return (!is_new || remaining() >= 1) && !out_of_time() && has_room();
  };
  for (; !due_.empty() && may_ask(measurements_.find(due_.front()) == nullptr);
       due_ = due_.subspan(1))
    admit(due_.front(), std::nullopt);
  while (strategy_ && may_ask(true)) {
    auto point = strategy_->ask();
    has_no_more_ = !point;
    if (!point) break;
    Configuration configuration = space_.configuration_at(*point);
    // The default is already on its way, and the strategy will be told of it.
    if (configuration != job_.defaults) admit(std::move(configuration), std::move(point));
  }
  profile_.choosing += stopwatch.seconds();
}

void SearchLoop::dispatch_compiled() {
  for (auto candidate = compiling_.begin(); candidate != compiling_.end();) {
    // The others wait for the default, whose time tells them when they have lost.
    const bool may_go = !awaits_default_ || candidate->configuration == job_.defaults;
    if (!may_go) return;
    if (candidate->is_compiling()) {
      ++candidate;
      continue;
    }
    if (!dispatcher_.has_room()) return;
    dispatch(std::move(*candidate));
    candidate = compiling_.erase(candidate);
  }
}

void SearchLoop::dispatch(Candidate candidate) {
  Evaluator::Readied readied = candidate.variant
                                   ? evaluator_->ready(candidate.configuration, *candidate.variant)
                                   : candidate.refusal;
  if (auto* outcome = std::get_if<Outcome>(&readied)) {
    conclude(candidate, {.outcome = std::move(*outcome)});
    return;
  }
  auto& runnable = std::get<Runnable>(readied);
  const std::string digest = digest_of(runnable.plan, candidate.variant->interface);
  Duplicates& duplicates = duplicates_[digest];
  if (duplicates.measured != nullptr || !duplicates.waiting.empty()) ++profile_.duplicates;
  if (duplicates.measured != nullptr) {
    conclude(candidate, *duplicates.measured);
    return;
  }
  duplicates.waiting.push_back(std::move(candidate));
  if (duplicates.waiting.size() > 1) return;
  const Evaluation* best = measurements_.best();
  dispatcher_.submit(digest,
                     {std::move(runnable), best != nullptr ? best->search_us : std::nullopt});
}

void SearchLoop::finish_measuring(const Dispatcher::Measured& measured) {
  const std::string& digest = measured.digest;
  const Reply& reply = measured.reply;
  profile_.checking += reply.seconds_checking;
  profile_.timing += reply.seconds_timing;
  Duplicates& duplicates = duplicates_.at(digest);
  for (const Candidate& candidate : std::exchange(duplicates.waiting, {})) {
    Evaluation evaluation{.outcome = evaluator_->qualified(reply.outcome, evaluator_->prepare(),
                                                           candidate.configuration),
                          .resources = resources_of(candidate.variant->interface),
                          .run_digest = digest};
    // Of two times the shorter stands, since whatever disturbs a run makes it longer.
    const Evaluation* earlier = measurements_.find(candidate.configuration);
    if (earlier == nullptr) ++measured.worker->measured;
    if (evaluation.outcome.ok()) {
      evaluation.search_us =
          earlier != nullptr ? std::min(reply.time_us, *earlier->search_us) : reply.time_us;
    }
    const Evaluation& recorded = conclude(candidate, std::move(evaluation));
    // A fault that it once showed at another size says nothing of its duplicates at this one.
    if (!recorded.outcome.blames_machine && !recorded.size_requirements)
      duplicates.measured = &recorded;
    if (recorded.outcome.ok()) retime_queue_.note(recorded, *measured.worker);
  }
}

const Evaluation& SearchLoop::conclude(const Candidate& candidate, Evaluation evaluation) {
  evaluation.configuration = candidate.configuration;
  const Evaluation& recorded = measurements_.record(std::move(evaluation));
  const Stopwatch stopwatch;
  if (candidate.point && strategy_) strategy_->tell(*candidate.point, search_outcome(recorded));
  profile_.choosing += stopwatch.seconds();
  if (candidate.configuration == job_.defaults) awaits_default_ = false;
  ++concluded_;
  return recorded;
}

// While the last variants compile, idle processes make the code that the leaders' final needs.
void SearchLoop::anticipate_final() {
  VariantQueue& variants = evaluator_->variants();
  const auto has_idle = [&] { return variants.waiting() == 0 && session_.pool().idle() != 0; };
  if (!precedes_final_ || !session_.capabilities().delays_warps_in_code || out_of_time() ||
      (!has_no_more_ && remaining() >= 1) || in_flight() > session_.pool().settings().jobs ||
      !has_idle() || std::exchange(anticipated_at_, concluded_) == concluded_)
    return;
  for (const Evaluation* leader : select_finalists(job_, session_, measurements_)) {
    if (has_idle()) variants.request_disturbed(leader->configuration);
  }
}

void SearchLoop::retime() {
  const std::vector<const Evaluation*> again =
      retime_queue_.choose(session_, dispatcher_.usual_s(), stopwatch_.seconds());
  if (again.empty()) return;
  strategy_.reset();
  duplicates_.clear();
  for (const Evaluation* evaluation : again) admit(evaluation->configuration, std::nullopt);
  drain();
}

double SearchLoop::remaining() const {
  const search::Count size = space_.space().size();
  // An estimate must not end a search: the strategy knows when the space is used up.
  double total = size.exact ? size.value + (default_point_ ? 0 : 1)
                            : std::max<double>(
                                  size.value, measurements_.evaluations().size() + in_flight() + 1);
  if (plan_.budget_configurations) total = std::min<double>(total, *plan_.budget_configurations);
  return total - measurements_.evaluations().size() - in_flight();
}

double SearchLoop::seconds_to_measure() const {
  const double on_devices = profile_.checking + profile_.timing - before_.checking - before_.timing;
  return ((on_devices / dispatcher_.devices()) + profile_.storing - before_.storing) / concluded_;
}

// From the cost of the compiles and measurements so far.
std::optional<double> SearchLoop::seconds_for(double configurations) const {
  if (concluded_ == 0) return std::nullopt;
  const VariantQueue::Totals& totals = evaluator_->variants().totals();
  const double sources =
      std::clamp(distinct_sources_ - totals.variants - totals.stored, 0.0, configurations);
  const double compiling = sources * totals.seconds / std::max<std::size_t>(totals.variants, 1) /
                           session_.pool().settings().jobs;
  const double measuring = configurations * seconds_to_measure();
  return session_.capabilities().runs_on_host ? compiling + measuring
                                              : std::max(compiling, measuring);
}

double SearchLoop::seconds_to_try(const search::Point& point) const {
  constexpr double least_s = 1e-3;
  if (concluded_ == 0) return least_s;
  return least_s + seconds_to_measure() +
         (evaluator_->variants().seconds_to_compile(space_.configuration_at(point)) /
          session_.pool().settings().jobs);
}

bool SearchLoop::rest_is_quick() const {
  // The first measurements bear the cost of starting up.
  constexpr std::size_t enough_to_judge = 8;
  if (concluded_ < enough_to_judge) return false;
  const double rest = space_.space().size().value - measurements_.evaluations().size();
  const double spent = stopwatch_.seconds();
  const double allowed =
      plan_.budget_s ? *plan_.budget_s - spent : std::max(quick_s - spent, spent / 4);
  return rest <= remaining() + in_flight() && *seconds_for(std::max(rest, 0.0)) < allowed;
}

void SearchLoop::report_progress() {
  Progress& progress = session_.progress();
  progress = {Progress::Stage::searching, measurements_.evaluations().size(),
              measurements_.failed()};
  progress.best = measurements_.best();
  const bool ends_by_itself =
      plan_.strategy == Kind::automatic && !plan_.budget_configurations && !rest_is_quick();
  if (!ends_by_itself) {
    progress.total = progress.done + in_flight() + remaining();
    progress.seconds_left = seconds_for(in_flight() + remaining());
  }
  if (plan_.budget_s) {
    const double left = std::max(*plan_.budget_s - stopwatch_.seconds(), 0.0);
    progress.seconds_left = std::min(progress.seconds_left.value_or(left), left);
  }
}

}  // namespace tuner
