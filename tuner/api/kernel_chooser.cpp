#include "tuner/api/kernel_chooser.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/api/default_compiler.hpp"
#include "tuner/planning/param_space.hpp"
#include "tuner/results/coverage.hpp"
#include "tuner/results/locate/cache_path.hpp"
#include "tuner/results/records.hpp"
#include "tuner/results/stored_device.hpp"

namespace tuner {
namespace {

using runtime::OnMiss;

constexpr std::string_view tune_hint = "tune it with `tuner run`";

}  // namespace

KernelChooser::KernelChooser(const KeyedTemplate& source, const std::vector<Literal>& fixed,
                             const runtime::Options& options, std::optional<DeviceInfo> present)
    : kt_(source.kt), options_(options) {
  const auto note = [&](std::string text) {
    if (device_.name.empty()) throw;  // There is no default for a device that nothing is known of.
    failure_ = std::current_exception();
    failure_text_ = std::move(text);
    table_.reset();
  };
  if (present) device_ = std::move(*present);
  try {
    const storage::Cache cache(options.cache.empty() ? default_cache_path() : options.cache,
                               storage::Cache::Access::read);
    const storage::Device record =
        present ? record_in(cache, device_) : stored_device(cache, kt_.name, options.device.name);
    if (!present) device_ = device_from(record);
    try {
      auto verdicts = stored_verdicts(cache, kt_, source.source_key, record, {.with_code = true});
      std::erase_if(verdicts,
                    [&](const StoredVerdict& each) { return each.problem.fixed != fixed; });
      if (!verdicts.empty()) table_.emplace(kt_, record, std::move(verdicts));
    } catch (const NoResult& miss) {
      note(miss.message());
    }
    if (!table_) faults_ = known_faults(cache, kt_, source.source_key, record.key, fixed);
  } catch (const storage::CacheError& error) {
    note(error.what());
  } catch (const Error& error) {
    note(error.message());
  }
}

std::string KernelChooser::miss_at(const Problem& problem) const {
  if (failure_) return failure_text_;
  return fmt::format("nothing is stored for {} with {} on {}", kt_.name, describe(kt_, problem),
                     device_.name);
}

Pick KernelChooser::select(const Problem& problem) {
  const OnMiss on_miss = options_.on_miss;
  const auto is_tuned = [&](const KernelTable::Row& row) { return row.is_for(problem.sizes); };
  const bool has_own = table_ && std::ranges::any_of(table_->verdict_rows(), is_tuned);
  if (!has_own && on_miss == OnMiss::fail) {
    if (failure_) std::rethrow_exception(failure_);
    throw NoResult(miss_at(problem), tune_hint);
  }
  if (!table_) {
    Build& build = compiled_default(problem);
    const Plan plan = Planner({kt_, problem, build.configuration}, build.interface, device_)
                          .plan(Planner::EmptyGrid::skip);
    if (const launch::Fault fault =
            launch::find_unwritten_output(plan.schedule, problem.sizes, plan))
      throw NoResult(undone_text(kt_.buffers[fault.index]),
                     "a `launch` line must run wherever there is work to do");
    return {build, nullptr, miss_at(problem)};
  }
  const auto [asked, row, miss] = table_->choose(problem, [&](const KernelTable::Row& each) {
    return each.is_default ? on_miss != OnMiss::fail : on_miss == OnMiss::nearest || is_tuned(each);
  });
  Pick pick{build_of(row),
            row.is_default ? nullptr : row.stored.get(),
            miss.text,
            miss.is_outside_range && on_miss == OnMiss::nearest,
            row.stored->verdict.checks < current_checks,
            is_tuned(row)};
  if (!has_own) pick.miss = miss_at(problem) + (pick.miss.empty() ? "" : ", and ") + pick.miss;
  return pick;
}

Build& KernelChooser::less_aligned(const Problem& problem, Build& first) {
  Build* least = &first;
  const auto needs_less = [&](const KernelTable::Row& row) {
    const bool is_tuned = !row.is_default && row.is_for(problem.sizes);
    return row.alignment < least->alignment && (options_.on_miss != OnMiss::fail || is_tuned);
  };
  try {
    while (table_) least = &build_of(table_->choose(problem, needs_less).row);
  } catch (const Error&) {
    return *least;
  }
  return first;
}

Build& KernelChooser::build_of(const KernelTable::Row& row) {
  const auto [entry, is_new] = builds_.try_emplace(&row.image());
  if (is_new)
    entry->second = {row.configuration(), row.interface(),           row.image(),
                     row.alignment,       row.stored->verdict.fills, row.stored->verdict.layouts};
  return entry->second;
}

const Interface& KernelChooser::any_interface(const std::vector<Literal>& fixed) {
  if (table_) return table_->rows().front().interface();
  if (!compiled_.empty()) return compiled_.front().interface;
  Problem problem{std::vector<std::int64_t>(kt_.sizes.size(), 1), fixed};
  // The files of a data set are needed only to tune.
  if (!has_sizes_from_files(kt_)) {
    Overrides chosen;
    for (std::size_t at = 0; at < fixed.size(); ++at)
      chosen.fixed.push_back(kt_.fixed[at].name + "=" + fixed[at].text);
    problem = list_problems(kt_, chosen, scope_at(problem)).at(0);
  }
  return compiled(problem, default_configuration(kt_, scope_at(problem))).interface;
}

Scope KernelChooser::scope_at(const Problem& problem) {
  const auto size_of = [this, &problem](std::size_t type) {
    if (type_sizes_.empty()) {
      type_sizes_ = compile_type_sizes(kt_, problem, device_, options_.tuner_program);
    }
    return type_sizes_.at(type);
  };
  return {.problem = &problem, .device = facts_of(device_), .size_of = size_of};
}

Build& KernelChooser::compiled_default(const Problem& problem) {
  const Scope scope = scope_at(problem);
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
  return compiled(problem, defaults);
}

Build& KernelChooser::compiled(const Problem& problem, const Configuration& configuration) {
  const auto known = std::ranges::find(compiled_, configuration, &Build::configuration);
  if (known != compiled_.end()) return *known;
  return compiled_.emplace_back(
      compile_build({kt_, problem, configuration}, device_, options_.tuner_program));
}

void KernelChooser::provide_image(Build& build, const Problem& problem) const {
  if (!build.image.empty()) return;
  build = compile_build({kt_, problem, build.configuration}, device_, options_.tuner_program);
}

}  // namespace tuner
