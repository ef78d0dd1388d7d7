#include "storage/cache.hpp"

#include <algorithm>
#include <ctime>

#include "storage/cache_file.hpp"
#include "storage/dump.hpp"
#include "storage/faults.hpp"
#include "storage/merge.hpp"
#include "storage/tables.hpp"

namespace tuner::storage {
namespace {

// The connection for the length of one call: this thread's alone, and in one transaction.
class Use {
 public:
  Use(std::mutex& mutex, Connection& db, Transaction::Kind kind)
      : lock_(mutex), transaction_(db, kind) {}

  void commit() { transaction_.commit(); }

 private:
  std::scoped_lock<std::mutex> lock_;
  Transaction transaction_;
};

constexpr auto reading = Transaction::Kind::read;
constexpr auto writing = Transaction::Kind::write;

template <class Record>
bool same_but_for_time(Record offered, const std::optional<Record>& held,
                       std::int64_t Record::* time) {
  if (!held) return false;
  offered.*time = (*held).*time;
  return offered == *held;
}

// A merge goes by these times, so a replacement must be later even if the clock says otherwise.
template <class Record>
Record dated_after(std::int64_t earlier, Record record, std::int64_t Record::* time) {
  record.*time = std::max(record.*time != 0 ? record.*time : std::time(nullptr), earlier + 1);
  return record;
}

void put_measurements(Connection& db, TaskId task, std::span<const Measurement> measurements) {
  constexpr auto time = &Measurement::measured_at;
  for (const Measurement& measurement : measurements) {
    const auto held = read_measurement(db, task, measurement.params);
    if (same_but_for_time(measurement, held, time) || (held && outlasts(*held, measurement)))
      continue;
    write_measurement(db, task, dated_after(held ? held->measured_at : 0, measurement, time));
  }
}

}  // namespace

Cache::Cache(const std::filesystem::path& path, Access access) {
  const CacheFile file(path);
  if (access == Access::write) {
    connection_ = file.open_for_writing(file.suitable_journal());
    return;
  }
  connection_ = file.open_for_reading();
  if (file.kind() == CacheFile::Kind::dump) merge_files(*connection_, {&path, 1});
  connection_->execute_script("PRAGMA query_only = ON");
}

Cache::~Cache() = default;

void Cache::put(const Device& device) {
  Use use(mutex_, *connection_, writing);
  const auto held = read_device(*connection_, device.key);
  Device offered = device;
  if (held && offered.ceilings.empty()) offered.ceilings = held->ceilings;
  if (same_but_for_time(offered, held, &Device::stored_at)) return;
  write_device(*connection_, dated_after(held ? held->stored_at : 0, offered, &Device::stored_at));
  use.commit();
}

void Cache::put(const Source& source) {
  Use use(mutex_, *connection_, writing);
  const auto keys = read_source_keys(*connection_, source.name);
  const auto latest = keys.empty() ? std::nullopt : read_source(*connection_, source.name, keys[0]);
  if (same_but_for_time(source, latest, &Source::stored_at)) return;
  write_source(*connection_,
               dated_after(latest ? latest->stored_at : 0, source, &Source::stored_at));
  delete_unused_blobs(*connection_);
  use.commit();
}

void Cache::put(const Task& task, std::span<const Measurement> measurements) {
  Use use(mutex_, *connection_, writing);
  put_measurements(*connection_, find_or_add_task(*connection_, task), measurements);
  use.commit();
}

void Cache::put(const Task& task, const Verdict& verdict, const Code& code,
                std::span<const Measurement> measurements) {
  Connection& db = *connection_;
  Use use(mutex_, db, writing);
  const TaskId id = find_or_add_task(db, task);
  put_measurements(db, id, measurements);
  const auto held = read_verdict(db, id);
  if (!same_but_for_time(verdict, held, &Verdict::decided_at) || code != read_code(db, id)) {
    const std::int64_t earlier = held ? held->decided_at : read_void_until(db, id);
    write_verdict(db, id, dated_after(earlier, verdict, &Verdict::decided_at), code);
    if (held) delete_unused_blobs(db);
  }
  use.commit();
}

void Cache::remove_verdict(const Task& task) {
  Use use(mutex_, *connection_, writing);
  const auto id = find_task(*connection_, task);
  const auto held = id ? read_verdict(*connection_, *id) : std::nullopt;
  if (!held) return;
  void_verdicts(*connection_, *id, held->decided_at);
  delete_unused_blobs(*connection_);
  use.commit();
}

void Cache::put_finished_search(const Task& task, const std::string& signature) {
  Use use(mutex_, *connection_, writing);
  write_finished_search(*connection_, find_or_add_task(*connection_, task), signature);
  use.commit();
}

std::vector<Device> Cache::devices() const {
  const Use use(mutex_, *connection_, reading);
  return read_devices(*connection_);
}

std::vector<Source> Cache::sources(const std::string& template_name) const {
  const Use use(mutex_, *connection_, reading);
  std::vector<Source> sources;
  for (const std::string& key : read_source_keys(*connection_, template_name)) {
    sources.push_back(*read_source(*connection_, template_name, key));
  }
  return sources;
}

std::vector<std::string> Cache::paths(const std::string& template_name) const {
  const Use use(mutex_, *connection_, reading);
  return read_paths(*connection_, template_name);
}

std::vector<std::string> Cache::template_names() const {
  const Use use(mutex_, *connection_, reading);
  return read_template_names(*connection_);
}

std::vector<Task> Cache::tasks(const std::string& template_name) const {
  const Use use(mutex_, *connection_, reading);
  return read_tasks(*connection_, template_name);
}

std::vector<Measurement> Cache::measurements(const Task& task,
                                             std::optional<std::size_t> limit) const {
  const Use use(mutex_, *connection_, reading);
  const auto id = find_task(*connection_, task);
  if (!id) return {};
  return limit ? sample_measurements(*connection_, *id, *limit)
               : read_measurements(*connection_, *id);
}

std::vector<std::pair<Task, Measurement>> Cache::failures(const Task& task,
                                                          const std::string& params) const {
  const Use use(mutex_, *connection_, reading);
  return read_failures(*connection_, task, params);
}

std::vector<std::pair<Task, Measurement>> Cache::passes(const Task& task,
                                                        const std::string& params) const {
  const Use use(mutex_, *connection_, reading);
  return read_passes(*connection_, task, params);
}

bool Cache::has_failed(const Task& task, const Verdict& verdict) const {
  const Use use(mutex_, *connection_, reading);
  return storage::has_failed(*connection_, task, verdict);
}

std::optional<Verdict> Cache::verdict(const Task& task) const {
  const Use use(mutex_, *connection_, reading);
  const auto id = find_task(*connection_, task);
  return id ? read_verdict(*connection_, *id) : std::nullopt;
}

std::optional<Code> Cache::code(const Task& task) const {
  const Use use(mutex_, *connection_, reading);
  const auto id = find_task(*connection_, task);
  return id ? read_code(*connection_, *id) : std::nullopt;
}

bool Cache::has_finished_search(const Task& task, const std::string& signature) const {
  const Use use(mutex_, *connection_, reading);
  const auto id = find_task(*connection_, task);
  return id && std::ranges::count(read_finished_searches(*connection_, *id), signature) != 0;
}

std::vector<TaskSummary> Cache::summaries() const {
  const Use use(mutex_, *connection_, reading);
  return read_summaries(*connection_);
}

std::string Cache::dump(const DumpFilter& filter) const {
  const std::scoped_lock lock(mutex_);
  return write_dump(*connection_, filter);
}

MergeCounts Cache::merge(std::span<const std::filesystem::path> paths) {
  const std::scoped_lock lock(mutex_);
  return merge_files(*connection_, paths);
}

std::vector<TaskSummary> Cache::remove_tasks(
    const std::function<bool(const TaskSummary&)>& chosen) {
  Use use(mutex_, *connection_, writing);
  std::vector<TaskSummary> removed = read_summaries(*connection_);
  std::erase_if(removed, std::not_fn(chosen));
  for (const TaskSummary& summary : removed) delete_task(*connection_, summary.task);
  delete_unused_blobs(*connection_);
  use.commit();
  return removed;
}

void Cache::compact() {
  const std::scoped_lock lock(mutex_);
  connection_->execute_script("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
}

}  // namespace tuner::storage
