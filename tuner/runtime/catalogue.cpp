#include "tuner/runtime/catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/export/alignment.hpp"
#include "tuner/locate/cache_path.hpp"
#include "tuner/runtime/default_compiler.hpp"
#include "tuner/session/coverage.hpp"
#include "tuner/session/param_space.hpp"
#include "tuner/session/records.hpp"

namespace tuner {
namespace {

using runtime::OnMiss;

constexpr std::string_view tune_hint = "tune it with `tuner run`";

}  // namespace

Catalogue::Catalogue(const KeyedTemplate& source, const std::vector<Literal>& fixed,
                     const runtime::Options& options, std::optional<DeviceInfo> present)
    : kt_(source.kt), options_(options) {
  const auto note = [&](std::string text) {
    if (device_.name.empty()) throw;  // There is no default for a device that nothing is known of.
    failure_ = std::current_exception();
    failure_text_ = std::move(text);
    stored_.clear();
  };
  if (present) device_ = std::move(*present);
  try {
    const storage::Cache cache(options.cache.empty() ? default_cache_path() : options.cache,
                               storage::Cache::Access::read);
    const storage::Device record =
        present ? to_record(device_) : stored_device(cache, kt_.name, options.device.name);
    if (!present) device_ = device_from(record);
    try {
      read(cache, source.source_key, record, fixed);
    } catch (const NoResult& miss) {
      note(miss.message());
    }
    if (stored_.empty()) faults_ = known_faults(cache, kt_, source.source_key, record.key, fixed);
  } catch (const storage::CacheError& error) {
    note(error.what());
  } catch (const Error& error) {
    note(error.message());
  }
}

void Catalogue::read(const storage::Cache& cache, const std::string& source_key,
                     const storage::Device& device, const std::vector<Literal>& fixed) {
  verdicts_.emplace(cache, kt_, source_key, device, std::nullopt, Verdicts::Reading::code_too);
  for (const Verdicts::Entry& entry : verdicts_->entries()) {
    if (entry.problem.fixed != fixed) continue;
    const Verdict& verdict = entry.verdict;
    const std::string& ptx = entry.code.default_ptx;
    const bool default_won = verdict.configuration == verdict.baseline.configuration;
    const Build winner{verdict.configuration, verdict.interface, entry.code.image,
                       alignment_for(kt_, device_.arch, default_won ? ptx : ""), verdict.fills};
    const Build baseline{verdict.baseline.configuration, verdict.baseline.interface, ptx,
                         alignment_for(kt_, device_.arch, ptx), verdict.fills};
    stored_.push_back({&entry, winner, default_won ? winner : baseline});
  }
}

std::string Catalogue::miss_at(const Problem& problem) const {
  if (failure_) return failure_text_;
  return fmt::format("nothing is stored for {} with {} on {}", kt_.name, describe(kt_, problem),
                     device_.name);
}

Pick Catalogue::select(const Problem& problem) {
  const OnMiss on_miss = options_.on_miss;
  const auto is_tuned = [&](const Stored& stored) { return stored.entry->problem == problem; };
  const bool has_own = std::ranges::any_of(stored_, is_tuned);
  if (!has_own && on_miss == OnMiss::fail) {
    if (failure_) std::rethrow_exception(failure_);
    throw NoResult(miss_at(problem), tune_hint);
  }
  if (stored_.empty()) {
    Build& build = compiled_default(problem);
    const Instance instance{kt_, problem, build.configuration};
    if (const auto fault = undone_work(instance, build.interface, device_))
      throw NoResult(*fault, "a `launch` line must run wherever there is work to do");
    return {build, nullptr, miss_at(problem)};
  }
  const Verdicts::Choice choice = verdicts_->choose(problem, [&](const Verdicts::Choice& each) {
    if (each.is_default) return on_miss != OnMiss::fail;
    return on_miss == OnMiss::nearest || each.entry.problem == problem;
  });
  Pick pick{build_of(choice), choice.is_default ? nullptr : &choice.entry, choice.miss.text,
            choice.miss.is_outside_range && on_miss == OnMiss::nearest,
            choice.entry.verdict.checks < current_checks};
  if (!has_own) pick.miss = miss_at(problem) + (pick.miss.empty() ? "" : ", and ") + pick.miss;
  return pick;
}

Build& Catalogue::less_aligned(const Problem& problem, Build& first) {
  if (options_.on_miss == OnMiss::fail || stored_.empty()) return first;
  try {
    return build_of(verdicts_->choose(problem, [&](const Verdicts::Choice& each) {
      return build_of(each).alignment < first.alignment;
    }));
  } catch (const Error&) {
    return first;
  }
}

Build& Catalogue::build_of(const Verdicts::Choice& choice) {
  Stored& stored = *std::ranges::find(stored_, &choice.entry, &Stored::entry);
  return choice.is_default ? stored.baseline : stored.winner;
}

Build& Catalogue::compiled_default(const Problem& problem) {
  const auto size_of = [&](std::size_t type) {
    if (type_sizes_.empty()) {
      type_sizes_ = compile_type_sizes(kt_, problem, device_, options_.tuner_program);
    }
    return type_sizes_.at(type);
  };
  const Scope scope{.problem = &problem, .device = facts_of(device_), .size_of = size_of};
  const Configuration defaults = [&] {
    try {
      return default_configuration(kt_, scope);
    } catch (const InputError& error) {
      throw NoResult(Error::CompilerLog{error.what()}, {});  // As where a default is stored.
    }
  }();
  for (const KnownFault& fault : faults_) {
    if (fault.configuration != defaults || fault.spares(problem) ||
        !is_allowed(kt_, scope, fault.problem, defaults)) {
      continue;
    }
    throw NoResult(fmt::format("{} has no verdict on {}, and its default {}", kt_.name,
                               device_.name, fault.text),
                   "`tuner run` shows what each variant gets wrong");
  }
  const auto known = std::ranges::find(compiled_, defaults, &Build::configuration);
  if (known != compiled_.end()) return *known;
  return compiled_.emplace_back(
      compile_build({kt_, problem, defaults}, device_, options_.tuner_program));
}

void Catalogue::provide_image(Build& build, const Problem& problem) const {
  if (!build.image.empty()) return;
  build = compile_build({kt_, problem, build.configuration}, device_, options_.tuner_program);
}

}  // namespace tuner
