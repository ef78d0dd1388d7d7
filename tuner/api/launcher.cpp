#include "tuner/api/launcher.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/api/parameters.hpp"
#include "tuner/api/source.hpp"
#include "tuner/backend/cpu/cpu_device.hpp"
#include "tuner/backend/cuda/gpu_info.hpp"
#include "tuner/language/overrides.hpp"
#include "tuner/results/coverage.hpp"
#include "tuner/results/records.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

using DeviceKind = runtime::Device::Kind;

constexpr std::uint64_t cpu_context_id = 0;

runtime::Options settled(runtime::Options options) {
  validate(options.device);
  // The program may change folder before these are used.
  for (std::filesystem::path* path : {&options.cache, &options.tuner_program}) {
    if (!path->empty()) *path = std::filesystem::absolute(*path);
  }
  return options;
}

std::vector<Literal> chosen_fixed(const Template& kt, const runtime::Macros& given) {
  std::vector<Literal> chosen;
  for (const std::vector<Literal>& values : fixed_values(kt, assignments(given))) {
    const Macro& fixed = kt.fixed[chosen.size()];
    if (values.size() != 1) {
      throw InputError(
          fixed.position,
          fmt::format("'{}' has {} values, and a Kernel is for one", fixed.name, values.size()),
          fmt::format("choose it with the option `fixed`, such as {} = {}", fixed.name,
                      values.front().text));
    }
    chosen.push_back(values.front());
  }
  return chosen;
}

}  // namespace

void validate(const runtime::Device& device) {
  if (device.ordinal < 0) throw InputError(fmt::format("'{}' is not a device", device.ordinal));
}

std::vector<std::string> assignments(const std::map<std::string, std::string>& values) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const auto& [name, value] : values) texts.push_back(name + "=" + value);
  return texts;
}

Launcher::Launcher(const runtime::Source& source, runtime::Options options)
    : options_(settled(std::move(options))),
      source_(find_source(source, options_)),
      fixed_(chosen_fixed(source_.kt, options_.fixed)) {}

Problem Launcher::problem_at(Sizes sizes) const {
  const Template& kt = source_.kt;
  if (sizes.size() != kt.sizes.size()) {
    throw InputError(fmt::format("{} has {}, but is given {}", kt.name,
                                 count_of(std::ssize(kt.sizes), "size"), sizes.size()),
                     fmt::format("pass them in the order declared: {{{}}}", join(kt.sizes, ", ")));
  }
  Problem problem{.fixed = fixed_};
  for (const runtime::Size size : sizes) {
    if (size.value < 0) {
      throw InputError(
          fmt::format("size '{}' is negative: {}", kt.sizes[problem.sizes.size()], size.value));
    }
    problem.sizes.push_back(size.value);
  }
  return problem;
}

std::optional<DeviceInfo> Launcher::present_device() const {
  const runtime::Device& device = options_.device;
  if (device.kind == DeviceKind::named) return std::nullopt;
  if (device.kind == DeviceKind::cpu) return cpu_info();
  return gpu_info(device.kind == DeviceKind::gpu ? device.ordinal : current_gpu());
}

KernelChooser& Launcher::chooser_for(const std::optional<DeviceInfo>& device) {
  const std::string key = device ? device->name + to_record(*device).properties : "";
  return choosers_.try_emplace(key, source_, fixed_, options_, device).first->second;
}

std::vector<runtime::Parameter> Launcher::parameters() {
  const std::scoped_lock lock(mutex_);
  const auto chooser = [&]() -> KernelChooser& { return chooser_for(present_device()); };
  return parameters_of(
      kt(), fixed_, [&]() -> const DeviceInfo& { return chooser().device(); },
      [&]() -> const Interface& { return chooser().any_interface(fixed_); });
}

runtime::Choice Launcher::lookup(Sizes sizes) {
  using Origin = runtime::Choice::Origin;
  const Problem problem = problem_at(sizes);
  const std::optional<DeviceInfo> device = present_device();
  std::unique_lock lock(mutex_);
  KernelChooser& chooser = chooser_for(device);
  const Pick pick = chooser.select(problem);
  runtime::Choice choice = choice_of({source_.kt, problem, pick.build.configuration},
                                     pick.build.interface, chooser.device());
  choice.origin = Origin::default_configuration;
  choice.miss = pick.miss;
  if (const StoredVerdict* entry = pick.verdict) {
    choice.origin = pick.is_tuned ? Origin::tuned : Origin::nearest;
    add_figures(choice, source_.kt, entry->problem, entry->verdict, chooser.device());
  }
  lock.unlock();
  tell_of_checks(pick);
  return choice;
}

runtime::Explanation Launcher::explain(Sizes sizes) {
  const Problem problem = problem_at(sizes);
  const std::optional<DeviceInfo> device = present_device();
  const std::scoped_lock lock(mutex_);
  KernelChooser& chooser = chooser_for(device);
  const Pick pick = chooser.select(problem);
  return explanation_of(report::document_of(
      kt(), chooser.device(),
      {problem, pick.build.configuration, pick.build.interface, pick.verdict, pick.miss}));
}

// These two are called without the lock, so that the callback may use the Kernel.
void Launcher::tell_of_checks(const Pick& pick) {
  if (pick.has_earlier_checks && on_notice_ && !told_of_checks_.exchange(true))
    on_notice_(earlier_checks_notice(kt()));
}

void Launcher::tell_of_range(const Pick& pick) {
  if (pick.is_outside_range && on_notice_ && !told_of_range_.exchange(true))
    on_notice_("the default configuration runs, since " + pick.miss);
}

std::uint64_t Launcher::context_id() const {
  const runtime::Device& device = options_.device;
  if (device.kind == DeviceKind::named) {
    throw InputError(
        fmt::format("a Kernel for the device named '{}' can only look up", device.name),
        "to launch, make one for Device::current(), gpu() or cpu()");
  }
  return device.kind == DeviceKind::cpu ? cpu_context_id : current_context_id(device.ordinal);
}

LoadedModules& Launcher::modules_in(std::uint64_t context) {
  if (const auto known = modules_by_context_.find(context); known != modules_by_context_.end()) {
    return known->second;
  }
  const runtime::Device& device = options_.device;
  if (device.kind == DeviceKind::gpu && current_gpu() != device.ordinal) {
    throw InputError(fmt::format("this Kernel is for GPU {}, but the thread's context is on GPU {}",
                                 device.ordinal, current_gpu()),
                     "call cudaSetDevice() first, or use Device::current()");
  }
  auto place = context == cpu_context_id ? make_cpu_context() : current_cuda_context(context);
  return modules_by_context_.try_emplace(context, source_.kt, std::move(place)).first->second;
}

const Run& Launcher::run_at(const RunTable::Key& key) {
  const Run* ready = runs_.find(key);
  return ready != nullptr ? *ready : add_run(key);
}

const Run& Launcher::add_run(const RunTable::Key& key) {
  const Problem problem = problem_at(key.sizes);
  std::unique_lock lock(mutex_);
  LoadedModules& modules = modules_in(key.context);
  KernelChooser& chooser = chooser_for(modules.context().info());
  const Pick pick = chooser.select(problem);
  lock.unlock();
  tell_of_checks(pick);
  tell_of_range(pick);
  lock.lock();
  if (const Run* added_meanwhile = runs_.find(key)) return *added_meanwhile;
  Build& build = key.less_aligned ? chooser.less_aligned(problem, pick.build) : pick.build;
  chooser.provide_image(build, problem);
  return runs_.add(key, std::make_unique<const Run>(source_.kt, problem, build, modules));
}

std::size_t Launcher::workspace_bytes(Sizes sizes) {
  const std::uint64_t context = context_id();
  const std::size_t bytes = run_at({context, sizes, false}).workspace_bytes();
  if (std::ranges::count(source_.kt.buffers, Buffer::Role::scratch, &Buffer::role) == 0) return 0;
  return std::max(bytes, run_at({context, sizes, true}).workspace_bytes());
}

void Launcher::launch(Sizes sizes, runtime::List<runtime::Argument> arguments,
                      runtime::Stream stream, runtime::Workspace workspace) {
  const std::uint64_t context = context_id();
  const Run* run = &run_at({context, sizes, false});
  if (!run->is_aligned_for(arguments)) run = &run_at({context, sizes, true});
  run->launch(arguments, stream, workspace);
}

void Launcher::set_constant(std::string_view name, const runtime::Argument& data,
                            runtime::Stream stream) {
  const std::uint64_t context = context_id();
  std::unique_lock lock(mutex_);
  LoadedModules& modules = modules_in(context);
  lock.unlock();
  modules.context().wait(stream);
  lock.lock();
  modules.set_constant(name, data);
}

}  // namespace tuner
