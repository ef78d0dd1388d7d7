#include <doctest/doctest.h>
#include <fmt/core.h>

#include "storage/losses.hpp"
#include "storage/objective.hpp"
#include "tests/storage/samples.hpp"

namespace tuner::storage::test {
namespace {

Measurement judged(const std::string& status, int checks, const std::string& more = "") {
  Measurement measurement = sample_measurement(0);
  measurement.status = status;
  measurement.details = fmt::format(R"({{"checks":{}{}}})", checks, more);
  return measurement;
}

Verdict passed(int block, int checks) {
  Verdict verdict = sample_verdict(block);
  verdict.details = fmt::format(R"({{"checks":{}}})", checks);
  return verdict;
}

Task by_method(const std::string& method) {
  Task task = sample_task();
  task.method = method;
  return task;
}

struct Prepared : Scratch {
  Prepared() { prepare(cache); }
  void take(const Prepared& other) { cache.merge({&other.path, 1}); }
  [[nodiscard]] std::string status() const {
    return cache.measurements(sample_task()).at(0).status;
  }

  Cache cache{path, writing};
};

// The status that stands, which must be the same after a second put and after a merge either way.
std::string standing(const Measurement& earlier, Measurement later) {
  later.measured_at += 100;
  Prepared one;
  Prepared other;
  Prepared both;
  put_one(one.cache, sample_task(), earlier);
  put_one(other.cache, sample_task(), later);
  both.take(other);
  both.take(one);
  CHECK(both.cache.dump() == [&] {
    Prepared reversed;
    reversed.take(one);
    reversed.take(other);
    return reversed.cache.dump();
  }());
  put_one(one.cache, sample_task(), later);
  CHECK(one.status() == both.status());
  return both.status();
}

}  // namespace

TEST_CASE("a fault outlasts a later pass of the same checks, but not of later ones") {
  for (const std::string status : {"wrong", "unwritten", "out-of-bounds", "crashed"}) {
    CHECK(standing(judged(status, 2), judged("ok", 2)) == status);
    CHECK(standing(judged(status, 2), judged("ok", 1)) == status);
    CHECK(standing(judged(status, 2), judged("timeout", 2)) == status);
    CHECK(standing(judged(status, 1), judged("ok", 2)) == "ok");
  }
}

TEST_CASE("a failure that gave no wrong answer gives way to a later pass") {
  for (const std::string status : {"timeout", "compile-error", "cannot-launch"})
    CHECK(standing(judged(status, 2), judged("ok", 2)) == "ok");
}

TEST_CASE("a fault at another size stands until the require lines change") {
  const Measurement fault = judged("wrong", 2, R"(,"requires":"a","size_requirements":["a"])");
  CHECK(standing(fault, judged("ok", 2, R"(,"requires":"a")")) == "wrong");
  CHECK(standing(fault, judged("ok", 2, R"(,"requires":"b")")) == "ok");
}

TEST_CASE("a winner's fault counts however it was timed, but only on its data") {
  const auto fails_with = [](const Task& task, int checks) {
    Prepared holder;
    put_one(holder.cache, task, judged("wrong", checks));
    return holder.cache.has_failed(sample_task(), passed(0, 2));
  };
  CHECK(fails_with(sample_task(), 2));
  CHECK(fails_with(by_method(R"({"l2":"warm"})"), 2));
  CHECK(fails_with(for_objective(sample_task(), "energy"), 2));
  CHECK_FALSE(fails_with(by_method(R"({"l2":"warm"})"), 1));
  CHECK_FALSE(fails_with(by_method(R"({"l2":"cold","arrays":"ab"})"), 2));
  CHECK_FALSE(fails_with(sample_task(7), 2));
}

TEST_CASE("a merge prefers a sound verdict, and then one of later checks, to a faster one") {
  for (const bool by_fault : {true, false}) {
    Prepared fast;
    Prepared slow;
    fast.cache.put(sample_task(), passed(0, by_fault ? 2 : 1), sample_code(), {});
    slow.cache.put(sample_task(), passed(50, 2), sample_code(), {});
    if (by_fault) put_one(slow.cache, by_method(R"({"l2":"warm"})"), judged("wrong", 2));
    slow.take(fast);
    CHECK(slow.cache.verdict(sample_task()) == passed(50, 2));
    fast.take(slow);
    CHECK(fast.cache.verdict(sample_task()) == passed(50, 2));
  }
}

TEST_CASE("a verdict or a fault is lost unless something has taken its place") {
  Prepared before;
  before.cache.put(sample_task(), passed(5, 2), sample_code(), {});
  put_one(before.cache, sample_task(), judged("wrong", 2));
  Prepared after;
  after.cache.put(sample_task(7), passed(5, 2), sample_code(), {});
  CHECK(losses_between(before.cache, after.cache).verdicts == 1);
  CHECK(losses_between(before.cache, after.cache).faults == 1);
  after.take(before);
  after.cache.put(sample_task(), passed(6, 2), sample_code(), {});
  CHECK(losses_between(before.cache, after.cache).verdicts == 0);
  CHECK(losses_between(before.cache, after.cache).faults == 0);
  after.cache.remove_verdict(sample_task());
  CHECK(losses_between(before.cache, after.cache).verdicts == 0);
}

}  // namespace tuner::storage::test
