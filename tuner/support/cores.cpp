#include "tuner/support/cores.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <numeric>

#include "tuner/support/cgroups.hpp"

namespace tuner {
namespace {

std::vector<int> cores_in_mask() {
  // Linux refuses a mask that is smaller than its own, which may be far above the cores it has.
  constexpr int most_cores = 64 * CPU_SETSIZE;
  std::vector<cpu_set_t> mask(most_cores / CPU_SETSIZE);
  const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
  std::vector<int> cores;
  if (::sched_getaffinity(0, bytes, mask.data()) != 0) {
    cores.resize(std::max(::sysconf(_SC_NPROCESSORS_ONLN), 1L));
    std::iota(cores.begin(), cores.end(), 0);
    return cores;
  }
  for (int core = 0; core < most_cores; ++core) {
    if (CPU_ISSET_S(core, bytes, mask.data())) cores.push_back(core);
  }
  return cores;
}

// Rounded up; 0 for none, which version 2 writes as "max" and version 1 as -1.
std::size_t quota_in_cores(const std::filesystem::path& group) {
  long long quota = 0;
  long long period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? (quota + period - 1) / period : 0;
}

}  // namespace

std::vector<int> allowed_cores(const std::filesystem::path& root) {
  std::vector<int> cores = cores_in_mask();
  for (const std::filesystem::path& group : cgroup_folders("cpu", root)) {
    const std::size_t quota = quota_in_cores(group);
    if (quota != 0 && quota < cores.size()) cores.resize(quota);
  }
  return cores;
}

}  // namespace tuner
