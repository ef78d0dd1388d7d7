#include "tuner/support/cores.hpp"

#include <doctest/doctest.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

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

TEST_CASE("the allowed cores include the one that is running this") {
  CHECK(std::ranges::count(allowed_cores(), ::sched_getcpu()) == 1);
}

TEST_CASE_FIXTURE(Kernel, "cores are found where the kernel's mask is larger than a cpu_set_t") {
  mask_bits = 8192;
  allowed = {2, 3, 1023, 1024, 8191};
  CHECK(allowed_cores() == allowed);
}

TEST_CASE_FIXTURE(Kernel, "every core is taken to be allowed if the kernel will not say") {
  refuses = true;
  const std::vector<int> cores = allowed_cores();
  CHECK(std::ssize(cores) == ::sysconf(_SC_NPROCESSORS_ONLN));
  CHECK(cores.back() == std::ssize(cores) - 1);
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
