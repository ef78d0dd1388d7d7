#include "tuner/support/cores.hpp"

#include <doctest/doctest.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <numeric>

#include "tuner/support/files.hpp"

namespace tuner {
namespace {

// Answers for Linux while it exists.
struct Kernel {
  Kernel() { current = this; }
  ~Kernel() { current = nullptr; }
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  static inline const Kernel* current = nullptr;
  std::size_t mask_bits = CPU_SETSIZE;
  std::vector<int> allowed;
  bool refuses = false;
};

constexpr const char* without_groups = "/nonexistent";

TEST_CASE("the allowed cores include the one that is running this") {
  CHECK(std::ranges::count(allowed_cores(without_groups), ::sched_getcpu()) == 1);
}

TEST_CASE_FIXTURE(Kernel, "cores are found where the kernel's mask is larger than a cpu_set_t") {
  mask_bits = 8192;
  allowed = {2, 3, 1023, 1024, 8191};
  CHECK(allowed_cores(without_groups) == allowed);
}

TEST_CASE_FIXTURE(Kernel, "every core is taken to be allowed if the kernel will not say") {
  refuses = true;
  const std::vector<int> cores = allowed_cores(without_groups);
  CHECK(std::ssize(cores) == ::sysconf(_SC_NPROCESSORS_ONLN));
  CHECK(cores.back() == std::ssize(cores) - 1);
}

TEST_CASE_FIXTURE(Kernel, "the tightest quota of the group and those above it limits the cores") {
  allowed.resize(64);
  std::iota(allowed.begin(), allowed.end(), 0);
  const auto cores_with = [](const char* groups, const std::map<std::string, std::string>& files) {
    const TemporaryFolder root;
    create_directories(root.path() / "proc/self");
    write_file(root.path() / "proc/self/cgroup", groups);
    for (const auto& [name, text] : files) {
      const std::filesystem::path path = root.path() / "sys/fs/cgroup" / name;
      create_directories(path.parent_path());
      write_file(path, text);
    }
    return allowed_cores(root.path()).size();
  };
  CHECK(cores_with("0::/\n", {{"cpu.max", "400000 100000\n"}}) == 4);
  CHECK(cores_with("0::/\n", {{"cpu.max", "50000 100000\n"}}) == 1);
  CHECK(cores_with("0::/\n", {{"cpu.max", "max 100000\n"}}) == 64);
  CHECK(cores_with("0::/\n", {{"cpu.max", "9000000 100000\n"}}) == 64);
  CHECK(cores_with("0::/pod/app\n", {{"pod/cpu.max", "250000 100000\n"},
                                     {"pod/app/cpu.max", "800000 100000\n"},
                                     {"other/cpu.max", "100000 100000\n"}}) == 3);
  CHECK(cores_with("5:cpuset:/x\n4:cpu,cpuacct:/docker/1\n",
                   {{"cpu/cpu.cfs_quota_us", "200000\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}) ==
        2);
  CHECK(cores_with("4:cpu,cpuacct:/\n", {{"cpu/cpu.cfs_quota_us", "-1\n"},
                                         {"cpu/cpu.cfs_period_us", "100000\n"}}) == 64);
}

}  // namespace
}  // namespace tuner

// The linker's --wrap decides these names.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __real_sched_getaffinity(pid_t process, std::size_t bytes, cpu_set_t* mask);

extern "C" int __wrap_sched_getaffinity(pid_t process, std::size_t bytes, cpu_set_t* mask) {
  const tuner::Kernel* kernel = tuner::Kernel::current;
  if (kernel == nullptr) return __real_sched_getaffinity(process, bytes, mask);
  if (kernel->refuses || 8 * bytes < kernel->mask_bits) {
    errno = kernel->refuses ? EPERM : EINVAL;
    return -1;
  }
  CPU_ZERO_S(bytes, mask);
  for (const int core : kernel->allowed) CPU_SET_S(core, bytes, mask);
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
