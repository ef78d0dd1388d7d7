#include "tuner/cluster/roster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "tuner/session/records.hpp"
#include "tuner/session/target.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// A device, and who is to work on it.
struct Posting {
  const Member* member = nullptr;
  const Offer::Device* device = nullptr;
};

// One notice for any number of ranks.
void tell_of(const std::vector<const Member*>& members, std::string_view what,
             const Observer& observer) {
  if (members.empty()) return;
  const std::string others =
      members.size() == 1 ? "" : " and " + count_of(members.size() - 1, "other");
  observer.on_notice(fmt::format("{}{}: {}", members.front()->name(), others, what));
}

// Members take turns to pick. A second process on a GPU could only wait for the first.
std::vector<Posting> deal_gpus(const std::vector<Member>& members) {
  std::vector<Posting> postings;
  std::set<std::string> taken;
  for (bool is_first_round = true;; is_first_round = false) {
    const std::size_t before = postings.size();
    for (const Member& member : members) {
      if (member.offer.wants_one_gpu && !is_first_round) continue;
      const auto gpu = std::ranges::find_if(member.offer.gpus, [&](const Offer::Device& each) {
        return !taken.contains(each.info.uuid);
      });
      if (gpu == member.offer.gpus.end()) continue;
      taken.insert(gpu->info.uuid);
      postings.push_back({&member, &*gpu});
    }
    if (postings.size() == before) return postings;
  }
}

void tell_of_idle_gpus(const std::vector<Member>& members, std::size_t dealt,
                       const Observer& observer) {
  std::set<std::string> seen;
  std::map<std::string, std::vector<const Member*>> complaints;
  for (const Member& member : members) {
    for (const Offer::Device& gpu : member.offer.gpus) seen.insert(gpu.info.uuid);
    if (!member.offer.complaint.empty()) complaints[member.offer.complaint].push_back(&member);
  }
  for (const auto& [complaint, complainers] : complaints) tell_of(complainers, complaint, observer);
  if (seen.size() == dealt) return;
  observer.on_notice(
      fmt::format("each rank takes one GPU, which leaves {} idle; --device all uses every one",
                  seen.size() - dealt));
}

std::vector<Posting> deal_devices(const std::vector<Member>& members, const Observer& observer) {
  std::vector<Posting> postings = deal_gpus(members);
  if (!postings.empty()) {
    tell_of_idle_gpus(members, postings.size(), observer);
    return postings;
  }
  const Offer& own = members.front().offer;
  if (!own.cpu) throw Unavailable(own.complaint, own.hint);
  if (own.wants_one_gpu) observer.on_notice(no_gpu_notice);
  for (const Member& member : members) {
    if (member.offer.cpu) postings.push_back({&member, &*member.offer.cpu});
  }
  return postings;
}

Team::Seat seat_for(const Posting& posting) {
  const Member& member = *posting.member;
  const auto& [number, info] = *posting.device;
  Team::Seat seat{member.host, number, info.uuid, member.rank, member.name()};
  if (info.is_cpu()) return seat;
  seat.name = "GPU " + number + (member.rank ? " of " + seat.name : "");
  seat.under_mps = info.under_mps;
  if (member.watch) seat.monitor = member.watch(number);
  return seat;
}

// The cache holds a model's results from one driver at a time: here, the one that most have.
Team team_from(const std::vector<Posting>& alike, const Observer& observer) {
  std::map<std::string, std::size_t> drivers;
  for (const Posting& posting : alike) ++drivers[posting.device->info.driver];
  const auto usage = [&](const Posting& posting) {
    return drivers.at(posting.device->info.driver);
  };
  Team team{.model = std::ranges::max_element(alike, {}, usage)->device->info};
  std::vector<const Member*> left_out;
  for (const Posting& posting : alike) {
    if (posting.device->info.driver == team.model->driver) {
      team.seats.push_back(seat_for(posting));
    } else if (std::ranges::count(left_out, posting.member) == 0) {
      left_out.push_back(posting.member);
    }
  }
  tell_of(left_out,
          fmt::format("the {} is left out, since its driver is not the {} of the others",
                      team.model->name, team.model->driver),
          observer);
  return team;
}

std::vector<Team> form_teams(const std::vector<Posting>& postings, const Observer& observer) {
  std::vector<std::string> models;
  std::map<std::string, std::vector<Posting>> by_model;
  for (const Posting& posting : postings) {
    const std::string model = to_record(posting.device->info).key;
    if (!by_model.contains(model)) models.push_back(model);
    by_model[model].push_back(posting);
  }
  std::vector<Team> teams;
  teams.reserve(models.size());
  for (const std::string& model : models) teams.push_back(team_from(by_model.at(model), observer));
  return teams;
}

// Results are stored under the version of this process's compiler, so no other may make the code.
std::vector<CompileHost> share_compiling(const std::vector<Member>& members, bool for_cpu,
                                         const Observer& observer) {
  const auto version = [&](const Member& member) {
    return for_cpu ? member.offer.host_compiler : member.offer.nvrtc;
  };
  std::map<std::pair<std::string, std::vector<int>>, std::size_t> sharers;
  for (const Member& member : members) ++sharers[{member.offer.machine, member.offer.cores}];
  std::vector<CompileHost> compilers;
  std::vector<const Member*> left_out;
  for (const Member& member : members) {
    const Offer& offer = member.offer;
    if (version(member) != version(members.front())) {
      left_out.push_back(&member);
      continue;
    }
    const std::size_t jobs = compile_jobs({.jobs = offer.jobs}, offer.cores.size(),
                                          sharers.at({offer.machine, offer.cores}));
    compilers.push_back({member.host, jobs, member.name()});
  }
  tell_of(left_out, "will not compile, for want of the same compiler as rank 0", observer);
  return compilers;
}

}  // namespace

std::string Member::name() const {
  return rank ? fmt::format("rank {} on {}", *rank, offer.machine) : offer.machine;
}

Fleet form_fleet(const std::vector<Member>& members, const Observer& observer) {
  std::vector<Team> teams = form_teams(deal_devices(members, observer), observer);
  const bool for_cpu = teams.front().model->is_cpu();
  return {std::move(teams), share_compiling(members, for_cpu, observer)};
}

Fleet local_fleet(const std::vector<std::string>& devices, const CompileOptions& options,
                  const Observer& observer) {
  const Offer offer = make_offer(devices, options.jobs);
  if (!offer.complaint.empty()) throw Unavailable(offer.complaint, offer.hint);
  return form_fleet({Member{offer, local_host(options.worker_program)}}, observer);
}

}  // namespace tuner
