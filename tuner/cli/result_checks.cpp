#include "tuner/cli/result_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/cli/console.hpp"
#include "tuner/cli/result_rows.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cli {
namespace {

std::string sizes_text(const Template& kt, const Problem& problem) {
  std::vector<std::string> parts;
  parts.reserve(kt.sizes.size());
  for (std::size_t at = 0; at < kt.sizes.size(); ++at)
    parts.push_back(fmt::format("{}={}", kt.sizes[at], problem.sizes.at(at)));
  return join(parts, " ");
}

}  // namespace

std::string verified_rows(const Template& kt, const Verdict& verdict) {
  if (std::ranges::none_of(kt.buffers, &Buffer::is_output))
    return row("verified", "there is no output to check");
  std::string text =
      kt.default_is_reference()
          ? "against the default configuration, for want of an `expect` or a `reference`"
      : kt.references.empty() ? "against `expect`"
                              : "against the `reference`";
  if (verdict.worst_ulps != 0) text += fmt::format(", to {} ULP", with_commas(verdict.worst_ulps));
  std::vector<std::string> sizes;
  sizes.reserve(verdict.verified_at.size());
  for (const Problem& problem : verdict.verified_at) sizes.push_back(sizes_text(kt, problem));
  if (sizes.size() > 4) sizes = {count_of(sizes.size(), "other size")};
  if (!sizes.empty()) text += ", and also at " + join(sizes, ", ");
  if (!verdict.right_at_other_sizes && !kt.sizes.empty()) text += "; for the tuned size only";
  return row("verified", text);
}

Json verified_fields(const Template& /*kt*/, const Verdict& verdict) {
  return {{"max_error_ulps", verdict.worst_ulps},
          {"tuned_size_only", !verdict.right_at_other_sizes}};
}

std::string no_verdict_text(const TuningResult& /*result*/) {
  return emphasized("no variant is right") + "\n";
}

}  // namespace tuner::cli
