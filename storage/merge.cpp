#include "storage/merge.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "storage/device_models.hpp"
#include "storage/faults.hpp"
#include "storage/objective.hpp"
#include "storage/record_stream.hpp"
#include "storage/tables.hpp"

namespace tuner::storage {
namespace {

// More than two finals on one model of device differ by.
constexpr double clearly_slower = 1.05;

template <class Record>
bool wins(const Record& offered, const std::optional<Record>& held, std::int64_t Record::* time) {
  return !held || std::tie(offered.*time, offered) > std::tie((*held).*time, *held);
}

bool replaces(const Measurement& offered, const std::optional<Measurement>& held) {
  if (!held || offered == *held) return !held;
  const int checks = checks_in(offered.details);
  if (const int held_checks = checks_in(held->details); checks != held_checks)
    return checks > held_checks;
  if (outlasts(*held, offered)) return false;
  return outlasts(offered, *held) || wins(offered, held, &Measurement::measured_at);
}

void count(MergeCounts::Outcomes& outcomes, bool won, bool was_held) {
  ++(!won ? outcomes.skipped : was_held ? outcomes.replaced : outcomes.added);
}

class Merger final : public Receiver {
 public:
  explicit Merger(Connection& db) : db_(db) {}

  // Verdicts come last, since any task of any file may hold a winner's failure.
  MergeCounts finish() {
    for (const TaskResults& results : decided_) offer(results.task, *results.verdict, results.code);
    return counts_;
  }

  void receive(const Device& offered) override {
    const Device device = with_key_among(read_devices(db_), offered);
    own_keys_[offered.key] = device.key;
    const auto held = read_device(db_, device.key);
    const bool only_one_has_ceilings = held && held->ceilings.empty() != device.ceilings.empty();
    if (only_one_has_ceilings ? held->ceilings.empty() : wins(device, held, &Device::stored_at))
      write_device(db_, device);
  }

  void receive(const Source& source) override {
    const auto held = read_source(db_, source.name, source.key);
    // A dump has less to say of a template than the record of a file that is here.
    if (std::error_code absent; held && std::filesystem::is_regular_file(held->path, absent)) {
      Source kept = *held;
      kept.stored_at = source.stored_at;
      if (kept.stored_at > held->stored_at) write_source(db_, kept);
    } else if (wins(source, held, &Source::stored_at)) {
      write_source(db_, source);
    }
  }

  void receive(const TaskResults& results) override {
    Task own = results.task;
    if (const auto key = own_keys_.find(own.device_key); key != own_keys_.end())
      own.device_key = key->second;
    const TaskId task = find_or_add_task(db_, own);
    if (results.void_until != 0) void_verdicts(db_, task, results.void_until);
    for (const Measurement& measurement : results.measurements) offer(task, measurement);
    if (results.verdict)
      decided_.push_back({.task = own, .verdict = results.verdict, .code = results.code});
    for (const std::string& signature : results.finished_searches) {
      write_finished_search(db_, task, signature);
    }
  }

 private:
  void offer(TaskId task, const Measurement& measurement) {
    const auto held = read_measurement(db_, task, measurement.params);
    const bool won = replaces(measurement, held);
    if (won) write_measurement(db_, task, measurement);
    count(counts_.measurements, won, held.has_value());
  }

  // The newer, unless it has failed a check since, passed earlier checks, or came from a narrower
  // search.
  bool beats(const Task& task, const Verdict& offered, const std::optional<Verdict>& held) {
    if (!held) return true;
    const bool held_failed = has_failed(db_, task, *held);
    if (has_failed(db_, task, offered) != held_failed) return held_failed;
    const int checks = checks_in(offered.details);
    if (const int held_checks = checks_in(held->details); checks != held_checks)
      return checks > held_checks;
    const auto [faster, slower] = std::minmax(offered.time_us, held->time_us);
    if (held->params != offered.params && held->toolchain == offered.toolchain &&
        slower > faster * clearly_slower && is_for_time(task))
      return offered.time_us == faster;
    return wins(offered, held, &Verdict::decided_at);
  }

  void offer(const Task& task, const Verdict& verdict, const Code& code) {
    const TaskId id = find_or_add_task(db_, task);
    const auto held = read_verdict(db_, id);
    const bool won = verdict.decided_at > read_void_until(db_, id) &&
                     (verdict == held ? code > read_code(db_, id) : beats(task, verdict, held));
    if (won) write_verdict(db_, id, verdict, code);
    count(counts_.verdicts, won, held.has_value());
  }

  Connection& db_;
  std::map<std::string, std::string> own_keys_;  // Of devices, by those that they came with.
  std::vector<TaskResults> decided_;
  MergeCounts counts_;
};

// The records that are not the first of their model.
std::vector<Device> repeated_models(Connection& db) {
  std::vector<Device> firsts;
  std::vector<Device> repeats;
  for (const Device& device : read_devices(db)) {
    const auto is_same = [&](const Device& first) { return is_same_model(first, device); };
    (std::ranges::any_of(firsts, is_same) ? repeats : firsts).push_back(device);
  }
  return repeats;
}

}  // namespace

bool has_model_twice(Connection& db) { return !repeated_models(db).empty(); }

void unite_models(Connection& db) {
  if (!has_model_twice(db)) return;
  Transaction transaction(db, Transaction::Kind::write);
  Merger merger(db);
  for (const Device& repeat : repeated_models(db)) {
    std::vector<TaskResults> moved;
    for (const std::string& name : read_template_names(db)) {
      for (const Task& task : read_tasks(db, name)) {
        if (task.device_key != repeat.key) continue;
        const TaskId id = find_task(db, task).value_or(0);
        moved.push_back({task, read_void_until(db, id), read_verdict(db, id),
                         read_code(db, id).value_or(Code{}), read_finished_searches(db, id),
                         read_measurements(db, id)});
      }
    }
    db.execute("DELETE FROM tasks WHERE device = ?", repeat.key);
    db.execute("DELETE FROM devices WHERE key = ?", repeat.key);
    merger.receive(repeat);
    for (const TaskResults& results : moved) merger.receive(results);
  }
  merger.finish();
  delete_unused_blobs(db);
  transaction.commit();
}

MergeCounts merge_files(Connection& db, std::span<const std::filesystem::path> paths) {
  Transaction transaction(db, Transaction::Kind::write);
  Merger merger(db);
  for (const std::filesystem::path& path : paths) send_file(path, merger);
  const MergeCounts counts = merger.finish();
  delete_unused_blobs(db);
  transaction.commit();
  return counts;
}

}  // namespace tuner::storage
