#include "tuner/support/cores.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <numeric>

namespace tuner {

std::vector<int> allowed_cores() {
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

}  // namespace tuner
