#include "tuner/workers/mpi/rank_resources.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "tuner/backend/backend.hpp"
#include "tuner/backend/cpu/cpu_device.hpp"
#include "tuner/backend/cuda/absent_gpu.hpp"
#include "tuner/backend/cuda/gpu_info.hpp"
#include "tuner/support/cores.hpp"
#include "tuner/support/error.hpp"

namespace tuner {
namespace {

std::string machine_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

void add_gpus(RankResources& rank_resources, std::vector<std::string> numbers) {
  const auto attempt = [&](auto action) {
    try {
      action();
    } catch (const Unavailable& error) {
      rank_resources.complaint = error.message();
      rank_resources.hint = error.hint();
    }
  };
  if (numbers.front().empty() || numbers.front() == "all") {
    numbers = {"0"};
    attempt([&] {
      for (int number = 1; number < gpu_count(); ++number)
        numbers.push_back(std::to_string(number));
    });
  }
  for (const std::string& number : numbers)
    attempt([&] { rank_resources.gpus.push_back({number, gpu_info(std::stoi(number))}); });
}

void add_compiler(RankResources& rank_resources, const Backend& backend) try {
  rank_resources.compilers.emplace(backend.kind(), backend.compiler_version());
} catch (const Unavailable&) {
  return;  // Other ranks may have one.
}

}  // namespace

RankResources resources_of_rank(const std::vector<std::string>& devices, std::size_t jobs) {
  RankResources rank_resources{
      .machine = machine_name(),
      .wants_one_gpu = devices.front().empty(),
      .cores = allowed_cores(),
      .machine_cores = static_cast<std::size_t>(std::max(::sysconf(_SC_NPROCESSORS_ONLN), 1L)),
      .jobs = jobs};
  const bool wants_cpu = devices.front() == "cpu";
  if (!wants_cpu) {
    add_gpus(rank_resources, devices);
    add_compiler(rank_resources, cuda_backend());
  }
  if (wants_cpu ||
      (rank_resources.wants_one_gpu && rank_resources.gpus.empty() && gpu_is_absent())) {
    rank_resources.cpu = {"cpu", cpu_info()};
    add_compiler(rank_resources, cpu_backend());
  }
  return rank_resources;
}

}  // namespace tuner
