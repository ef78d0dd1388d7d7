#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <nlohmann/json.hpp>

#include "tests/storage/samples.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/support/error.hpp"

namespace tuner::storage::test {
namespace {

// Sends standard output to a file while it lives.
class Redirection {
 public:
  explicit Redirection(const std::filesystem::path& path) : saved_(::dup(STDOUT_FILENO)) {
    std::fflush(stdout);
    const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600));
    ::dup2(file.get(), STDOUT_FILENO);
  }
  ~Redirection() { ::dup2(saved_.get(), STDOUT_FILENO); }

 private:
  Descriptor saved_;
};

// Holds a superseded version of copy with a verdict, and the latest version on two devices.
struct Command : Scratch {
  Command() {
    Cache cache(path, writing);
    fill(cache, 500);
    cache.put(sample_source("v2"));
    cache.put(sample_device("a100"));
    Task task = sample_task(2048, "v2");
    put_one(cache, task, sample_measurement(1));
    task.device_key = "a100";
    put_one(cache, task, {.params = "{}", .status = "wrong"});
  }

  std::string run(cli::Arguments arguments) {
    const auto output = folder.path() / "output";
    arguments.insert(arguments.end(), {"--cache", path.string()});
    {
      const Redirection redirection(output);
      cli::cache_command(arguments);
    }
    return read_file(output, 1 << 20);
  }

  Json json(cli::Arguments arguments) {
    arguments.emplace_back("--json");
    return Json::parse(run(std::move(arguments)));
  }
};

}  // namespace

TEST_CASE_FIXTURE(Command, "list shows each task under its version") {
  const std::string text = run({"list"});
  CHECK(contains(text, "copy (/kernels/copy.kt, version v1, superseded)"));
  CHECK(contains(text, "NVIDIA h100  n=1024 T=float  cold       500       0"));
  CHECK(contains(text, "100.0 us  BLOCK=0 ALIGN=true\n"));
  CHECK(contains(text, "502 measurements and 1 verdict"));
  const Json tasks = json({"list", "kernels/copy.kt"})["tasks"];
  CHECK(tasks.size() == 3);
  CHECK(tasks[0]["failures"] == 1);
  CHECK(tasks[0]["best"].is_null());
  CHECK(tasks[2]["sizes"]["n"] == 1024);
  CHECK(tasks[2]["best"]["time_us"] == 100.0);
  CHECK_THROWS_AS(run({"list", "fill"}), NoResult);
}

TEST_CASE_FIXTURE(Command, "dump and merge carry a cache whole") {
  const std::string dump = folder.path() / "tuning.json";
  CHECK(run({"dump", "-o", dump}).empty());
  CHECK(json({"dump", "--verdicts"})["tasks"].size() == 2);  // The verdict and the failure.
  path = folder.path() / "other.db";
  CHECK(json({"merge", dump})["measurements"]["added"] == 502);
  CHECK(contains(run({"merge", dump}), "verdicts: 0 added, 0 replaced, 1 known"));
  CHECK(run({"dump"}) == read_file(dump, 1 << 20));
}

TEST_CASE_FIXTURE(Command, "dump overwrites neither the cache nor, from a missing one, a dump") {
  CHECK_THROWS_AS(run({"dump", "-o", path.string()}), InputError);
  const std::string dump = file("tuning.json", "precious");
  path = folder.path() / "absent.db";
  CHECK_THROWS_AS(run({"dump", "-o", dump}), NoResult);
  CHECK(files().at("tuning.json") == "precious");
}

TEST_CASE_FIXTURE(Command, "prune removes superseded versions, and filters only narrow that") {
  CHECK(json({"prune"})["removed"].empty());  // The superseded version has the last verdict.
  Cache(path, writing).put(sample_task(2048, "v2"), sample_verdict(1), sample_code(), {});
  const auto would_remove = [&](cli::Arguments filters) {
    filters.insert(filters.begin(), {"prune", "--dry-run"});
    return json(filters)["removed"].size();
  };
  CHECK(would_remove({}) == 1);
  CHECK(would_remove({"--template", "copy.kt"}) == 1);
  CHECK(would_remove({"--gpu", "NVIDIA a100"}) == 0);
  CHECK(would_remove({"--all"}) == 3);
  CHECK(would_remove({"--all", "--template", "fill"}) == 0);
  CHECK(would_remove({"--all", "--gpu", "NVIDIA a100"}) == 1);
  CHECK(would_remove({"--all", "--older-than", "30d"}) == 2);
  const Json result = json({"prune"});
  CHECK(result["removed"][0]["source"] == "v1");
  CHECK(result["freed_bytes"] > 0);
  CHECK(json({"list"})["tasks"].size() == 2);
  CHECK(contains(run({"prune"}), "nothing to remove"));
  CHECK(contains(run({"prune", "--all"}), "removed 2 measurements and 1 verdict"));
}

TEST_CASE_FIXTURE(Command, "list and prune make no cache where there is none") {
  path = folder.path() / "absent.db";
  CHECK(json({"list"})["tasks"].empty());
  CHECK(json({"prune"})["removed"].empty());
  CHECK_FALSE(files().contains("absent.db"));
}

TEST_CASE_FIXTURE(Command, "each action has help, and bad arguments are refused") {
  for (const std::string action : {"list", "dump", "merge", "prune"}) {
    CHECK(contains(run({"--help"}), action));
    CHECK(contains(run({action, "--help"}), "Usage: tuner cache " + action));
  }
  CHECK_THROWS_AS(run({}), InputError);
  CHECK_THROWS_AS(run({"clean"}), InputError);
  CHECK_THROWS_AS(run({"merge"}), InputError);
  for (const char* age : {"30", "d", "-1d", "nand", "1 year"}) {
    CHECK_THROWS_AS(run({"prune", "--older-than", age}), InputError);
  }
}

}  // namespace tuner::storage::test
