#include "tuner/report/document/check_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/language/arrays/data_set.hpp"
#include "tuner/report/document/limit_rows.hpp"
#include "tuner/results/coverage.hpp"
#include "tuner/support/text.hpp"

namespace tuner::report {
namespace {

std::string checked_sizes(const Template& kt, const Verdict& verdict) {
  if (!verdict.right_at_other_sizes) return "for the tuned size only";
  std::string count = "at " + count_of(verdict.verified_at.size(), "other size");
  if (!verdict.range) return count;
  return count + ", " + checked_sizes_text(kt, *verdict.range);
}

// "on 11 other kinds of data, with other values of alpha, in place"
std::string checked_data(const Verdict& verdict) {
  std::vector<std::string> kinds;
  std::vector<std::string> parts;
  for (const std::string& name : verdict.data_sets) {
    if (name == "in place") {
      parts.push_back(name);
    } else if (name.starts_with("other values") || name == "null buffers") {
      parts.push_back("with " + name);
    } else {
      kinds.push_back(name);
    }
  }
  if (!kinds.empty())
    parts.insert(parts.begin(), "on " + count_of(kinds.size(), "other kind") + " of data");
  return join(parts, ", ");
}

std::vector<std::string> checked_data_sets(const Template& kt, const Verdict& verdict,
                                           const Problem& asked) {
  std::vector<std::string> names;
  for (const Verdict::CheckedData& data : verdict.checked_data) {
    const bool has_changed =
        asked.data && asked.data->name() == data.name && asked.data->digest(kt) != data.digest;
    if (data.applies)
      names.push_back(data.name + (has_changed ? " (before its files changed)" : ""));
  }
  return names;
}

}  // namespace

std::string verified_rows(const Template& kt, const Verdict& verdict, const Problem& asked) {
  if (std::ranges::none_of(kt.buffers, &Buffer::is_output))
    return row("verified", "there is no output to check");
  const bool has_predicate = std::ranges::any_of(
      kt.buffers, [](const Buffer& each) { return each.predicate.has_value(); });
  const bool is_compared = std::ranges::any_of(kt.buffers, &Buffer::is_compared);
  std::string text =
      !is_compared                     ? "by `accept`"
      : !verdict.reference_key.empty() ? "against the function " + verdict.reference_name
      : kt.recorded ? "against the recorded result, or at other sizes the default configuration"
      : kt.default_is_reference()
          ? "against the default configuration, for want of an `expect` or a `reference`"
      : kt.references.empty() ? "against `expect`"
                              : "against the `reference`";
  if (verdict.worst_error != 0) {
    text += fmt::format(", to {:.1e} of a typical value", verdict.worst_error);
  } else if (verdict.worst_ulps == 0 && is_compared) {
    text += ", exactly";
  }
  if (has_predicate && is_compared) text += ", and by `accept`";
  if (const std::string data = checked_data(verdict); !data.empty()) text += "\n" + data;
  if (const std::vector<std::string> names = checked_data_sets(kt, verdict, asked);
      !names.empty()) {
    text += "\non the data set " + names.front();
    if (names.size() > 1) text += ", and also on " + join({names.begin() + 1, names.end()}, ", ");
  }
  if (!kt.sizes.empty()) text += "\n" + checked_sizes(kt, verdict);
  return row("verified", text);
}

Json verified_fields(const Template& kt, const Verdict& verdict, const Problem& asked) {
  const bool is_known = verdict.checks >= current_checks;
  const Json reference = {{"name", verdict.reference_name}, {"key", verdict.reference_key}};
  return {{"reference", verdict.reference_key.empty() ? Json() : reference},
          {"max_error", is_known ? Json(verdict.worst_error) : Json()},
          {"max_error_ulps", verdict.worst_ulps},
          {"data_sets", verdict.data_sets},
          {"checked_data", checked_data_sets(kt, verdict, asked)},
          {"range", verdict.right_at_other_sizes ? range_json(kt, verdict.range) : Json()},
          {"tuned_size_only", !verdict.right_at_other_sizes}};
}

std::string no_verdict_text(const TuningResult& result) {
  if (!result.refusal.empty()) return "no verdict\n" + row("because", result.refusal);
  // A shape of a rule, say, or a run that did not finish.
  if (std::ranges::any_of(result.evaluations, &Outcome::ok, &Evaluation::outcome))
    return "no verdict of its own\n";
  return "no variant is right\n";
}

}  // namespace tuner::report
