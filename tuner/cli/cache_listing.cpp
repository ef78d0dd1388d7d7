#include "tuner/cli/cache_listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <nlohmann/json.hpp>

#include "storage/objective.hpp"

namespace tuner::cli {
namespace {

using storage::TaskSummary;

struct Column {
  const char* title;
  bool right_aligned = false;
};
constexpr auto columns = std::to_array<Column>({{"device"},
                                                {"problem"},
                                                {"l2"},
                                                {"measured", true},
                                                {"failed", true},
                                                {"updated"},
                                                {"best", true},
                                                {"params"}});
using Row = std::array<std::string, columns.size()>;

// Text that is not JSON, or is nested past all reason, is kept as a string.
Json parse_field(const std::string& text) {
  constexpr int deepest = 64;
  const auto shallow = [](int depth, Json::parse_event_t, Json&) { return depth < deepest; };
  Json value = Json::parse(text, shallow, false);
  return value.is_discarded() ? Json(text) : value;
}

std::string bare(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

// {"n":8,"T":"float"} is "n=8 T=float".
std::string assignments(const std::string& object) {
  std::string text;
  const Json values = parse_field(object);
  for (const auto& [name, value] : values.items()) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, bare(value));
  }
  return text.empty() ? "-" : text;
}

std::string local_date(std::time_t time) {
  std::tm date{};
  ::localtime_r(&time, &date);
  return fmt::format("{}-{:02}-{:02}", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
}

Row to_row(const TaskSummary& summary) {
  const Json method = parse_field(summary.task.method);
  const auto& verdict = summary.verdict;
  return {summary.device_name,
          assignments(summary.task.problem),
          method.contains("l2") ? bare(method["l2"]) : "-",
          std::to_string(summary.measurements),
          std::to_string(summary.failures),
          local_date(summary.updated_at),
          verdict ? fmt::format("{:.1f} us", verdict->time_us) : "-",
          (verdict ? assignments(verdict->params) : "(no verdict)") +
              (is_for_time(summary.task) ? "" : " (for " + objective_of(summary.task) + ")")};
}

std::string table(std::span<const TaskSummary> tasks) {
  std::vector<Row> rows(1);
  std::ranges::transform(columns, rows[0].begin(), &Column::title);
  // A rule measures hundreds of shapes.
  const bool has_rule = std::ranges::any_of(tasks, [](const TaskSummary& each) {
    return each.verdict && objective_of(each.task).starts_with(storage::rule_objective);
  });
  for (const TaskSummary& each : tasks) {
    if (each.verdict || !(has_rule || is_for_checks(each.task))) rows.push_back(to_row(each));
  }
  std::array<std::size_t, columns.size()> widths{};
  for (const Row& row : rows) {
    // The last column stays unpadded, so that no line ends in spaces.
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], row[i].size()), ' ');
      text += "  " + (columns[i].right_aligned ? padding + row[i] : row[i] + padding);
    }
    text += '\n';
  }
  const std::int64_t unlisted = std::ssize(tasks) + 1 - std::ssize(rows);
  return unlisted == 0
             ? text
             : text + "  and " + count_of(unlisted, "shape") + " with no verdict of their own\n";
}

}  // namespace

std::string task_listing(std::span<const TaskSummary> tasks) {
  std::string text;
  for (auto first = tasks.begin(); first != tasks.end();) {
    const storage::Task& task = first->task;
    const auto last = std::find_if(first, tasks.end(), [&](const TaskSummary& other) {
      return other.task.template_name != task.template_name ||
             other.task.source_key != task.source_key;
    });
    text +=
        fmt::format("{} ({}, version {:.8}{})\n{}\n", task.template_name, first->path,
                    task.source_key, first->superseded ? ", superseded" : "", table({first, last}));
    first = last;
  }
  return text;
}

Json task_listing_json(std::span<const TaskSummary> tasks) {
  Json list = Json::array();
  for (const TaskSummary& summary : tasks) {
    Json best;
    if (summary.verdict) {
      best["params"] = parse_field(summary.verdict->params);
      best["time_us"] = summary.verdict->time_us;
    }
    list.push_back({{"template", summary.task.template_name},
                    {"path", summary.path},
                    {"source", summary.task.source_key},
                    {"superseded", summary.superseded},
                    {"device", {{"name", summary.device_name}, {"key", summary.task.device_key}}},
                    {"sizes", parse_field(summary.task.problem)},
                    {"method", parse_field(summary.task.method)},
                    {"measurements", summary.measurements},
                    {"failures", summary.failures},
                    {"updated_at", summary.updated_at},
                    {"best", best}});
  }
  return list;
}

std::uintmax_t size_on_disk(const std::filesystem::path& path) {
  std::error_code missing;
  const std::uintmax_t size = std::filesystem::file_size(path, missing);
  return missing ? 0 : size;
}

std::string file_size_text(std::uintmax_t bytes) {
  return bytes < 1e6 ? fmt::format("{:.0f} kB", bytes / 1e3)
                     : fmt::format("{:.1f} MB", bytes / 1e6);
}

std::string task_totals(std::span<const TaskSummary> tasks) {
  std::int64_t measurements = 0;
  std::int64_t verdicts = 0;
  for (const TaskSummary& task : tasks) {
    measurements += task.measurements;
    verdicts += task.verdict ? 1 : 0;
  }
  return count_of(measurements, "measurement") + " and " + count_of(verdicts, "verdict");
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace tuner::cli
