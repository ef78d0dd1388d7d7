#include <doctest/doctest.h>

#include <algorithm>
#include <ctime>

#include "tests/storage/samples.hpp"

namespace tuner::storage::test {
namespace fs = std::filesystem;

TEST_CASE_FIXTURE(Scratch, "what was put is there for the next reader") {
  fill_cache();
  const Cache cache(path, reading);
  CHECK(cache.devices() == std::vector{sample_device()});
  CHECK(cache.sources("copy") == std::vector{sample_source()});
  CHECK(cache.tasks("copy") == std::vector{sample_task()});
  CHECK(cache.measurements(sample_task()) ==
        std::vector{sample_measurement(0), sample_measurement(1), sample_measurement(2)});
  CHECK(cache.verdict(sample_task()) == sample_verdict(0));
  CHECK(cache.code(sample_task()) == sample_code());
  CHECK(cache.has_finished_search(sample_task(), "exhaustive"));
  CHECK_FALSE(cache.has_finished_search(sample_task(), "random"));
}

TEST_CASE_FIXTURE(Scratch, "a task that differs in any part has no results") {
  fill_cache();
  const Cache cache(path, reading);
  for (const auto part : {&Task::template_name, &Task::source_key, &Task::device_key,
                          &Task::problem, &Task::method}) {
    Task other = sample_task();
    other.*part += ' ';
    CHECK(cache.measurements(other).empty());
    CHECK_FALSE(cache.verdict(other));
    CHECK_FALSE(cache.code(other));
    CHECK_FALSE(cache.has_finished_search(other, "exhaustive"));
  }
}

TEST_CASE_FIXTURE(Scratch, "a configuration's passes and failures are found across tasks") {
  Cache cache(path, writing);
  fill(cache);
  const Measurement passed = sample_measurement(1);
  Measurement failed = passed;
  failed.status = "wrong";
  Task passing = sample_task();
  passing.method = R"({"arrays":"a"})";
  Task failing = sample_task();
  failing.method = R"({"arrays":"b"})";
  put_one(cache, passing, passed);
  put_one(cache, failing, failed);
  put_one(cache, sample_task(7), passed);
  put_one(cache, sample_task(8), failed);
  cache.put(sample_source("v2"));
  put_one(cache, sample_task(1024, "v2"), passed);
  put_one(cache, sample_task(8, "v2"), failed);

  using Found = std::vector<std::pair<Task, Measurement>>;
  CHECK(std::ranges::is_permutation(cache.passes(failing, passed.params),
                                    Found{{sample_task(), passed}, {passing, passed}}));
  CHECK(std::ranges::is_permutation(cache.failures(passing, passed.params),
                                    Found{{failing, failed}, {sample_task(8), failed}}));
  CHECK(cache.passes(sample_task(8), passed.params).empty());
  CHECK(cache.passes(failing, sample_measurement(9).params).empty());
}

TEST_CASE_FIXTURE(Scratch, "a replaced measurement keeps its place and is dated later") {
  Cache cache(path, writing);
  fill(cache);
  Measurement changed = sample_measurement(1);
  changed.status = "timeout";
  changed.time_us.reset();
  changed.limit_s = 10;
  put_one(cache, sample_task(), changed);
  ++changed.measured_at;
  CHECK(cache.measurements(sample_task()) ==
        std::vector{sample_measurement(0), changed, sample_measurement(2)});
}

TEST_CASE_FIXTURE(Scratch, "a record without a time of day is dated now") {
  Cache cache(path, writing);
  const std::time_t before = std::time(nullptr);
  cache.put(Device{"key", "name", "{}"});
  CHECK(cache.devices().at(0).stored_at >= before);
}

TEST_CASE_FIXTURE(Scratch, "putting the same again at a later time writes nothing") {
  fill_cache();
  const auto before = files();
  {
    Cache cache(path, writing);
    Source source = sample_source();
    Measurement measurement = sample_measurement(1);
    Verdict verdict = sample_verdict(0);
    source.stored_at = measurement.measured_at = verdict.decided_at += 60;
    cache.put(sample_device());
    cache.put(source);
    cache.put(sample_task(), verdict, sample_code(), {&measurement, 1});
    cache.put_finished_search(sample_task(), "exhaustive");
  }
  CHECK(files() == before);
}

TEST_CASE_FIXTURE(Scratch, "the source put last is the most recent, even within one second") {
  Cache cache(path, writing);
  for (const char* key : {"v1", "v2", "v1", "v3", "v2"}) {
    cache.put(sample_source(key));
    CHECK(cache.sources("copy").at(0).key == key);
  }
  CHECK(cache.sources("copy").size() == 3);
}

TEST_CASE_FIXTURE(Scratch, "results without their source or device are refused") {
  Cache cache(path, writing);
  const auto put = [&] { put_one(cache, sample_task(), sample_measurement(0)); };
  CHECK(contains(error_of(put), "lacks their source"));
  cache.put(sample_source());
  CHECK(contains(error_of(put), "lacks their device"));
  CHECK(cache.tasks("copy").empty());
}

TEST_CASE_FIXTURE(Scratch, "a limited read is an even sample that includes the fastest") {
  Cache cache(path, writing);
  fill(cache, 1000);
  Measurement fastest = sample_measurement(777);
  fastest.time_us = 1;
  put_one(cache, sample_task(), fastest);
  std::vector<double> times;
  for (const Measurement& m : cache.measurements(sample_task(), 4)) times.push_back(*m.time_us);
  CHECK(times == std::vector<double>{100, 350, 600, 1});
  for (const std::size_t limit : {0, 1, 7, 999, 1000, 5000}) {
    const auto sample = cache.measurements(sample_task(), limit);
    CHECK(sample.size() == std::min<std::size_t>(limit, 1000));
    CHECK(std::ranges::count(sample, fastest.params, &Measurement::params) == (limit > 0 ? 1 : 0));
  }
}

TEST_CASE_FIXTURE(Scratch, "equal code and files are stored once, and only while they are used") {
  const auto blobs = [&] { return run_sql(path, "SELECT count(*) FROM blobs"); };
  Cache cache(path, writing);
  fill(cache);
  CHECK(blobs() == "4");
  cache.put(sample_task(2048), sample_verdict(1), sample_code(), {});
  cache.put(sample_source("v2"));  // Shares its header with v1.
  CHECK(blobs() == "5");
  cache.remove_verdict(sample_task());
  CHECK_FALSE(cache.verdict(sample_task()));
  CHECK(cache.code(sample_task(2048)) == sample_code());
  cache.put(sample_task(2048), sample_verdict(1), Code{"other", "other"}, {});
  CHECK(blobs() == "4");
}

TEST_CASE_FIXTURE(Scratch, "a summary counts failures and marks versions superseded at one path") {
  Cache cache(path, writing);
  fill(cache);
  Measurement wrong = sample_measurement(9);
  wrong.status = "wrong";
  put_one(cache, sample_task(), wrong);
  Source elsewhere = sample_source("v2");
  elsewhere.path = "/elsewhere/copy.kt";
  cache.put(elsewhere);
  const TaskSummary summary = cache.summaries().at(0);
  CHECK(summary.measurements == 4);
  CHECK(summary.failures == 1);
  CHECK(summary.verdict == sample_verdict(0));
  CHECK_FALSE(summary.superseded);
  cache.put(sample_source("v3"));
  CHECK(cache.summaries().at(0).superseded);
}

TEST_CASE_FIXTURE(Scratch, "removing tasks takes what only they used and gives the space back") {
  Cache cache(path, writing);
  fill(cache, 3000);
  cache.put(sample_source("v2"));
  put_one(cache, sample_task(1, "v2"), sample_measurement(0));
  cache.compact();
  const auto size = fs::file_size(path);
  CHECK(cache.remove_tasks([](const TaskSummary& task) { return task.superseded; }).size() == 1);
  cache.compact();
  CHECK(fs::file_size(path) < size / 4);
  CHECK(cache.tasks("copy") == std::vector{sample_task(1, "v2")});
  CHECK(cache.sources("copy").size() == 1);
  CHECK(cache.devices().size() == 1);
}

}  // namespace tuner::storage::test
