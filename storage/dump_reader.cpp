#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "storage/base64.hpp"
#include "storage/dump.hpp"
#include "storage/dump_fields.hpp"
#include "storage/objective.hpp"
#include "storage/schema.hpp"

namespace tuner::storage {
namespace {

using Json = nlohmann::ordered_json;
using Event = Json::parse_event_t;

constexpr std::int64_t latest_time = 253402300799;  // The end of the year 9999.

// A fault in one record. read_dump() adds where it is.
class BadRecord : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class FieldReader {
 public:
  explicit FieldReader(const Json& object) : object_(object) {
    if (!object.is_object()) throw BadRecord("a record is not an object");
  }

  void text(const char* key, std::string& value, Presence presence) const {
    if (is_plain(key, value, presence)) value = field(key, &Json::is_string, "text");
  }

  void json(const char* key, std::string& value, Presence presence) const {
    if (is_plain(key, value, presence)) value = object_[key].dump();
  }

  void lines(const char* key, std::string& value) const {
    if (!is_plain(key, value, Presence::required)) return;
    for (const Json& line : list(key)) {
      if (!line.is_string()) throw BadRecord(fmt::format("a line of \"{}\" is not text", key));
      value.append(line.get_ref<const std::string&>()).append("\n");
    }
    if (!value.empty()) value.pop_back();
  }

  void number(const char* key, double& value) const {
    value = field(key, &Json::is_number, "a number");
  }

  void number(const char* key, std::optional<double>& value) const {
    if (object_.contains(key)) number(key, value.emplace());
  }

  void time(const char* key, std::int64_t& value) const {
    value = field(key, &Json::is_number_integer, "a whole number");
    if (value < 1 || value > latest_time) throw BadRecord(fmt::format("\"{}\" is no time", key));
  }

  [[nodiscard]] const Json& list(const char* key) const {
    return field(key, &Json::is_array, "a list");
  }

  template <class Record>
  [[nodiscard]] Record read() const {
    Record record;
    visit_fields(*this, record);
    return record;
  }

 private:
  const Json& field(const char* key, bool (Json::*has_type)() const, const char* type) const {
    const auto found = object_.find(key);
    if (found != object_.end() && ((*found).*has_type)()) return *found;
    throw BadRecord(fmt::format("\"{}\" is missing or is not {}", key, type));
  }

  // Whether the field is there in its usual form. If it is there as base64, decodes it.
  bool is_plain(const char* key, std::string& value, Presence presence) const {
    if (object_.contains(key)) return true;
    if (const std::string encoded = std::string(key) + base64_suffix; object_.contains(encoded)) {
      auto bytes = from_base64(field(encoded.c_str(), &Json::is_string, "text").get<std::string>());
      if (!bytes) throw BadRecord(fmt::format("\"{}\" is not base64", encoded));
      value = std::move(*bytes);
    } else if (presence == Presence::required) {
      throw BadRecord(fmt::format("\"{}\" is missing", key));
    }
    return false;
  }

  const Json& object_;
};

// A pipe has none, so the working folder stands in.
std::filesystem::path folder_of_dump(const std::filesystem::path& path) {
  std::error_code ignored;
  return is_regular_file(path, ignored) ? canonical(path, ignored).parent_path()
                                        : std::filesystem::current_path(ignored);
}

// Takes each record from the parser as soon as it ends, so that no tree of the whole dump is built.
class DumpReader {
 public:
  DumpReader(const std::filesystem::path& path, Receiver& receiver)
      : name_(path.string()), folder_(folder_of_dump(path)), receiver_(receiver) {}

  // False makes the parser drop `value`.
  bool on_event(int depth, Event event, const Json& value) {
    if (depth > field_depth + deepest_nesting) throw BadRecord("it is nested too deeply");
    if (depth == 0 && event == Event::object_start) return true;
    if (format_ == 0) return read_format(event, value);
    if (event == Event::key) {
      if (depth == section_depth) start_section(value);
      if (depth == record_depth + 1)
        in_measurements_ = section_ == "tasks" && value == "measurements";
      return true;
    }
    const bool ends = event != Event::object_start && event != Event::array_start;
    if (depth == section_depth && event != Event::array_start && event != Event::array_end) {
      throw BadRecord("it is not a list");
    }
    if (ends && depth == record_depth) {
      send_record(value);
      return false;
    }
    if (ends && depth == measurement_depth && in_measurements_) {
      measurements_.push_back(FieldReader(value).read<Measurement>());
      return false;
    }
    return true;
  }

  // The record being read, as a path into the document.
  [[nodiscard]] std::string place() const {
    const std::string record = fmt::format("{}[{}]", section_, index_);
    return in_measurements_ ? fmt::format("{}.measurements[{}]", record, measurements_.size())
                            : record;
  }

 private:
  static constexpr int section_depth = 1;
  static constexpr int record_depth = 2;
  static constexpr int measurement_depth = 4;
  static constexpr int field_depth = 5;

  bool read_format(Event event, const Json& value) {
    if (event == Event::key && value == dump_marker) {
      section_ = dump_marker;
    } else if (section_ == dump_marker && event == Event::value && value.is_number_integer()) {
      check_format(name_, value);
      format_ = value;
    } else {
      throw CacheError(
          fmt::format("'{}' is not a tuner cache: it is JSON, but does not start with \"{}\"",
                      name_, dump_marker),
          "name a cache file, or a dump that 'tuner cache dump' wrote, with its keys in order");
    }
    return true;
  }

  void start_section(const Json& key) {
    section_ = key;
    index_ = 0;
    if (section_ != "devices" && section_ != "sources" && section_ != "tasks") {
      throw BadRecord("there is no such section");
    }
  }

  void send_record(const Json& record) {
    in_measurements_ = false;
    const FieldReader fields(record);
    if (section_ == "devices") receiver_.receive(fields.read<Device>());
    if (section_ == "sources") receiver_.receive(read_source(fields));
    if (section_ == "tasks") send_results(read_results(record));
    ++index_;
  }

  // In format 1, a verdict for energy took the place of the one for time.
  void send_results(TaskResults results) {
    if (format_ == 1 && results.verdict &&
        results.verdict->details.find(R"("energies":)") != std::string::npos) {
      receiver_.receive(TaskResults{.task = for_objective(results.task, "energy"),
                                    .verdict = std::exchange(results.verdict, std::nullopt),
                                    .code = std::exchange(results.code, {})});
    }
    receiver_.receive(results);
  }

  [[nodiscard]] Source read_source(const FieldReader& fields) const {
    auto source = fields.read<Source>();
    if (source.path.starts_with("./") || source.path.starts_with("../"))
      source.path = (folder_ / source.path).lexically_normal();
    for (const Json& file : fields.list("files")) {
      source.files.push_back(FieldReader(file).read<File>());
    }
    return source;
  }

  TaskResults read_results(const Json& record) {
    const FieldReader fields(record);
    TaskResults results{.task = fields.read<Task>(),
                        .measurements = std::exchange(measurements_, {})};
    std::ignore = fields.list("measurements");  // Emptied already, if it was a list.
    if (record.contains("void_until")) fields.time("void_until", results.void_until);
    if (record.contains("verdict")) {
      const FieldReader verdict(record["verdict"]);
      results.verdict = verdict.read<Verdict>();
      results.code = verdict.read<Code>();
    }
    for (const Json& search : fields.list("finished_searches")) {
      FieldReader(search).text("signature", results.finished_searches.emplace_back(),
                               Presence::required);
    }
    return results;
  }

  std::string name_;
  std::filesystem::path folder_;
  Receiver& receiver_;
  std::int64_t format_ = 0;
  std::string section_;
  std::size_t index_ = 0;
  bool in_measurements_ = false;
  std::vector<Measurement> measurements_;
};

// Without the library's "[json.exception…] " before it, or the input that it quotes after it.
std::string_view plain_message(const Json::exception& error) {
  std::string_view message = error.what();
  message.remove_prefix(message.find("] ") + 2);
  return message.substr(0, message.find("; last read"));
}

}  // namespace

bool starts_like_dump(std::string_view start) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (start.starts_with(byte_order_mark)) start.remove_prefix(byte_order_mark.size());
  const std::size_t first = start.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && start[first] == '{';
}

void read_dump(const std::filesystem::path& path, Receiver& receiver) {
  const auto refusal = [&](std::string_view why) {
    return CacheError(fmt::format("cannot read the dump '{}': {}", path.string(), why),
                      "if git could not merge it, give both versions to 'tuner cache merge'");
  };
  std::ifstream file(path, std::ios::binary);
  if (!file) throw refusal(std::strerror(errno));
  DumpReader reader(path, receiver);
  try {
    std::ignore = Json::parse(file, [&](int depth, Event event, const Json& value) {
      return reader.on_event(depth, event, value);
    });
  } catch (const BadRecord& error) {
    throw refusal(fmt::format("{}: {}", reader.place(), error.what()));
  } catch (const Json::exception& error) {
    throw refusal(plain_message(error));
  } catch (const std::ios::failure& error) {
    throw refusal(error.code().message());
  }
}

}  // namespace tuner::storage
