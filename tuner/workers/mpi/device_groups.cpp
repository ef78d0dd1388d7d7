#include "tuner/workers/mpi/device_groups.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "storage/device_models.hpp"
#include "tuner/results/records.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/text.hpp"
#include "tuner/workers/compile/compile_options.hpp"

namespace tuner {
namespace {

// A device, and who is to work on it.
struct Assignment {
  const Member* member = nullptr;
  const RankResources::Device* device = nullptr;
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
std::vector<Assignment> deal_gpus(const std::vector<Member>& members) {
  std::vector<Assignment> assignments;
  std::set<std::string> taken;
  for (bool is_first_round = true;; is_first_round = false) {
    const std::size_t before = assignments.size();
    for (const Member& member : members) {
      if (member.rank_resources.wants_one_gpu && !is_first_round) continue;
      const auto gpu = std::ranges::find_if(
          member.rank_resources.gpus,
          [&](const RankResources::Device& each) { return !taken.contains(each.info.uuid); });
      if (gpu == member.rank_resources.gpus.end()) continue;
      taken.insert(gpu->info.uuid);
      assignments.push_back({&member, &*gpu});
    }
    if (assignments.size() == before) return assignments;
  }
}

void tell_of_idle_gpus(const std::vector<Member>& members, std::size_t dealt,
                       const Observer& observer) {
  std::set<std::string> seen;
  std::map<std::string, std::vector<const Member*>> complaints;
  for (const Member& member : members) {
    for (const RankResources::Device& gpu : member.rank_resources.gpus) seen.insert(gpu.info.uuid);
    if (!member.rank_resources.complaint.empty())
      complaints[member.rank_resources.complaint].push_back(&member);
  }
  for (const auto& [complaint, complainers] : complaints) tell_of(complainers, complaint, observer);
  if (seen.size() == dealt) return;
  observer.on_notice(
      fmt::format("each rank takes one GPU, which leaves {} idle; --device all uses every one",
                  seen.size() - dealt));
}

std::vector<Assignment> assign_devices(const std::vector<Member>& members,
                                       const Observer& observer) {
  std::vector<Assignment> assignments = deal_gpus(members);
  if (!assignments.empty()) {
    tell_of_idle_gpus(members, assignments.size(), observer);
    return assignments;
  }
  const RankResources& own = members.front().rank_resources;
  if (!own.cpu) throw Unavailable(own.complaint, own.hint);
  for (const Member& member : members) {
    const RankResources& each = member.rank_resources;
    // It has a GPU that does not work, which the CPU must not hide.
    if (own.wants_one_gpu && each.wants_one_gpu && !each.cpu)
      throw Unavailable(member.name() + ": " + each.complaint, each.hint);
  }
  if (own.wants_one_gpu) observer.on_notice(no_gpu_notice);
  for (const Member& member : members) {
    if (member.rank_resources.cpu) assignments.push_back({&member, &*member.rank_resources.cpu});
  }
  return assignments;
}

DeviceGroup::DeviceAddress address_for(const Assignment& assignment) {
  const Member& member = *assignment.member;
  const auto& [number, info] = *assignment.device;
  DeviceGroup::DeviceAddress address{member.host, number, info.uuid, member.rank, member.name()};
  if (backend_of(info).capabilities().runs_on_host) return address;
  address.name = "GPU " + number + (member.rank ? " of " + address.name : "");
  address.under_mps = info.under_mps;
  if (member.watch) address.monitor = member.watch(number);
  return address;
}

// The cache holds a model's results from one driver at a time: here, the one that most have.
DeviceGroup group_from(const std::vector<Assignment>& alike, const Observer& observer) {
  std::map<std::string, std::size_t> drivers;
  for (const Assignment& assignment : alike) ++drivers[assignment.device->info.driver];
  const auto usage = [&](const Assignment& assignment) {
    return drivers.at(assignment.device->info.driver);
  };
  DeviceGroup group{.model = std::ranges::max_element(alike, {}, usage)->device->info};
  std::vector<const Member*> left_out;
  for (const Assignment& assignment : alike) {
    if (assignment.device->info.driver == group.model->driver) {
      group.addresses.push_back(address_for(assignment));
    } else if (std::ranges::count(left_out, assignment.member) == 0) {
      left_out.push_back(assignment.member);
    }
  }
  tell_of(left_out,
          fmt::format("the {} is left out, since its driver is not the {} of the others",
                      group.model->name, group.model->driver),
          observer);
  return group;
}

std::vector<DeviceGroup> form_groups(const std::vector<Assignment>& assignments,
                                     const Observer& observer) {
  std::vector<storage::Device> models;
  std::map<std::string, std::vector<Assignment>> by_model;
  for (const Assignment& assignment : assignments) {
    const storage::Device model = with_key_among(models, to_record(assignment.device->info));
    if (!by_model.contains(model.key)) models.push_back(model);
    by_model[model.key].push_back(assignment);
  }
  std::vector<DeviceGroup> groups;
  groups.reserve(models.size());
  for (const storage::Device& model : models)
    groups.push_back(group_from(by_model.at(model.key), observer));
  return groups;
}

// Results are stored under the version of this process's compiler, so no other may make the code.
std::vector<CompileHost> share_compiling(const std::vector<Member>& members,
                                         const std::string& kind, const Observer& observer) {
  const auto version = [&](const Member& member) {
    const auto found = member.rank_resources.compilers.find(kind);
    return found == member.rank_resources.compilers.end() ? "" : found->second;
  };
  std::map<std::pair<std::string, std::vector<int>>, std::size_t> sharers;
  for (const Member& member : members)
    ++sharers[{member.rank_resources.machine, member.rank_resources.cores}];
  std::vector<CompileHost> compilers;
  std::vector<const Member*> left_out;
  for (const Member& member : members) {
    const RankResources& rank_resources = member.rank_resources;
    if (version(member) != version(members.front())) {
      left_out.push_back(&member);
      continue;
    }
    const std::size_t jobs =
        compile_jobs({.jobs = rank_resources.jobs}, rank_resources.cores.size(),
                     sharers.at({rank_resources.machine, rank_resources.cores}));
    compilers.push_back({member.host, jobs, member.name()});
  }
  tell_of(left_out, "will not compile, for want of the same compiler as rank 0", observer);
  return compilers;
}

}  // namespace

std::string Member::name() const {
  return rank ? fmt::format("rank {} on {}", *rank, rank_resources.machine)
              : rank_resources.machine;
}

ComputeResources assign_resources(const std::vector<Member>& members, const Observer& observer) {
  std::vector<DeviceGroup> groups = form_groups(assign_devices(members, observer), observer);
  const std::string kind = groups.front().model->kind;
  return {std::move(groups), share_compiling(members, kind, observer)};
}

ComputeResources local_resources(const std::vector<std::string>& devices,
                                 const CompileOptions& options, const Observer& observer) {
  const RankResources rank_resources = resources_of_rank(devices, options.jobs);
  if (!rank_resources.complaint.empty())
    throw Unavailable(rank_resources.complaint, rank_resources.hint);
  return assign_resources({Member{rank_resources, local_host(options.worker_program)}}, observer);
}

}  // namespace tuner
