#include "tests/tune/scripted_host.hpp"

#include <deque>
#include <thread>

#include "tuner/language/parse.hpp"
#include "tuner/workers/resources.hpp"

namespace tuner::scripted {
namespace {

// P is an argument, so one compile serves all its values and no two run alike.
constexpr const char* source = R"(
#pragma tuner size   n = 64
#pragma tuner require n <= 256
#pragma tuner in     int x[n] = i
#pragma tuner out    int y[n]
#pragma tuner launch k<<<n, 1>>>(y, x, P)
#pragma tuner expect y[i] = x[i] + 1
__global__ void k(int* y, const int* x, int) { y[blockIdx.x] = x[blockIdx.x] + 1; }
)";

// Passes each request on to a real worker, and rewrites the reply.
class ScriptedWorker final : public Worker {
 public:
  ScriptedWorker(std::unique_ptr<Worker> real, Script& script)
      : real_(std::move(real)), script_(script) {}

  void send(std::string_view message) override {
    requests_.push_back(decode_request(std::string(message)));
    real_->send(message);
  }

  std::optional<std::string> receive() override {
    std::optional<std::string> message = real_->receive();
    if (!message) return std::nullopt;
    Reply reply = decode_reply(std::move(*message));
    std::visit([&](const auto& request) { rewrite(request, reply); }, requests_.front());
    requests_.pop_front();
    return encode(reply);
  }

  void add_interests(std::vector<pollfd>& interests) const override {
    real_->add_interests(interests);
  }
  [[nodiscard]] bool hung_up() const override { return real_->hung_up(); }
  Death reap() override { return real_->reap(); }
  void kill() override { real_->kill(); }
  std::string take_errors() override { return real_->take_errors(); }

 private:
  template <class Kind>
  void rewrite(const Kind& request, Reply& reply) {
    if constexpr (std::is_same_v<Kind, request::Prepare>) {
      if (script_.wait_s > 0 && request.judging.memory_share < 1) {
        std::this_thread::sleep_for(std::chrono::duration<double>(script_.wait_s));
        // More than that, so that the speed of this machine plays no part.
        reply.seconds_waiting = 100 * script_.wait_s;
      }
    }
    if constexpr (requires { request.runnable; }) {
      const int p = std::stoi(request.runnable.owner.substr(std::size("P=") - 1));
      if (std::is_same_v<Kind, request::Measure>)
        reply.time_us = script_.search_us(script_.measured.emplace_back(p));
      if (std::is_same_v<Kind, request::Sample>) {
        const int batch = script_.batches[p]++;
        reply.time_us = script_.final_us ? script_.final_us(p, batch) : script_.search_us(p);
      }
      if (std::is_same_v<Kind, request::Sustain>) reply.time_us = script_.sustained_us(p);
      if (script_.fails(p, requests_.front())) reply.outcome = {Status::wrong, "as scripted"};
    }
  }

  std::unique_ptr<Worker> real_;
  Script& script_;
  std::deque<Request> requests_{request::Open{}};  // The first stands for the greeting.
};

class ScriptedHost final : public Host {
 public:
  explicit ScriptedHost(Script& script) : script_(script) {}

  std::unique_ptr<Worker> start_compiler(const std::string& kind) override {
    return real_->start_compiler(kind);
  }
  std::unique_ptr<Worker> start_device(const std::string& device) override {
    return std::make_unique<ScriptedWorker>(real_->start_device(device), script_);
  }

 private:
  std::shared_ptr<Host> real_ = local_host(TUNER_PROGRAM);
  Script& script_;
};

}  // namespace

TuningResult Tuning::run(const std::string& values) {
  script.measured.clear();
  script.batches.clear();
  const Template kt = parse_text("#pragma tuner param P = " + values + source, "scripted.kt");
  storage::Cache cache(folder_.path() / "cache.db", storage::Cache::Access::write);
  const DeviceGroup group{.addresses = {{std::make_shared<ScriptedHost>(script), "cpu"}}};
  TuningResult result;
  tune(kt, cache, options, ComputeResources{{group}}, {},
       [&](TuningResult each) { result = std::move(each); });
  return result;
}

}  // namespace tuner::scripted
