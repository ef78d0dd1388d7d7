#include "tuner/workers/compile/compile_pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include <cctype>
#include "tuner/support/error.hpp"
#include "tuner/workers/compile/compile_protocol.hpp"

namespace tuner {

namespace {

bool lacks_header(const Binary& binary) {
  const auto says = [&](std::string_view words) {
    return binary.log.find(words) != std::string::npos;
  };
  return !binary.ok && (says("open source file") || says("No such file") || says("file not found"));
}

// Not a crash, or a header that may be installed tomorrow.
bool blames_source(const Binary& binary) {
  const std::size_t at = binary.log.find(": error: ");
  return at != std::string::npos && at != 0 && std::isdigit(binary.log[at - 1]) != 0 &&
         !lacks_header(binary);
}

}  // namespace

CompilePool::CompilePool(Settings settings, EventLoop& loop)
    : settings_(std::move(settings)), loop_(loop) {
  if (settings_.hosts.empty())
    settings_.hosts.push_back({local_host(settings_.worker_program), settings_.jobs});
  settings_.jobs = 0;
  for (const CompileHost& host : settings_.hosts) {
    sites_.push_back({&host, std::vector<Slot>(host.jobs)});
    settings_.jobs += host.jobs;
  }
  loop_.add(*this);
}

CompilePool::~CompilePool() {
  loop_.remove(*this);
  for (const Site& site : sites_) {
    for (const Slot& slot : site.slots) {
      if (slot.process) slot.process->kill();  // All at once: they take a while to die.
    }
  }
}

void CompilePool::start(const Site& site, Slot& slot) const {
  if (slot.process) return;
  slot.process = site.where->host->start_compiler(std::string(settings_.backend->kind()));
}

void CompilePool::warm_up() {
  for (Site& site : sites_) {
    for (Slot& slot : site.slots) start(site, slot);
  }
}

void CompilePool::submit(const Program& program, Callback done) {
  CodeStore* const store = settings_.store.get();
  if (store == nullptr) return submit_once(program, std::move(done));
  if (auto entry = store->find(program))
    return done(
        {.binary = std::move(entry->binary), .seconds = entry->seconds, .was_stored = true});
  submit_once(program, [store, program, done = std::move(done)](Compiled compiled) {
    if (compiled.binary.ok || blames_source(compiled.binary))
      store->keep(program, {compiled.binary, compiled.seconds});
    done(std::move(compiled));
  });
}

void CompilePool::submit_once(const Program& program, Callback done) {
  waiting_.push_back(std::make_shared<Job>(
      Job{encode(CompileRequest{program, settings_.timeout_s}), std::move(done)}));
  dispatch();
}

Compiled CompilePool::compile(const Program& program) {
  const auto result = std::make_shared<std::optional<Compiled>>();
  submit(program, [result](Compiled compiled) { *result = std::move(compiled); });
  loop_.run_until([&] { return result->has_value(); });
  return std::move(**result);
}

void CompilePool::abandon() {
  waiting_.clear();
  for (Site& site : sites_) {
    for (const Slot& slot : site.slots) {
      if (slot.job) slot.process->kill();
    }
    for (Slot& slot : site.slots) {
      if (slot.job) slot = {};
    }
    site.busy = 0;
  }
}

std::size_t CompilePool::idle() const {
  std::size_t count = 0;
  for (const Site& site : sites_) count += site.idle();
  return count;
}

bool CompilePool::give(const std::shared_ptr<Job>& job) {
  const auto cost = [](const Site& site) {
    return std::pair(site.overtaken, static_cast<double>(site.busy) / site.slots.size());
  };
  Site* best = nullptr;
  for (Site& site : sites_) {
    if (site.idle() == 0 || std::ranges::count(job->sites, &site) != 0) continue;
    if (job->lacked_header != nullptr && &site != &sites_.front() && !sites_.front().broken)
      continue;
    if (best == nullptr || cost(site) < cost(*best)) best = &site;
  }
  if (best == nullptr) return false;
  Slot& slot = *std::ranges::find(best->slots, nullptr, &Slot::job);
  start(*best, slot);
  slot.process->send(job->request);
  slot.job = job;
  slot.running = job->since_given = {};
  job->sites.push_back(best);
  ++best->busy;
  return true;
}

void CompilePool::dispatch() {
  for (auto job = waiting_.begin(); job != waiting_.end() && idle() != 0;)
    job = give(*job) ? waiting_.erase(job) : std::next(job);
}

// A program that is slow anywhere must not take over the pool, so its copies are few.
void CompilePool::back_up(double patience) {
  constexpr double least_usual_s = 0.2;
  constexpr std::size_t most_copies = 3;
  if (sites_.size() == 1 || idle() == 0) return;
  const double limit_s = patience * (usual_s_ == 0 ? 1 : std::max(usual_s_, least_usual_s));
  const auto is_silent = [](const Site* site) { return site->where->host->is_silent(); };
  for (const Site& site : sites_) {
    for (const Slot& slot : site.slots) {
      if (!slot.job || !slot.job->done) continue;
      const Job& job = *slot.job;
      const std::size_t copies = job.sites.size();
      const bool is_late =
          copies < most_copies && job.since_given.seconds() > limit_s * copies * copies;
      if (is_late || std::ranges::all_of(job.sites, is_silent)) give(slot.job);
    }
  }
}

void CompilePool::add_interests(std::vector<pollfd>& interests) const {
  for (const Site& site : sites_) {
    for (const Slot& slot : site.slots) {
      if (slot.job) slot.process->add_interests(interests);
    }
  }
}

std::optional<Compiled> CompilePool::outcome(Slot& slot) const {
  if (auto message = slot.process->receive()) {
    CompileReply reply = decode_compile_reply(std::move(*message));
    if (!reply.unavailable.empty()) throw Unavailable(reply.unavailable, reply.hint);
    if (reply.timed_out) slot.process.reset();
    return Compiled{std::move(reply.binary), reply.seconds, reply.timed_out};
  }
  // A process times itself. This is for one that is stopped, or that gets next to no core.
  const double longest_silence_s = 20 * settings_.timeout_s + 60;
  Compiled failure{.seconds = slot.running.seconds(), .killed = true};
  if (slot.process->hung_up()) {
    const Worker::Death death = slot.process->reap();
    failure.binary.log = "error: the compiler " + death.description;
    failure.killed = death.from_outside;
  } else if (failure.seconds > longest_silence_s) {
    failure.binary.log =
        fmt::format("error: the compiler was held up for {:g} s", longest_silence_s);
  } else {
    return std::nullopt;
  }
  slot.process.reset();
  return failure;
}

void CompilePool::give_up_on(Site& site, std::string_view reason) const {
  if (!std::exchange(site.broken, true))
    settings_.on_notice(fmt::format("{} compiles no more: {}", site.where->name, reason));
}

// Whether the program itself is at fault can be told only where its template was read.
bool CompilePool::is_conclusive(Site& site, Job& job, const Compiled& compiled) {
  if (compiled.timed_out || compiled.killed) return job.sites.empty();
  if (&site == &sites_.front() || sites_.front().broken) {
    if (job.lacked_header != nullptr && job.lacked_header != &site && compiled.binary.ok)
      give_up_on(*job.lacked_header, "its compiler lacks a header that the template needs");
    return true;
  }
  if (!lacks_header(compiled.binary)) return true;
  job.lacked_header = &site;
  return false;
}

void CompilePool::advance(Site& site, Slot& slot) {
  std::optional<Compiled> compiled;
  try {
    compiled = outcome(slot);
    if (!compiled) return;
  } catch (const Unavailable& error) {
    const auto works = [&](const Site& each) { return &each != &site && !each.broken; };
    if (std::ranges::none_of(sites_, works)) throw;
    give_up_on(site, error.message());
  }
  const std::shared_ptr<Job> job = std::exchange(slot.job, nullptr);
  --site.busy;
  Site& first = *job->sites.front();
  std::erase(job->sites, &site);
  const bool answers = job->done && compiled && is_conclusive(site, *job, *compiled);
  if (!answers && job->done && job->sites.empty()) waiting_.push_front(job);
  dispatch();
  if (!answers) return;
  if (&first != &site) ++first.overtaken;
  usual_s_ += (compiled->seconds - usual_s_) / (usual_s_ == 0 ? 1 : 8);
  std::exchange(job->done, nullptr)(std::move(*compiled));
}

// Processes that found no work since the last step take over what is late. What is very late comes
// before new work.
void CompilePool::advance() {
  dispatch();
  back_up(3);
  for (Site& site : sites_) {
    for (Slot& slot : site.slots) {
      if (slot.job) advance(site, slot);
    }
  }
  back_up(12);
}

}  // namespace tuner
