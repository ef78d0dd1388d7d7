#include "tuner/tune/compile_cache.hpp"

#include <algorithm>
#include <utility>

#include "tuner/backend/host_program.hpp"
#include "tuner/results/work.hpp"
#include "tuner/workers/compile/compile_options.hpp"
#include "tuner/workers/device/oracle_program.hpp"
#include "tuner/workers/device/tensor_benchmarks.hpp"

namespace tuner {
namespace {

constexpr std::size_t most_kept = 16;

// Sizes are not compiled in, but they may change which configuration is the default.
std::string code_key(const Instance& defaults, const std::string& arch) {
  std::string key = arch;
  for (const Literal& value : defaults.problem.fixed) key.append("\n").append(value.text);
  for (const Literal& value : defaults.configuration) key.append("\n").append(value.text);
  return key;
}

}  // namespace

CompileCache::Code::Code(const Instance& defaults, const std::string& arch, CompilePool& pool,
                         EventLoop& loop)
    : key(code_key(defaults, arch)),
      variants(defaults.kt, defaults.problem, defaults.configuration, arch, pool, loop) {
  pool.submit(oracle_program(defaults, arch),
              [this](Compiled compiled) { oracle = std::move(compiled); });
  if (arch.empty()) return;
  const Template& kt = defaults.kt;
  if (kt.has_host_calls()) host_library.emplace(host_program(defaults, arch), pool, loop);
  if (kt.flops &&
      (names_tensor_cores(kt) || is_of_tensor_cores(kt.flops->precision.value_or(Precision::fp32))))
    tensor_benchmarks.emplace(tensor_benchmarks_program(std::stoi(arch.substr(3))), pool, loop);
}

VariantQueue::Totals CompileCache::Code::totals() const {
  VariantQueue::Totals totals = variants.totals();
  if (oracle) totals.add(*oracle);
  return totals;
}

CompileCache::CompileCache(const Template& kt, const TuneOptions& options, const Observer& observer,
                           const ComputeResources& resources)
    : kt_(kt),
      options_(options),
      observer_(observer),
      loop_([this] {
        progress_.shapes = shapes_;
        observer_.on_progress(progress_);
      }),
      compilers_(resources.compilers) {
  if (resources.network != nullptr) loop_.add(*resources.network);
}

void CompileCache::set_up_for(const Backend& backend) {
  if (pool_ && pool_->settings().backend == &backend) return;
  drop_guess();
  code_.clear();
  CompilePool::Settings settings = pool_settings(options_.compile, backend);
  settings.hosts = compilers_;
  settings.store = std::make_shared<CodeStore>(kt_, backend, options_.compile.worker_program);
  settings.on_notice = observer_.on_notice;
  pool_.emplace(std::move(settings), loop_);
}

CompileCache::Code& CompileCache::code_for(const Problem& problem, const Configuration& defaults,
                                           const std::string& arch) {
  const Instance instance{kt_, problem, defaults};
  const std::string key = code_key(instance, arch);
  if (last_is_guess_ && code_.back().key == key) {
    last_is_guess_ = false;
    return code_.back();
  }
  drop_guess();
  code_.remove_if([](const Code& code) {
    return !code.oracle || code.variants.default_variant()->state != Variant::State::ok;
  });
  const auto found = std::ranges::find(code_, key, &Code::key);
  if (found != code_.end()) return *found;
  // Problems come round in the same order for each group, so the oldest would be the wrong one to
  // go.
  if (code_.size() == most_kept) code_.pop_back();
  return code_.emplace_back(instance, arch, *pool_, loop_);
}

CompileCache::Code& CompileCache::guess_code(const Problem& problem, const Configuration& defaults,
                                             const std::string& arch) {
  Code& code = code_for(problem, defaults, arch);
  last_is_guess_ = &code == &code_.back();
  return code;
}

void CompileCache::drop_guess() {
  if (std::exchange(last_is_guess_, false)) code_.pop_back();
}

}  // namespace tuner
