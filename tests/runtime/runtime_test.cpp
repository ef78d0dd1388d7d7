// libtuner on the cpu device, through its installed header alone. tests/export has its GPU side.

#include <doctest/doctest.h>

#include <cstdlib>
#include <fstream>
#include <thread>
#include <tuner/runtime.hpp>

namespace {

namespace fs = std::filesystem;
namespace rt = tuner::runtime;
using Origin = rt::Choice::Origin;

const fs::path blend = TUNER_RUNTIME_TEMPLATE;

struct Folder {
  Folder() {
    std::string name = fs::temp_directory_path() / "tuner-runtime-XXXXXX";
    path = ::mkdtemp(name.data());
  }
  ~Folder() { fs::remove_all(path); }

  fs::path path;
};
const Folder folder;

rt::TuneOptions tune_options() {
  return {.cache = folder.path / "cache.db",
          .device = rt::Device::cpu(),
          .fixed = {{"T", "float"}},
          .strategy = "exhaustive",
          .cold_l2 = false};
}

// A tuning that is cancelled once something has been measured, and then finished.
struct Tuned {
  Tuned() {
    rt::TuneOptions options = tune_options();
    options.on_progress = [](const rt::Progress& progress) { return progress.done == 0; };
    try {
      rt::tune(blend, options);
    } catch (const rt::Cancelled&) {
      was_cancelled = true;
    }
    options.on_progress = [this](const rt::Progress& progress) {
      reports.push_back(progress);
      return true;
    };
    result = rt::tune(blend, options).at(0);
  }

  bool was_cancelled = false;
  std::vector<rt::Progress> reports;
  rt::TuneResult result;
};

const Tuned& tuned() {
  static const Tuned once;
  return once;
}

rt::Options options_for(rt::OnMiss on_miss = rt::OnMiss::nearest) {
  tuned();
  return {tune_options().cache, rt::Device::cpu(), {{"T", "float"}}, on_miss};
}

rt::Kernel ready(const rt::Options& options) {
  rt::Kernel kernel(blend, options);
  const float offset = 10;
  kernel.set_constant("offset", &offset, 1);
  return kernel;
}

bool is_right(const rt::Kernel& kernel, std::size_t n) {
  std::vector<float> x(n);
  std::vector<float> y(n);
  std::vector<float> expected(n);
  for (std::size_t i = 0; i < n; ++i) {
    x[i] = static_cast<float>(i);
    expected[i] = 3 * x[i] + 10.5F;
  }
  std::vector<char> workspace(kernel.workspace_bytes({n}));
  kernel.launch({n}, {x.data(), 3, y.data()}, nullptr, {workspace.data(), workspace.size()});
  return y == expected;
}

// The message, which is empty if nothing was thrown.
template <class Error>
std::string thrown(const std::function<void()>& action) try {
  action();
  return "";
} catch (const Error& error) {
  return error.what();
}

template <class Error = rt::InputError>
void check_refused(std::string_view reason, const std::function<void()>& action) {
  const std::string message = thrown<Error>(action);
  INFO(reason, " in ", message);
  CHECK(message.find(reason) != std::string::npos);
}

}  // namespace

TEST_CASE("tuning gives every variant's status, and a winner that is right") {
  const rt::TuneResult& result = tuned().result;
  CHECK(result.sizes == std::vector<std::int64_t>{256});
  CHECK(result.fixed == rt::Macros{{"T", "float"}});
  REQUIRE(result.variants.size() == 4);
  for (const rt::TuneResult::Variant& variant : result.variants)
    CHECK(variant.status == (variant.params.at("SKIP") == "0" ? "ok" : "unwritten"));
  CHECK(result.best.value().params.at("SKIP") == "0");
}

TEST_CASE("the callback sees the progress, and can cancel without losing what is done") {
  CHECK(tuned().was_cancelled);
  CHECK(tuned().result.reused > 0);
  const rt::Progress& last = tuned().reports.at(tuned().reports.size() - 1);
  CHECK(last.stage == rt::Progress::Stage::final);
  CHECK(last.done == 4);
  CHECK(last.failed == 2);
  CHECK(last.best_time_us > 0);
  CHECK(rt::tune(blend, tune_options()).at(0).measured == 0);
}

TEST_CASE("a lookup gives the verdict, with launches for the size asked") {
  const rt::Kernel kernel(blend, options_for());
  const rt::Choice exact = kernel.lookup({256});
  CHECK(exact.origin == Origin::tuned);
  CHECK(exact.params == tuned().result.best->params);
  CHECK(exact.time_us == tuned().result.best->time_us);
  const rt::Choice near = kernel.lookup({960});
  CHECK(near.origin == Origin::nearest);
  CHECK(near.tuned_sizes == std::vector<std::int64_t>{256});
  CHECK(near.launches.at(0).grid[0] * near.launches.at(0).block[0] == 960);
  check_refused<rt::NoResult>("n=13", [&] { static_cast<void>(kernel.lookup({13})); });
}

TEST_CASE("a stored device and a stored template can be named") {
  rt::Options options = options_for();
  options.device = rt::Device::named(tuned().result.best->device);
  const rt::Kernel kernel("blend", options);
  CHECK(kernel.lookup({256}).origin == Origin::tuned);
  check_refused("can only look up", [&] { is_right(kernel, 256); });
}

TEST_CASE("launches are right at any size, from many threads") {
  const rt::Kernel kernel = ready(options_for());
  std::array<std::size_t, 5> sizes = {0, 1, 256, 256, 1001};
  std::array<bool, 5> right{};
  {
    std::vector<std::jthread> threads(sizes.size());
    for (std::size_t at = 0; at < sizes.size(); ++at)
      threads[at] = std::jthread([&, at] { right[at] = is_right(kernel, sizes[at]); });
  }
  CHECK(right == std::array{true, true, true, true, true});
}

TEST_CASE("the caller chooses what a miss does") {
  const rt::Kernel strict = ready(options_for(rt::OnMiss::fail));
  CHECK(is_right(strict, 256));
  check_refused<rt::NoResult>("n=255", [&] { is_right(strict, 255); });

  const rt::Kernel plain = ready(options_for(rt::OnMiss::use_default));
  CHECK(plain.lookup({256}).origin == Origin::tuned);
  CHECK(plain.lookup({255}).origin == Origin::default_configuration);
  CHECK(plain.lookup({255}).params.at("BLOCK") == "32");
  CHECK(is_right(plain, 255));
}

TEST_CASE("a foreign file for a cache gives the default or an error, and is left as it is") {
  rt::Options options = options_for();
  options.cache = folder.path / "notes.txt";
  std::ofstream(options.cache) << "no cache";
  const rt::Kernel kernel = ready(options);
  CHECK(is_right(kernel, 100));
  CHECK(kernel.lookup({256}).origin == Origin::default_configuration);
  CHECK(kernel.lookup({256}).miss.find("notes.txt") != std::string::npos);
  options.on_miss = rt::OnMiss::fail;
  check_refused("notes.txt", [&] { is_right(ready(options), 256); });
  CHECK(fs::file_size(options.cache) == 8);
}

TEST_CASE("results for other source or other fixed values are not used") {
  rt::Options options = options_for(rt::OnMiss::fail);
  const fs::path edited = folder.path / "blend.kt";
  std::ofstream(edited) << std::ifstream(blend).rdbuf() << "__device__ int added;\n";
  check_refused<rt::NoResult>("other source", [&] { is_right(rt::Kernel(edited, options), 256); });
  options.fixed = {{"T", "double"}};
  check_refused<rt::NoResult>("T=double", [&] { is_right(rt::Kernel(blend, options), 256); });
  options.fixed = {};
  check_refused("'T' has 2 values", [&] { const rt::Kernel kernel(blend, options); });
}

TEST_CASE("arguments are checked against the template") {
  rt::Kernel kernel = ready(options_for());
  alignas(256) std::array<float, 64> memory{};
  float* const data = memory.data();
  const auto refused = [&](std::string_view reason, rt::List<rt::Argument> arguments) {
    check_refused(reason, [&] { kernel.launch({4}, arguments, nullptr, {data + 32, 16}); });
  };
  refused("{const float* x, int gain, float* y}", {data, data});
  refused("'gain' is a value", {data, data, data});
  refused("'x' is a buffer", {1.0F, 1, data});
  refused("pointer to int", {reinterpret_cast<int*>(data), 1, data});
  refused("const pointer", {data, 1, static_cast<const float*>(data)});
  refused("is given double", {data, 1.5, data});
  refused("does not fit", {data, 1L << 40, data});
  refused("has 4 elements", {{data, 3}, 1, data});
  refused("'y' overlaps 'x'", {data, 1, data});
  refused("the workspace overlaps 'y'", {data, 1, data + 32});
  check_refused("has 1 size", [&] { kernel.launch({4, 4}, {}); });
  check_refused("no constant 'x'", [&] { kernel.set_constant("x", data, 1); });
  CHECK(memory == std::array<float, 64>{});
}

TEST_CASE("mistakes in the options of tuning are named") {
  const auto tune_with = [](void (*change)(rt::TuneOptions&)) {
    return [change] {
      rt::TuneOptions options = tune_options();
      change(options);
      rt::tune(blend, options);
    };
  };
  check_refused("unknown strategy", tune_with([](auto& options) { options.strategy = "best"; }));
  check_refused("'m'", tune_with([](auto& options) { options.sizes = {{"m", "1"}}; }));
  check_refused("most_time", tune_with([](auto& options) { options.most_time.emplace(-1); }));
  check_refused<rt::Unavailable>(
      "TUNER_PROGRAM", tune_with([](auto& options) { options.tuner_program = folder.path; }));
  check_refused("no template", [] { rt::tune(folder.path / "none.kt", tune_options()); });
}

TEST_CASE("parameters give each type and the factors of each length") {
  using Role = rt::Parameter::Role;
  const std::vector<rt::Parameter> all = rt::Kernel(blend, options_for()).parameters();
  REQUIRE(all.size() == 4);
  CHECK((all[1].name == "gain" && all[1].role == Role::value && all[1].shape.empty()));
  CHECK((all[2].role == Role::out && all[2].type.kind == rt::Type::Kind::floating));
  CHECK((all[2].bytes == 4 && all[2].shape.at(0).operation == "size"));
  CHECK((all[3].role == Role::constant && all[3].shape.at(0).value == 1));
}

TEST_CASE("a caller's function takes the place of `expect`, and is the baseline") {
  rt::TuneOptions options = tune_options();
  options.cache = folder.path / "reference.db";
  options.params = {{"BLOCK", "32"}, {"SKIP", "0"}};
  float half = 0.5;
  const auto compute = [&](const rt::Reference::Call& call) {
    const auto* x = static_cast<const float*>(call.inputs.at("x").address);
    const auto gain = static_cast<float>(*static_cast<const int*>(call.inputs.at("gain").address));
    const float offset = *static_cast<const float*>(call.inputs.at("offset").address);
    auto* y = static_cast<float*>(call.outputs.at("y").address);
    for (std::int64_t i = 0; i < call.sizes[0]; ++i) y[i] = (gain * x[i]) + offset + half;
  };
  const auto time = [](const rt::Reference::Call&, std::size_t) {
    return std::vector{7.0, 5.0, 6.0};
  };
  std::vector<rt::Explanation> told;
  CHECK(rt::tune(blend, options, {rt::Reference{"mine", "1", compute, time}}, told).at(0).best);
  CHECK(told.at(0).text.find("the speed of mine, which takes 6.00 us") != std::string::npos);
  half = 9;
  CHECK(!rt::tune(blend, options, {rt::Reference{"mine", "2", compute}}, told).at(0).best);
  check_refused("needs a name", [&] { rt::tune(blend, options, {rt::Reference{}}, told); });
}
