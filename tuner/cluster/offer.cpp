#include "tuner/cluster/offer.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "tuner/compile/nvrtc/toolkit.hpp"
#include "tuner/device/cpu/cpu_device.hpp"
#include "tuner/device/cpu/host_compiler.hpp"
#include "tuner/device/cuda/gpu_info.hpp"
#include "tuner/support/cores.hpp"
#include "tuner/support/error.hpp"

namespace tuner {
namespace {

std::string machine_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

void add_gpus(Offer& offer, std::vector<std::string> numbers) {
  const auto attempt = [&](auto action) {
    try {
      action();
    } catch (const Unavailable& error) {
      offer.complaint = error.message();
      offer.hint = error.hint();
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
    attempt([&] { offer.gpus.push_back({number, gpu_info(std::stoi(number))}); });
}

template <class Find>
std::string version_or_none(Find find) {
  try {
    return find();
  } catch (const Unavailable&) {
    return {};
  }
}

}  // namespace

Offer make_offer(const std::vector<std::string>& devices, std::size_t jobs) {
  Offer offer{
      .machine = machine_name(),
      .wants_one_gpu = devices.front().empty(),
      .cores = allowed_cores(),
      .machine_cores = static_cast<std::size_t>(std::max(::sysconf(_SC_NPROCESSORS_ONLN), 1L)),
      .jobs = jobs};
  const bool wants_cpu = devices.front() == "cpu";
  if (!wants_cpu) {
    add_gpus(offer, devices);
    offer.nvrtc = version_or_none([] { return find_toolkit().version; });
  }
  if (wants_cpu || (offer.wants_one_gpu && offer.gpus.empty())) {
    offer.cpu = {"cpu", cpu_info()};
    offer.host_compiler = version_or_none(host_compiler_version);
  }
  return offer;
}

}  // namespace tuner
