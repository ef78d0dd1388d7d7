#include "tuner/import/recordings/json_recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tuner/import/recordings/json_file.hpp"
#include "tuner/import/recordings/time_units.hpp"
#include "tuner/support/cell_text.hpp"
#include "tuner/support/text.hpp"

namespace tuner::formats {
namespace {

constexpr double failure_time = 1e20;  // As early versions of Kernel Tuner wrote one.
constexpr std::size_t most_json_params = 1024;

std::string text_of(const JsonNode& node) {
  if (!node) return "None";
  if (!node.is_container()) return node.text;
  std::vector<std::string> parts;
  parts.reserve(node.items.size());
  for (const JsonNode& item : node.items) parts.push_back(text_of(item));
  return "[" + join(parts, ", ") + "]";
}

std::optional<double> time_from(const JsonNode& node) {
  if (node.is_number())
    return node.number < failure_time ? std::optional(node.number) : std::nullopt;
  double sum = 0;
  for (const JsonNode& item : node.items) {
    if (!item.is_number()) return std::nullopt;
    sum += item.number;
  }
  if (node.items.empty()) return std::nullopt;
  return sum / static_cast<double>(node.items.size());
}

// Before `__error__`, a failure stood in the place of the objective, whichever that was.
bool names_failure(const JsonNode& field) {
  return field.text == "ErrorConfig" || field.text == "InvalidConfig" ||
         field.text == "CompilationFailedConfig" || field.text == "RuntimeFailedConfig";
}

// Writers differ in the case of "Metadata" and "TimeUnit", and in where they put the unit.
const JsonNode& unit_of_file(const JsonNode& owner) {
  for (const JsonNode& member : owner.items) {
    const std::string key = replace_all(lowercase(member.key), "_", "");
    if (key == "timeunit") return member;
    if (key != "metadata" && key != "general") continue;
    if (const JsonNode& unit = unit_of_file(member)) return unit;
  }
  return owner["timeunit"];
}

// Of a T4 result: the one named "time", else the first objective that is in a unit of time,
// else the whole duration, else the only measurement in such a unit, unless the runs disagree.
const JsonNode* timed_measurement(const JsonNode& result) {
  const JsonNode* found = nullptr;
  std::vector<const JsonNode*> times;
  for (const JsonNode& each : result["measurements"].items) {
    const std::string& name = each["name"].text;
    if (lowercase(name) == "time") return &each;
    const bool is_objective =
        !result["objectives"] ||
        std::ranges::count(result["objectives"].items, name, &JsonNode::text) != 0;
    const std::string& unit = each["unit"].text;
    const bool is_time =
        unit.empty() ? name == "TotalDuration" : milliseconds_named(unit).has_value();
    if (found == nullptr && is_objective && is_time) found = &each;
    if (is_time) times.push_back(&each);
  }
  if (found != nullptr) return found;
  const std::optional<double> runs = time_from(result["times"]["runtimes"]);
  for (const JsonNode* each : times) {
    const bool fits_runs = !runs || std::abs((*each)["value"].number - *runs) <= *runs / 10;
    if ((times.size() == 1 && fits_runs) || (*each)["name"].text == "TotalDuration") return each;
  }
  return nullptr;
}

// Entries are read before the fields that explain them may have come, so they wait here.
struct Entry {
  std::vector<std::pair<std::uint32_t, Value>> fields;  // By index among the names.
  std::optional<double> time;
  std::optional<double> unit_ms;
  std::size_t offset = 0;
};

class ResultsReader {
 public:
  explicit ResultsReader(JsonFile& file) : file_(file) {}

  Recording read() {
    file_.parse([this](const JsonNode& root, const JsonNode& list, const JsonNode& item) {
      if (list.key == "cache") add_cached(item, root["tune_params_keys"]);
      if (list.key == "results") add_t4(item);
      if (list.key == "Results") add_ktt(item);
      return list.key == "cache" || list.key == "results" || list.key == "Results";
    });
    const JsonNode& root = file_.root();
    if (entries_.empty()) refuse_empty(root);
    const std::vector<std::string> names = param_names(root);
    Recording recording(names);
    const double unit_ms = milliseconds_in(unit_of_file(root)).value_or(1);
    for (Entry& entry : entries_) {
      if (entry.time) *entry.time *= entry.unit_ms.value_or(unit_ms);
      recording.add_row(values_of(entry, names), entry.time);
    }
    if (file_.cut_short()) recording.mark_cut_short();
    return recording;
  }

 private:
  void add_cached(const JsonNode& item, const JsonNode& keys) {
    if (item.kind != JsonNode::Kind::object) file_.fail(item, "this entry is not an object");
    Entry& entry = entries_.emplace_back(Entry{.offset = item.offset});
    for (const JsonNode& field : item.items) {
      if (!keys || std::ranges::count(keys.items, field.key, &JsonNode::text) > 0)
        add_field(entry, field.key, field);
    }
    if (item["__error__"] || std::ranges::any_of(item.items, names_failure)) return;
    const JsonNode& time = item["time"] ? item["time"] : item["times"];
    if (!time) refuse_untimed(item);
    entry.time = time_from(time);
  }

  void add_t4(const JsonNode& item) {
    if (item["configuration"].kind != JsonNode::Kind::object) {
      file_.fail(item, "this result has no 'configuration'", formats_hint);
    }
    Entry& entry = entries_.emplace_back(Entry{.offset = item.offset});
    for (const JsonNode& field : item["configuration"].items) add_field(entry, field.key, field);
    if (item["invalidity"] && item["invalidity"].text != "correct") return;
    if (item["correctness"] && item["correctness"].number == 0) return;
    if (const JsonNode* measurement = timed_measurement(item)) {
      entry.time = time_from((*measurement)["value"]);
      entry.unit_ms = milliseconds_in((*measurement)["unit"]);
      return;
    }
    entry.time = time_from(item["times"]["runtimes"]);
    if (!entry.time) refuse_untimed(item);
  }

  void add_ktt(const JsonNode& item) {
    if (!item["Configuration"].is_container())
      file_.fail(item, "this result has no 'Configuration'", formats_hint);
    if (entries_.empty()) kernel_ = item["KernelName"].text;
    if (item["KernelName"].text != kernel_) {
      file_.fail(item, fmt::format("this result is of another kernel than '{}'", kernel_),
                 "save the results of each kernel in a file of its own");
    }
    Entry& entry = entries_.emplace_back(Entry{.offset = item.offset});
    for (const JsonNode& pair : item["Configuration"].items) {
      if (!pair["Name"] || !pair["Value"])
        file_.fail(pair, "this param lacks its 'Name' or its 'Value'");
      add_field(entry, pair["Name"].text, pair["Value"]);
    }
    if (item["Status"].text != "Ok") return;
    entry.time = time_from(item["TotalDuration"]);
    if (item["TotalDuration"]) return;
    if (item["ComputationResults"].items.empty())
      file_.fail(item, "this result has no 'TotalDuration'");
    entry.time = item["ExtraDuration"].number;
    for (const JsonNode& launch : item["ComputationResults"].items)
      *entry.time += launch["Duration"].number;
  }

  void add_field(Entry& entry, const std::string& key, const JsonNode& field) {
    const auto [name, is_new] = indices_.try_emplace(key, names_.size());
    if (is_new) names_.push_back(key);
    if (names_.size() > most_json_params) {
      file_.fail(field, fmt::format("there may be at most {} params", most_json_params));
    }
    entry.fields.emplace_back(name->second, parse_value(text_of(field)));
  }

  [[nodiscard]] std::optional<double> milliseconds_in(const JsonNode& unit) const {
    if (unit.text.empty()) return std::nullopt;
    if (const auto known = milliseconds_named(unit.text)) return known;
    file_.fail(unit, fmt::format("'{}' is not a unit of time", unit.text), "use ns, us, ms or s");
  }

  [[nodiscard]] std::vector<std::string> param_names(const JsonNode& root) const {
    std::vector<std::string> names;
    if (!root["cache"]) names = names_;
    for (const JsonNode& key : root["tune_params_keys"].items) {
      if (std::ranges::count(names, key.text) == 0) names.push_back(key.text);
    }
    if (names.empty()) {
      file_.fail(root,
                 root["cache"] ? "'tune_params_keys' names no param" : "no result has a param");
    }
    return names;
  }

  std::vector<Value> values_of(Entry& entry, const std::vector<std::string>& names) const {
    std::vector<Value> values;
    values.reserve(names.size());
    for (const std::string& name : names) {
      const auto found = std::ranges::find_if(
          entry.fields, [&](const auto& field) { return names_[field.first] == name; });
      if (found == entry.fields.end()) {
        throw InputError(file_.position(entry.offset),
                         fmt::format("this entry has no value for '{}'", name), {});
      }
      values.push_back(std::move(found->second));
    }
    return values;
  }

  [[noreturn]] void refuse_untimed(const JsonNode& item) const {
    file_.fail(item, "this entry has neither a time nor a failure",
               "a search is replayed on the measurement named 'time'");
  }

  [[noreturn]] void refuse_empty(const JsonNode& root) const {
    if (root["ConfigurationSpace"]) {
      file_.fail(root, "this is a T1 problem, which holds no results",
                 "`tuner import` turns it into a template");
    }
    if (file_.cut_short())
      throw InputError(file_.end(), "the file ends before its first result", {});
    if (root["cache"] || root["results"] || root["Results"])
      file_.fail(root, "this file holds no results");
    file_.fail(root, "this JSON has neither 'cache' nor 'results'", formats_hint);
  }

  static constexpr std::string_view formats_hint =
      "give a cache file of Kernel Tuner, results of KTT or in T4, or a CSV file as from `tuner "
      "report`";

  JsonFile& file_;
  std::string kernel_;  // Of KTT's results.
  std::vector<Entry> entries_;
  std::vector<std::string> names_;
  std::map<std::string, std::uint32_t> indices_;
};

}  // namespace

Recording parse_json_recording(std::string text, const std::string& file) {
  JsonFile json(std::move(text), file);
  return ResultsReader(json).read();
}

}  // namespace tuner::formats
