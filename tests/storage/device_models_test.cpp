#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/storage/samples.hpp"

namespace tuner::storage::test {

TEST_CASE("an old cache that has one model under two keys opens with all results under one") {
  const Scratch scratch;
  std::filesystem::copy_file(TUNER_STORAGE_FIXTURES "/format-1.db", scratch.path);
  permissions(scratch.path, std::filesystem::perms::owner_all);
  const auto properties = [](long mebibytes) {
    return fmt::format(R"({{"arch":80,"sm_count":108,"memory_bytes":{}}})", mebibytes << 20);
  };
  // The fixture's task is now under the second key, and a task for another size under the first.
  run_sql(scratch.path,
          fmt::format("UPDATE devices SET properties = '{}';"
                      "INSERT INTO devices SELECT 'a', name, '{}', stored_at, '' FROM devices;"
                      "INSERT INTO tasks (template, source, device, problem, method)"
                      " SELECT template, source, 'a', '{{\"n\":7}}', method FROM tasks LIMIT 1",
                      properties(40514), properties(40441)));
  const Cache original(TUNER_STORAGE_FIXTURES "/format-1.db", reading);
  const Task before = original.tasks("copy").at(0);
  REQUIRE(original.verdict(before));
  Task after = before;
  after.device_key = "a";

  for (const Cache::Access access : {reading, writing, reading}) {
    const auto files = scratch.files();
    {
      const Cache cache(scratch.path, access);
      CHECK(cache.devices().size() == 1);
      CHECK(cache.tasks("copy").size() == 2);
      CHECK(cache.verdict(after) == original.verdict(before));
      CHECK(cache.code(after) == original.code(before));
      CHECK(cache.measurements(after) == original.measurements(before));
    }
    CHECK((scratch.files() == files) == (access == reading));
  }
}

}  // namespace tuner::storage::test
