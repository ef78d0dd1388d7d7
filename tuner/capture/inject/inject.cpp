// The library that the driver loads into the user's program, since CUDA_INJECTION64_PATH names it.
// It must change nothing that the program can see, so it prints nothing and lets no exception out.

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "tuner/capture/inject/tallies.hpp"
#include "tuner/capture/record/driver_call.hpp"

namespace tuner::capture {
namespace {

#define TUNER_CUPTI_CALL(function) reinterpret_cast<decltype(&(function))>(cupti_symbol(#function))

class Observer {
 public:
  explicit Observer(Settings settings) : settings_(std::move(settings)) {}

  void start();
  void on_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void on_module(const CUpti_ModuleResourceData& module);
  void on_activities(std::uint8_t* buffer, std::size_t bytes);
  void flush(bool is_last);

  template <class Work>
  void attempt(Work work) noexcept {
    try {
      work();
    } catch (const Error& error) {
      log_.write("obstacle", Obstacle{error.message(), error.hint()});
    } catch (const std::exception& error) {
      log_.write("obstacle", Obstacle{error.what()});
    }
  }

 private:
  [[nodiscard]] void* cupti_symbol(const char* name) const;
  void require_cupti(CUptiResult status) const;
  void on_launch(const LaunchCall& launch, const CUpti_CallbackData& call);
  void record(const auto& work);

  Settings settings_;
  Log log_{settings_};
  Recorder recorder_{settings_, log_};
  std::mutex recorder_mutex_;
  Tallies tallies_;
  void* cupti_ = nullptr;
  pid_t process_ = ::getpid();
  std::atomic<int> open_graphs_ = 0;
  std::atomic<bool> has_new_launches_ = false;
};

Observer* observer = nullptr;  // It outlives the program's own destructors, which may call CUDA.

void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) {
  thread_local bool is_our_call = false;
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    const void* module = static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor;
    observer->attempt(
        [&] { observer->on_module(*static_cast<const CUpti_ModuleResourceData*>(module)); });
  } else if (!std::exchange(is_our_call, true)) {
    observer->attempt(
        [&] { observer->on_call(id, *static_cast<const CUpti_CallbackData*>(data)); });
    is_our_call = false;
  }
}

void CUPTIAPI give_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *bytes = 1 << 18;
  *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes));
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                          std::size_t /*room*/, std::size_t bytes) {
  observer->attempt([&] { observer->on_activities(buffer, bytes); });
  std::free(buffer);
}

void* Observer::cupti_symbol(const char* name) const {
  if (void* const address = ::dlsym(cupti_, name)) return address;
  throw Error(std::string("CUPTI has no ") + name);
}

void Observer::require_cupti(CUptiResult status) const {
  if (status == CUPTI_SUCCESS) return;
  if (status == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw Error("another CUPTI client is watching the program, and CUPTI serves only one",
                "run it without Nsight or the program's own profiler");
  }
  const char* name = "an unknown error";
  TUNER_CUPTI_CALL(cuptiGetResultString)(status, &name);
  throw Error(std::string("CUPTI cannot watch the program: ") + name,
              "it must be no newer than the driver, and no older than the GPU");
}

void Observer::start() {
  // A second copy beside the program's own would fail, whether or not that is in use.
  const std::filesystem::path path = std::string(settings_.cupti.begin(), settings_.cupti.end());
  for (const char* name : {"libcupti.so.13", "libcupti.so.12"}) {
    if (cupti_ == nullptr) cupti_ = ::dlopen(name, RTLD_NOW | RTLD_NOLOAD);
  }
  if (cupti_ == nullptr) cupti_ = ::dlopen(path.c_str(), RTLD_NOW);
  if (cupti_ == nullptr) throw Error(std::string("CUPTI cannot be loaded: ") + ::dlerror());
  CUpti_SubscriberHandle subscriber = nullptr;
  require_cupti(TUNER_CUPTI_CALL(cuptiSubscribe)(&subscriber, on_callback, nullptr));
  require_cupti(TUNER_CUPTI_CALL(cuptiEnableDomain)(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API));
  require_cupti(TUNER_CUPTI_CALL(cuptiEnableCallback)(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                                      CUPTI_CBID_RESOURCE_MODULE_LOADED));
  std::atexit([] { observer->attempt([] { observer->flush(true); }); });
  require_cupti(TUNER_CUPTI_CALL(cuptiActivityRegisterCallbacks)(give_buffer, take_buffer));
  require_cupti(TUNER_CUPTI_CALL(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
}

void Observer::flush(bool is_last) {
  if (::getpid() != process_) return;  // A fork has a copy of the tallies, and no CUDA.
  TUNER_CUPTI_CALL(cuptiActivityFlushAll)(is_last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  tallies_.write(log_);
}

void Observer::on_activities(std::uint8_t* buffer, std::size_t bytes) {
  const auto next = TUNER_CUPTI_CALL(cuptiActivityGetNextRecord);
  for (CUpti_Activity* record = nullptr; next(buffer, bytes, &record) == CUPTI_SUCCESS;) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      tallies_.time(*reinterpret_cast<CUpti_ActivityKernel9*>(record));
  }
  tallies_.write(log_);
}

void Observer::on_module(const CUpti_ModuleResourceData& module) {
  recorder_.note_module({module.pCubin, module.cubinSize});
}

void Observer::record(const auto& work) {
  attempt([&] {
    try {
      work();
    } catch (...) {
      recorder_.abandon();  // First, since a full disk has no room for the message either.
      throw;
    }
  });
}

void Observer::on_launch(const LaunchCall& launch, const CUpti_CallbackData& call) {
  // What this thread found on entering the call. It keeps the recorder until it leaves.
  thread_local std::unique_lock<std::mutex> lock;
  thread_local std::optional<std::size_t> shape;
  thread_local bool goes_into_graph = false;
  const std::string symbol = call.symbolName != nullptr ? call.symbolName : "";
  if (call.callbackSite == CUPTI_API_ENTER) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (open_graphs_ > 0) TUNER_CALL(cuStreamIsCapturing)(launch.config.hStream, &status);
    goes_into_graph = status != CU_STREAM_CAPTURE_STATUS_NONE;
    shape.reset();
    if (goes_into_graph || !recorder_.is_wanted(symbol)) return;
    lock = std::unique_lock(recorder_mutex_);
    // Waiting for any stream would break the graph that is being recorded.
    record([&] { shape = recorder_.before(launch, symbol, open_graphs_ <= 0); });
    return;
  }
  const bool was_launched = *static_cast<CUresult*>(call.functionReturnValue) == CUDA_SUCCESS;
  if (was_launched && !goes_into_graph) tallies_.count(symbol, shape, call.correlationId);
  if (!lock.owns_lock()) return;
  record([&] { recorder_.after(was_launched); });
  lock.unlock();
}

void Observer::on_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const std::string_view name = call.functionName;
  if (name.find("Launch") != name.npos) has_new_launches_ = true;
  if (const auto launch = launch_call(id, call.functionParams)) return on_launch(*launch, call);
  const bool has_ended = call.callbackSite == CUPTI_API_EXIT;
  const bool has_succeeded =
      has_ended && *static_cast<CUresult*>(call.functionReturnValue) == CUDA_SUCCESS;
  if (has_succeeded && name.starts_with("cuStreamBeginCapture")) ++open_graphs_;
  if (has_ended && name.starts_with("cuStreamEndCapture") && open_graphs_ > 0) --open_graphs_;
  if (name.starts_with("cuTensorMap") && !settings_.kernel.empty()) {
    const std::scoped_lock lock(recorder_mutex_);
    const auto& replacing =
        *static_cast<const cuTensorMapReplaceAddress_params*>(call.functionParams);
    if (name == "cuTensorMapReplaceAddress") {
      if (!has_ended) recorder_.reader().note_old_address(replacing);
      if (has_succeeded) recorder_.reader().note_new_address(replacing);
    } else if (name == "cuTensorMapEncodeTiled" && has_succeeded) {
      recorder_.reader().note_encoding(
          *static_cast<const cuTensorMapEncodeTiled_params*>(call.functionParams));
    }
  }
  if (!has_ended &&
      (name.starts_with("cuCtxDestroy") || name.starts_with("cuDevicePrimaryCtxReset")))
    flush(true);
  // A process may leave by _exit() or a signal, so what it has waited for is written at once.
  const bool has_waited = name.find("Synchronize") != name.npos || name.starts_with("cuMemcpyDtoH");
  if (has_ended && has_waited && open_graphs_ <= 0 && has_new_launches_.exchange(false))
    flush(false);
}

}  // namespace
}  // namespace tuner::capture

// NOLINTNEXTLINE(readability-identifier-naming): the driver calls it by this name.
extern "C" int InitializeInjection() {
  using namespace tuner::capture;
  const char* text = std::getenv(settings_variable);
  const nlohmann::json settings =
      nlohmann::json::parse(text != nullptr ? text : "", nullptr, false);
  if (observer != nullptr || !settings.is_object()) return 1;
  observer = new Observer(settings.get<Settings>());
  observer->attempt([] { observer->start(); });
  return 1;
}
