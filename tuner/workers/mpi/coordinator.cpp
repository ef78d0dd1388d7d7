#include "tuner/workers/mpi/coordinator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tuner/support/error.hpp"
#include "tuner/support/text.hpp"
#include "tuner/workers/mpi/remote_host.hpp"

namespace tuner {
namespace {

std::string summary_of(const std::vector<Member>& members, const ComputeResources& resources) {
  std::set<std::string> machines;
  for (const Member& member : members) machines.insert(member.rank_resources.machine);
  std::vector<std::string> groups;
  groups.reserve(resources.groups.size());
  for (const DeviceGroup& group : resources.groups)
    groups.push_back(fmt::format("{} x {}", group.addresses.size(), group.model->name));
  std::size_t jobs = 0;
  for (const CompileHost& host : resources.compilers) jobs += host.jobs;
  return fmt::format("{} on {}, with {} and {}", count_of(members.size(), "rank"),
                     count_of(machines.size(), "machine"), join(groups, ", "),
                     count_of(jobs, "compiler"));
}

// Open MPI binds each rank of a small job to one core, and its compilers with it.
void tell_of_binding(const std::vector<Member>& members, const Observer& observer) {
  const RankResources& own = members.front().rank_resources;
  std::set<int> cores;
  for (const Member& member : members) {
    if (member.rank_resources.machine == own.machine)
      cores.insert(member.rank_resources.cores.begin(), member.rank_resources.cores.end());
  }
  if (environment("OMPI_MCA_orte_bound_at_launch").empty() || 2 * cores.size() > own.machine_cores)
    return;
  observer.on_notice(
      fmt::format("the ranks on {} are bound to {} of its {} cores; with `mpirun --bind-to none`, "
                  "more can compile",
                  own.machine, cores.size(), own.machine_cores));
}

}  // namespace

Coordinator::Coordinator(MpiChannel& channel) : channel_(channel) {
  for (int rank = 1; rank < channel.size(); ++rank)
    hosts_.push_back(std::make_shared<RemoteHost>(channel, rank));
}

Coordinator::~Coordinator() {
  on_silence_ = nullptr;
  for (const auto& host : hosts_) channel_.send(host->rank(), {});
  EventLoop loop;
  loop.add(*this);
  do {
    loop.step(!hosts_.empty());
  } while (std::ranges::any_of(
      hosts_, [](const auto& host) { return !host->has_left() && !host->is_silent(); }));
  if (std::ranges::all_of(hosts_, &RemoteHost::has_left)) channel_.close();
}

void Coordinator::await_ranks(const Observer& observer) {
  constexpr double least_patience_s = 10;  // Starting the driver of many GPUs takes seconds.
  EventLoop loop([&] { observer.on_progress({}); });
  loop.add(*this);
  const auto missing = [this] {
    return std::ranges::count_if(hosts_, [](const auto& host) {
      return host->version().empty() ||
             (!host->rank_resources() && host->version() == protocol_version());
    });
  };
  const Stopwatch waited;
  loop.run_until([&] { return 2 * missing() <= channel_.size(); });
  const double patience_s = std::max(least_patience_s, 3 * waited.seconds());
  loop.run_until([&] { return missing() == 0 || waited.seconds() > patience_s; });
}

ComputeResources Coordinator::collect_ranks(const RankResources& own, const CompileOptions& options,
                                            const Observer& observer) {
  await_ranks(observer);
  std::vector<Member> members = {Member{own, local_host(options.worker_program), 0}};
  for (const auto& host : hosts_) {
    if (host->rank_resources()) {
      members.push_back({*host->rank_resources(), host, host->rank(),
                         [&host](const std::string& device) { return host->watch(device); }});
    } else if (host->version().empty() || host->version() == protocol_version()) {
      observer.on_notice(fmt::format("rank {} is left out: it is slow to start", host->rank()));
    } else {
      throw Unavailable(fmt::format("rank {} runs {}, and rank 0 {}", host->rank(), host->version(),
                                    protocol_version()),
                        "install the same version on every machine");
    }
  }
  ComputeResources resources = assign_resources(members, observer);
  resources.network = this;
  observer.on_notice(summary_of(members, resources));
  tell_of_binding(members, observer);
  on_silence_ = [&observer](const RemoteHost& host) {
    if (!host.rank_resources()) return;
    observer.on_notice(fmt::format("rank {} on {} does not answer; others take over what they can",
                                   host.rank(), host.rank_resources()->machine));
  };
  return resources;
}

void Coordinator::add_interests(std::vector<pollfd>& interests) const {
  interests.push_back(channel_.interest());
}

void Coordinator::advance() {
  for (MpiChannel::Mail& mail : channel_.receive())
    hosts_.at(mail.peer - 1)->hear(std::move(mail.bytes));
  for (const auto& host : hosts_) {
    if (host->check_pulse() && on_silence_) on_silence_(*host);
  }
}

}  // namespace tuner
