#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "storage/base64.hpp"
#include "storage/objective.hpp"
#include "storage/schema.hpp"
#include "tests/storage/samples.hpp"

namespace tuner::storage::test {
namespace fs = std::filesystem;
namespace {

std::string dump_of(const fs::path& path, const DumpFilter& filter = {}) {
  return Cache(path, reading).dump(filter);
}

std::string merged(const std::vector<fs::path>& inputs) {
  const Scratch scratch;
  Cache cache(scratch.path, writing);
  cache.merge(inputs);
  return cache.dump();
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  REQUIRE(contains(text, from));
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// Few identities and few times, so that caches filled this way collide and tie.
void fill_randomly(const fs::path& path, std::mt19937& random) {
  const auto pick = [&](int count) { return static_cast<int>(random() % count); };
  Cache cache(path, writing);
  cache.put(Device{"h100", "H100", fmt::format("[{}]", pick(3)), 1 + pick(2)});
  for (int step = 0; step < 20; ++step) {
    Source source = sample_source(pick(2) == 0 ? "v1" : "v2");
    source.files[0].contents = std::to_string(pick(2));
    cache.put(source);
    const Task task = sample_task(pick(2), source.key);
    Measurement measurement = sample_measurement(pick(4));
    measurement.time_us = pick(3);
    measurement.measured_at += pick(2);
    if (pick(8) == 0) measurement.details = R"({"checks":2})";
    put_one(cache, task, measurement);
    if (pick(4) == 0) cache.put(task, sample_verdict(pick(2)), {std::to_string(pick(2)), ""}, {});
    if (pick(8) == 0) cache.remove_verdict(task);
    if (pick(8) == 0) cache.put_finished_search(task, std::to_string(pick(3)));
  }
}

}  // namespace

TEST_CASE("base64 has the standard form, and nothing else is taken for it") {
  CHECK(to_base64("").empty());
  CHECK(to_base64("f") == "Zg==");
  CHECK(to_base64("fo") == "Zm8=");
  CHECK(to_base64("foo\xfb\xff\xff") == "Zm9v+///");
  CHECK(from_base64("Zm8=") == "fo");
  for (const char* bad : {"Zg", "Z", "Zm8=x", "Zm 8", "===="}) CHECK_FALSE(from_base64(bad));
}

TEST_CASE_FIXTURE(Scratch, "a cache and a dump of every format ever released open whole") {
  const fs::path fixtures = TUNER_STORAGE_FIXTURES;
  fill_cache();
  const std::string expected = dump_of(path);
  for (int format = 1; format <= current_format; ++format) {
    const auto copy = [&](const char* type) {
      const std::string name = fmt::format("format-{}.{}", format, type);
      return file(name, read_file(fixtures / name, 1 << 20));
    };
    CHECK(dump_of(copy("json")) == expected);
    CHECK(dump_of(copy("db")) == expected);
    CHECK(Cache(copy("db"), writing).dump() == expected);
  }
  CHECK(read_file(fixtures / fmt::format("format-{}.json", current_format), 1 << 20) == expected);
}

TEST_CASE_FIXTURE(Scratch, "a verdict for energy of format 1 moves to a task of its own") {
  const fs::path fixtures = TUNER_STORAGE_FIXTURES;
  const fs::path database = file("old.db", read_file(fixtures / "format-1.db", 1 << 20));
  run_sql(database, R"(UPDATE verdicts SET details = '{"energies":0.002}')");
  const fs::path dump = file(
      "old.json", replaced(read_file(fixtures / "format-1.json", 1 << 20), "noise", "energies"));
  const auto check = [](const Cache& cache) {
    CHECK_FALSE(cache.verdict(sample_task()));
    CHECK(cache.measurements(sample_task()).size() == 3);
    CHECK(cache.verdict(for_objective(sample_task(), "energy")).value_or(Verdict{}).time_us == 100);
    CHECK(cache.code(for_objective(sample_task(), "energy")) == sample_code());
    CHECK(cache.paths("copy") == std::vector{sample_source().path});
  };
  check(Cache(dump, reading));
  check(Cache(database, reading));
  CHECK(run_sql(database, "PRAGMA user_version") == "1");
  check(Cache(database, writing));
  CHECK(run_sql(database, "PRAGMA user_version") == std::to_string(current_format));
  CHECK(dump_of(database) == dump_of(dump));
}

TEST_CASE_FIXTURE(Scratch, "one more measurement adds one line to a dump") {
  Cache cache(path, writing);
  fill(cache);
  const std::string before = cache.dump();
  put_one(cache, sample_task(), sample_measurement(10));
  std::string after = cache.dump();
  const std::size_t at = after.find(R"({"BLOCK":10,"ALIGN":true})");
  const std::size_t start = after.rfind('\n', at);
  CHECK(after.erase(start, after.find('\n', at) - start) == before);
}

TEST_CASE("any bytes in any field survive a dump") {
  using namespace std::string_literals;
  const std::vector<std::string> texts = {"",
                                          "\n",
                                          "a\r\nb\n",
                                          "\xff\xfe",
                                          "a\0b"s,
                                          "\xEF\xBB\xBF{}",
                                          "é\"\\\t",
                                          "null",
                                          "'; --",
                                          R"({"z":1,"a":[1.5,"é"]})",
                                          R"({"a": 1.0e5})",
                                          R"({"a":1,"a":2})",
                                          "1e999",
                                          "{}\0"s,
                                          std::string(64, '[') + std::string(64, ']'),
                                          std::string(9999, '[') + std::string(9999, ']')};
  for (const std::string& text : texts) {
    CAPTURE(text.substr(0, 80));
    const Scratch scratch;
    const Device device{text, text, text, 1};
    const Source source{text, text, text, {{text, text}}, 2};
    const Task task{text, text, text, text, text};
    const Measurement measurement{text, text, text, 0.1 + 0.2, 1e-320, 1e300, text, text, 3};
    const Verdict verdict{text, 1.0 / 3, text, text, 4};
    Cache cache(scratch.path, writing);
    cache.put(device);
    cache.put(source);
    cache.put(task, verdict, {text, text}, {&measurement, 1});
    cache.put_finished_search(task, text);
    const Cache copy(scratch.file("tuning.json", cache.dump()), reading);
    CHECK(copy.devices() == std::vector{device});
    CHECK(copy.sources(text) == std::vector{source});
    CHECK(copy.measurements(task) == std::vector{measurement});
    CHECK(copy.verdict(task) == verdict);
    CHECK(copy.code(task) == Code{text, text});
    CHECK(copy.has_finished_search(task, text));
  }
}

TEST_CASE("merging is idempotent and does not depend on order or form") {
  std::mt19937 random(7);
  for (int round = 0; round < 10; ++round) {
    const Scratch scratch;
    std::vector<fs::path> inputs;
    for (const char* name : {"a", "b", "c"}) {
      fill_randomly(inputs.emplace_back(scratch.folder.path() / name), random);
    }
    const std::string expected = merged(inputs);
    while (std::ranges::next_permutation(inputs).found) CHECK(merged(inputs) == expected);
    const fs::path dump = scratch.file("all.json", expected);
    CHECK(merged({dump}) == expected);
    CHECK(merged({dump, inputs[1], dump}) == expected);
    Cache first(inputs[0], writing);
    first.merge(std::vector{scratch.file("c.json", dump_of(inputs[2])), inputs[1], inputs[0]});
    CHECK(first.dump() == expected);
  }
}

TEST_CASE_FIXTURE(Scratch, "an old dump undoes neither a new measurement nor a withdrawal") {
  Cache cache(path, writing);
  fill(cache);
  const std::vector old = {file("old.json", cache.dump())};
  Measurement failure = sample_measurement(0);
  failure.status = "crashed";
  put_one(cache, sample_task(), failure);
  cache.remove_verdict(sample_task());
  const MergeCounts counts = cache.merge(old);
  CHECK(counts.measurements.skipped == 3);
  CHECK(counts.verdicts.skipped == 1);
  CHECK(cache.measurements(sample_task()).at(0).status == "crashed");
  CHECK_FALSE(cache.verdict(sample_task()));
  cache.put(sample_task(), sample_verdict(1), sample_code(), {});
  CHECK(merged({path, old[0]}) == cache.dump());
}

TEST_CASE_FIXTURE(Scratch, "a dump with CRLF and a BOM reads as its cache, and is never written") {
  fill_cache();
  const fs::path dump = file("tuning.json", "\xEF\xBB\xBF" + replaced(dump_of(path), "\n", "\r\n"));
  const auto before = files();
  CHECK(dump_of(dump) == dump_of(path));
  CHECK(contains(error_of([&] { const Cache cache(dump, writing); }), "a dump can only be read"));
  CHECK(files() == before);
}

TEST_CASE_FIXTURE(Scratch, "a dump can be narrowed to templates and to verdicts") {
  Cache cache(path, writing);
  fill(cache);
  cache.put(sample_device("a100"));
  cache.put(sample_source("v1", "fill"));
  cache.put(sample_source("v2"));
  cache.put(sample_source("v3"));
  put_one(cache, sample_task(7, "v2"), sample_measurement(0));
  const Cache named(file("named.json", cache.dump({.template_names = {"fill"}})), reading);
  CHECK(named.sources("fill").size() == 1);
  CHECK(named.sources("copy").empty());
  const Cache winners(file("winners.json", cache.dump({.verdicts_only = true})), reading);
  CHECK(winners.devices() == std::vector{sample_device()});
  CHECK(winners.tasks("copy") == std::vector{sample_task()});
  CHECK(winners.sources("copy").size() == 2);
  CHECK(winners.sources("copy").at(0).key == "v3");
  CHECK(winners.code(sample_task()) == sample_code());
  CHECK(winners.measurements(sample_task()) == std::vector{sample_measurement(0)});
}

TEST_CASE_FIXTURE(Scratch, "a merge with one bad input names the fault and changes nothing") {
  fill_cache();
  const std::string good = dump_of(path);
  Cache cache(folder.path() / "target.db", writing);
  const std::string empty = cache.dump();
  const auto error_with = [&](const fs::path& input) {
    const std::string error = error_of([&] { cache.merge(std::vector{path, input}); });
    CHECK(cache.dump() == empty);
    return error;
  };
  const std::vector<std::pair<std::string, const char*>> faults = {
      {good.substr(0, good.size() / 2), "parse error at line"},
      {replaced(good, "  \"tasks\"", "<<<<<<< HEAD\n  \"tasks\""), "parse error at line"},
      {replaced(good, "\"tuner_cache\": 2", "\"tuner_cache\": 3"), "has format 3"},
      {replaced(good, "102.0", "\"slow\""), "tasks[0].measurements[2]: \"time_us\""},
      {replaced(good, "\"path\"", "\"route\""), "sources[0]: \"path\" is missing"},
      {replaced(good, "_base64\": \"", "_base64\": \"?"), "is not base64"},
      {replaced(good, "1767268800", "9223372036854775807"), "is no time"},
      {replaced(good, "\"device\": \"h100\"", "\"device\": \"b200\""), "lacks their device"},
      {replaced(good, "\"tasks\"", "\"jobs\""), "no such section"},
      {replaced(good, "132", std::string(100000, '[')), "nested too deeply"},
      {R"({"tuner_cache": 1, "tasks": {}})", "not a list"},
      {R"({"tuner_cache": 1, "tasks": [7]})", "not an object"},
      {R"({"device_name": "A100"})", "not a tuner cache"},
      {"{}", "not a tuner cache"},
      {"", "is empty"}};
  for (const auto& [text, cause] : faults) {
    const std::string error = error_with(file("bad.json", text));
    CAPTURE(error);
    CHECK(contains(error, cause));
  }
  CHECK(contains(error_with(folder.path() / "absent"), "No such file"));
}

TEST_CASE_FIXTURE(Scratch, "a dump damaged at random is refused or reads as a sound cache") {
  fill_cache();
  const std::string good = dump_of(path);
  constexpr std::string_view symbols = "{}[]\",:0-e\\ \xff";
  std::mt19937 random(3);
  for (int round = 0; round < 300; ++round) {
    std::string text = good;
    text.replace(random() % text.size(), random() % 8, 1, symbols[random() % symbols.size()]);
    std::string again;
    if (!error_of([&] { again = dump_of(file("bad.json", text)); }).empty()) continue;
    CHECK(dump_of(file("again.json", again)) == again);
  }
}

}  // namespace tuner::storage::test
