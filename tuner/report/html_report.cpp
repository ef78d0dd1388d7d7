#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "tuner/language/directives/options.hpp"
#include "tuner/report/document/document.hpp"
#include "tuner/report/document/rule_text.hpp"
#include "tuner/report/explain/failures.hpp"
#include "tuner/report/reports.hpp"
#include "tuner/support/embedded_file.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
std::span<const EmbeddedFile> report_page_files();
}

namespace tuner::report {
namespace {

constexpr std::size_t longest_message = 2000;

// Gives each text a number, so that the page holds it once.
struct Glossary {
  std::unordered_map<std::string, std::size_t> numbers;
  Json entries = Json::array();

  std::size_t number_of(const std::string& text, const Json& entry) {
    const auto [found, is_new] = numbers.try_emplace(text, entries.size());
    if (is_new) entries.push_back(entry);
    return found->second;
  }
};

Json to_nanoseconds(const std::optional<double>& time_us) {
  return time_us ? Json(std::max(std::round(*time_us * 1000), 1.0) / 1000) : Json();
}

// What main.js reads.
class PageData {
 public:
  explicit PageData(const Template& kt) : kt_(kt), values_(kt.params.size()) {}

  void add(const Study& study, const Document& summary) {
    Json rows = Json::array();
    for (const Evaluation& evaluation : study.evaluations) rows.push_back(row(study, evaluation));
    Json failures = Json::array();
    for (const auto& [example, count] : group_failures(study.evaluations))
      failures.push_back({{"row", example - study.evaluations.data()}, {"count", count}});
    const Verdict* verdict = study.winner ? &study.winner->verdict : nullptr;
    studies_.push_back(
        {{"title", describe(kt_, study)},
         {"device", study.device.name},
         {"sizes", tuner::describe(kt_, study.problem)},
         {"l2", study.l2()},
         {"measuredAt", timestamp(std::ranges::max(study.measured_at))},
         {"orderIsLost", study.order_is_lost},
         {"verdict", summary.text},
         {"best", study.winner ? summary.json.at("best") : Json()},
         {"winner", verdict != nullptr ? numbers(verdict->configuration) : Json()},
         {"defaults", verdict != nullptr ? numbers(verdict->by_default.configuration) : Json()},
         {"rows", std::move(rows)},
         {"failures", std::move(failures)}});
  }

  // Returns the rule's text, if this is the first shape of it.
  std::string add_to_rule(const Study& study) {
    const StoredRule& stored = *study.rule;
    const auto [entry, is_new] = rule_places_.try_emplace(stored.rule->made_at, rules_.size());
    std::string text;
    if (is_new) {
      text = rule_text(kt_, study.device, stored);
      rules_.emplace_back(rule_json(kt_, study.device, stored))["text"] = text;
      text += '\n';
    }
    Json& shape = rules_[entry->second]["measured"].emplace_back();
    for (std::size_t at = 0; at < kt_.sizes.size(); ++at)
      shape[kt_.sizes[at]] = study.problem.sizes[at];
    return text;
  }

  // With no `<`, nothing in it can end the script element that holds it.
  [[nodiscard]] std::string text() const {
    Json params = Json::array();
    for (const Macro& param : kt_.params)
      params.push_back({{"name", param.name}, {"values", values_[params.size()].entries}});
    const Json data = {{"params", params},
                       {"outcomes", outcomes_.entries},
                       {"studies", studies_},
                       {"rules", rules_}};
    return replace_all(data.dump(-1, ' ', false, Json::error_handler_t::replace), "<", "\\u003c");
  }

 private:
  Json numbers(const Configuration& configuration) {
    Json list = Json::array();
    for (const Literal& value : configuration) {
      const Json number = value.kind == Literal::Kind::name ? Json() : Json(value.real);
      list.push_back(values_[list.size()].number_of(value.text, Json::array({value.text, number})));
    }
    return list;
  }

  Json row(const Study& study, const Evaluation& evaluation) {
    const std::string status(name_of(evaluation.outcome.status));
    const std::string message = evaluation.outcome.message.substr(0, longest_message);
    Json json = Json::array({numbers(evaluation.configuration),
                             outcomes_.number_of(status + message, Json::array({status, message})),
                             to_nanoseconds(right_time_us(evaluation)),
                             to_nanoseconds(evaluation.search_us)});
    if (has_resources(study, evaluation)) {
      const Resources& used = evaluation.resources;
      json.insert(json.end(), {used.registers, used.spill_bytes, used.shared_bytes});
    }
    return json;
  }

  const Template& kt_;
  std::vector<Glossary> values_;  // For each param.
  Glossary outcomes_;
  Json studies_ = Json::array();
  Json rules_ = Json::array();
  std::map<std::int64_t, std::size_t> rule_places_;
};

std::string as_html(std::string text) {
  return replace_all(replace_all(replace_all(std::move(text), "&", "&amp;"), "<", "&lt;"), ">",
                     "&gt;");
}

}  // namespace

std::string html_report(const Template& kt, std::span<const Study> studies) {
  PageData data(kt);
  std::string verdicts;
  const bool has_winners =
      std::ranges::any_of(studies, [](const Study& each) { return each.winner.has_value(); });
  for (const Study& study : studies) {
    if (study.rule) verdicts += data.add_to_rule(study);
    // A shape that was only measured for a rule is a dot on its map.
    if (study.rule && !study.winner && has_winners) continue;
    const Document summary =
        study.winner ? document_of(kt, study.device, answer_of(*study.winner)) : Document{};
    data.add(study, summary);
    verdicts += summary.text + "\n";
  }
  std::map<std::string, std::string, std::less<>> parts = {
      {"name", as_html(kt.name)}, {"verdicts", as_html(verdicts)}, {"data", data.text()}};
  for (const auto& [name, text] : report_page_files()) {
    if (name.ends_with(".css")) parts["style"] += text;
    if (name.ends_with(".js")) parts["script"] += text;
  }
  return fill_placeholders(embedded_text(report_page_files(), "page.html"),
                           [&](std::string_view name) { return parts.at(std::string(name)); });
}

}  // namespace tuner::report
