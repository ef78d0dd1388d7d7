#include "tuner/workers/mpi/device_groups.hpp"

#include <doctest/doctest.h>

#include "tuner/support/error.hpp"

namespace tuner {
namespace {

using Names = std::vector<std::vector<std::string>>;

RankResources::Device gpu(std::string number, std::string uuid, std::string model = "H100",
                          std::string driver = "580") {
  return {std::move(number), {std::move(model), "cuda", std::move(uuid), std::move(driver)}};
}

struct Ranks {
  RankResources& add(std::string machine, std::vector<RankResources::Device> gpus) {
    RankResources rank_resources{.machine = std::move(machine),
                                 .gpus = std::move(gpus),
                                 .wants_one_gpu = true,
                                 .compilers = {{"cuda", "13.0"}},
                                 .cores = {0, 1, 2, 3}};
    members.push_back({std::move(rank_resources), nullptr, static_cast<int>(members.size())});
    return members.back().rank_resources;
  }

  ComputeResources resources() {
    return assign_resources(members,
                            {.on_notice = [this](std::string_view text) { notices.append(text); }});
  }

  Names groups() {
    Names names;
    for (const DeviceGroup& group : resources().groups) {
      names.emplace_back();
      for (const DeviceGroup::DeviceAddress& address : group.addresses)
        names.back().push_back(address.name);
    }
    return names;
  }

  [[nodiscard]] bool told(std::string_view words) const {
    return notices.find(words) != std::string::npos;
  }

  std::vector<Member> members;
  std::string notices;
};

TEST_CASE_FIXTURE(Ranks, "the CPUs do not stand in for a rank whose driver is broken") {
  add("login", {}).cpu = {"cpu", {.name = "EPYC", .kind = "cpu"}};
  add("node", {}).complaint = "the NVIDIA driver does not start";
  CHECK_THROWS_WITH_AS(resources(), doctest::Contains("rank 1 on node: the NVIDIA"), Unavailable);
}

TEST_CASE_FIXTURE(Ranks, "GPUs share a search if their memory is about as large and as fast") {
  for (const auto& [mebibytes, clock_khz] :
       {std::pair{40441L, 1000}, {40514, 1000}, {40514, 1500}}) {
    DeviceInfo& info = add("a", {gpu("0", std::to_string(members.size()))}).gpus.front().info;
    info.arch = 80;
    info.memory_bytes = mebibytes << 20;
    info.memory_clock_khz = clock_khz;
    info.memory_bus_bits = 5120;
  }
  CHECK(groups() ==
        Names{{"GPU 0 of rank 0 on a", "GPU 0 of rank 1 on a"}, {"GPU 0 of rank 2 on a"}});
}

TEST_CASE_FIXTURE(Ranks, "a GPU gets one rank, and spare ranks share the compiling") {
  for (int rank = 0; rank < 3; ++rank) add("a", {gpu("0", "x"), gpu("1", "y")});
  add("b", {gpu("0", "z")});
  CHECK(groups() ==
        Names{{"GPU 0 of rank 0 on a", "GPU 1 of rank 1 on a", "GPU 0 of rank 3 on b"}});
  std::vector<std::size_t> jobs;
  for (const CompileHost& host : resources().compilers) jobs.push_back(host.jobs);
  CHECK(jobs == std::vector<std::size_t>{1, 1, 1, 4});
  CHECK(notices.empty());
}

TEST_CASE_FIXTURE(Ranks, "GPUs are told apart by UUID, whatever number each rank knows them by") {
  add("a", {gpu("0", "x")});
  add("a", {gpu("0", "y")});
  add("a", {gpu("0", "y"), gpu("1", "z")});
  CHECK(groups() ==
        Names{{"GPU 0 of rank 0 on a", "GPU 0 of rank 1 on a", "GPU 1 of rank 2 on a"}});
}

TEST_CASE_FIXTURE(Ranks, "a rank takes several GPUs only if asked, and each model makes a group") {
  RankResources& rank_resources = add("a", {gpu("0", "x"), gpu("1", "y", "A100"), gpu("2", "z")});
  CHECK(groups() == Names{{"GPU 0 of rank 0 on a"}});
  CHECK(told("leaves 2 idle"));
  rank_resources.wants_one_gpu = false;
  members.front().rank.reset();
  CHECK(groups() == Names{{"GPU 0", "GPU 2"}, {"GPU 1"}});
}

TEST_CASE_FIXTURE(Ranks, "an odd driver does not measure, and an odd compiler does not compile") {
  add("a", {gpu("0", "x", "H100", "570")});
  add("b", {gpu("0", "y")}).compilers["cuda"] = "12.8";
  add("c", {gpu("0", "z")});
  CHECK(groups() == Names{{"GPU 0 of rank 1 on b", "GPU 0 of rank 2 on c"}});
  CHECK(resources().compilers.size() == 2);
  CHECK(told("rank 0 on a: the H100 is left out"));
  CHECK(told("rank 1 on b: will not compile"));
}

TEST_CASE_FIXTURE(Ranks, "the CPU stands in only if no rank has a GPU and none was named") {
  add("a", {}).complaint = "no driver";
  CHECK_THROWS_AS(resources(), Unavailable);
  members.front().rank_resources.cpu = {"cpu", {"Some CPU", "cpu", "cpu"}};
  CHECK(groups() == Names{{"rank 0 on a"}});
  CHECK(told("no GPU was found"));
  add("b", {gpu("0", "x")});
  CHECK(groups() == Names{{"GPU 0 of rank 1 on b"}});
}

TEST_CASE("a device knows whether its own GPU is under MPS") {
  Ranks ranks;
  ranks.add("a", {gpu("0", "GPU-a")});
  ranks.add("b", {gpu("0", "GPU-b")}).gpus.front().info.under_mps = true;
  const std::vector<DeviceGroup::DeviceAddress> addresses =
      ranks.resources().groups.at(0).addresses;
  CHECK_FALSE(addresses.at(0).under_mps);
  CHECK(addresses.at(1).under_mps);
}

}  // namespace
}  // namespace tuner
