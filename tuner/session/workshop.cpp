#include "tuner/session/workshop.hpp"

#include <algorithm>
#include <utility>

#include "tuner/measure/oracle_program.hpp"
#include "tuner/session/target.hpp"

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

Workshop::Code::Code(const Instance& defaults, const std::string& arch, CompilePool& pool,
                     EventLoop& loop)
    : key(code_key(defaults, arch)),
      variants(defaults.kt, defaults.problem, defaults.configuration, arch, pool, loop) {
  pool.submit(oracle_program(defaults, arch),
              [this](Compiled compiled) { oracle = std::move(compiled); });
}

VariantQueue::Totals Workshop::Code::totals() const {
  VariantQueue::Totals totals = variants.totals();
  if (oracle) totals = {totals.programs + 1, totals.variants, totals.seconds + oracle->seconds};
  return totals;
}

Workshop::Workshop(const Template& kt, const TuneOptions& options, const Observer& observer,
                   const Fleet& fleet)
    : kt_(kt),
      options_(options),
      observer_(observer),
      loop_([this] { observer_.on_progress(progress_); }),
      compilers_(fleet.compilers) {
  if (fleet.network != nullptr) loop_.add(*fleet.network);
}

void Workshop::set_up_for(CompilerKind compiler) {
  if (pool_ && pool_->settings().compiler == compiler) return;
  drop_guess();
  code_.clear();
  CompilePool::Settings settings = pool_settings(options_.compile, compiler);
  settings.hosts = compilers_;
  settings.on_notice = observer_.on_notice;
  pool_.emplace(std::move(settings), loop_);
}

Workshop::Code& Workshop::code_for(const Problem& problem, const Configuration& defaults,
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
  // Problems come round in the same order for each team, so the oldest would be the wrong one to
  // go.
  if (code_.size() == most_kept) code_.pop_back();
  return code_.emplace_back(instance, arch, *pool_, loop_);
}

Workshop::Code& Workshop::guess_code(const Problem& problem, const Configuration& defaults,
                                     const std::string& arch) {
  Code& code = code_for(problem, defaults, arch);
  last_is_guess_ = &code == &code_.back();
  return code;
}

void Workshop::drop_guess() {
  if (std::exchange(last_is_guess_, false)) code_.pop_back();
}

}  // namespace tuner
