#include <algorithm>
#include <cstring>
#include <utility>

#include "tests/capture/mock/mock.hpp"

namespace {

CUpti_CallbackFunc subscriber = nullptr;
CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;
std::vector<CUpti_ActivityKernel9> runs;

}  // namespace

void mock::notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (subscriber != nullptr) subscriber(nullptr, domain, id, data);
}

void mock::note_run(const char* symbol, std::uint32_t correlation, std::uint64_t nanoseconds,
                    bool is_in_graph) {
  CUpti_ActivityKernel9& run = runs.emplace_back();
  run.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  run.name = symbol;
  run.correlationId = correlation;
  run.graphId = is_in_graph ? 1 : 0;
  run.start = 1000;
  run.end = run.start + nanoseconds;
}

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void*) {
  if (subscriber != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  subscriber = callback;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiEnableDomain(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  request_buffer = request;
  complete_buffer = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t) {
  for (const CUpti_ActivityKernel9& run : std::exchange(runs, {})) {
    if (request_buffer == nullptr) break;
    std::uint8_t* buffer = nullptr;
    std::size_t room = 0;
    std::size_t most = 0;
    request_buffer(&buffer, &room, &most);
    std::memcpy(buffer, &run, sizeof(run));
    complete_buffer(nullptr, 0, buffer, room, sizeof(run));
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t, CUpti_Activity** record) {
  if (*record != nullptr) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(buffer);
  return CUPTI_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
