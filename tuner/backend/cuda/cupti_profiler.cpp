#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <fmt/core.h>

#include "tuner/backend/cuda/cupti_library.hpp"
#include "tuner/backend/cuda/driver.hpp"
#include "tuner/backend/cuda/gpu_info.hpp"
#include "tuner/backend/cuda/profiler.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/shared_library.hpp"

// Calls a function of CUPTI with the given fields of its one parameter, which it returns.
#define TUNER_CUPTI(function, Parameters, ...) \
  call(#function, Parameters{.structSize = Parameters##_STRUCT_SIZE, __VA_ARGS__})

namespace tuner {
namespace {

using Image = std::vector<std::uint8_t>;

class CuptiProfiler : public Profiler {
 public:
  CuptiProfiler(SharedLibrary library, int ordinal) : library_(library) {
    CUdevice device{};
    check_cuda(driver().device_get(&device, ordinal));
    check_cuda(driver().primary_ctx_retain(&context_, device));
    TUNER_CUPTI(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
    chip_ = TUNER_CUPTI(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params,
                        .deviceIndex = static_cast<std::size_t>(ordinal))
                .pChipName;
    const auto availability = [&](std::uint8_t* image) {
      return TUNER_CUPTI(cuptiProfilerGetCounterAvailability,
                         CUpti_Profiler_GetCounterAvailability_Params, .ctx = context_,
                         .counterAvailabilityImageSize = available_.size(),
                         .pCounterAvailabilityImage = image);
    };
    available_.resize(availability(nullptr).counterAvailabilityImageSize);
    availability(available_.data());
  }

  bool knows(const std::string& metric) override {
    std::vector<const char*> names = {metric.c_str()};
    try {
      host_for(names);
      return true;
    } catch (const Unavailable&) {
      return false;
    }
  }

  std::vector<double> count(std::span<const std::string> metrics, const Replay& replay) override {
    std::vector<const char*> names;
    for (const std::string& metric : metrics) names.push_back(metric.c_str());
    CUpti_Profiler_Host_Object* host = host_for(names);
    const Image config = config_of(host);
    auto* profiler =
        TUNER_CUPTI(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params, .ctx = context_)
            .pRangeProfilerObject;
    Image data = empty_data(profiler, names, replay.most_kernels);
    collect(profiler, config, data, replay);
    std::vector<double> totals = sums(host, names, data);
    TUNER_CUPTI(cuptiRangeProfilerDisable, CUpti_RangeProfiler_Disable_Params,
                .pRangeProfilerObject = profiler);
    return totals;
  }

 private:
  template <class Parameters>
  Parameters call(const char* name, Parameters parameters) const {
    auto* function = library_.find<CUptiResult(Parameters*)>(name);
    if (function == nullptr)
      throw Unavailable("this CUPTI is too old", "install that of CUDA 12.6 or later");
    const CUptiResult status = function(&parameters);
    if (status == CUPTI_SUCCESS) return parameters;
    if (status == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
      throw Unavailable("the driver does not permit this user to read them",
                        "run as root with CAP_SYS_ADMIN, or load the driver with "
                        "NVreg_RestrictProfilingToAdminUsers=0");
    }
    const char* text = "an unknown error";
    library_.require<decltype(cuptiGetResultString)>("cuptiGetResultString")(status, &text);
    throw Unavailable(fmt::format("{} failed with {}", name, text),
                      "MIG, virtual GPUs and other profilers, such as DCGM, can prevent it");
  }

  // Never freed: the process ends once it has its counts.
  CUpti_Profiler_Host_Object* host_for(std::vector<const char*>& names) const {
    auto* host =
        TUNER_CUPTI(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
                    .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip_.c_str(),
                    .pCounterAvailabilityImage = available_.data())
            .pHostObject;
    TUNER_CUPTI(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
                .pHostObject = host, .ppMetricNames = names.data(), .numMetrics = names.size());
    return host;
  }

  Image config_of(CUpti_Profiler_Host_Object* host) const {
    Image config(TUNER_CUPTI(cuptiProfilerHostGetConfigImageSize,
                             CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = host)
                     .configImageSize);
    TUNER_CUPTI(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params,
                .pHostObject = host, .configImageSize = config.size(),
                .pConfigImage = config.data());
    return config;
  }

  Image empty_data(CUpti_RangeProfiler_Object* profiler, std::vector<const char*>& names,
                   std::size_t ranges) const {
    Image data(TUNER_CUPTI(cuptiRangeProfilerGetCounterDataSize,
                           CUpti_RangeProfiler_GetCounterDataSize_Params,
                           .pRangeProfilerObject = profiler, .pMetricNames = names.data(),
                           .numMetrics = names.size(), .maxNumOfRanges = ranges,
                           .maxNumRangeTreeNodes = static_cast<std::uint32_t>(ranges))
                   .counterDataSize);
    TUNER_CUPTI(cuptiRangeProfilerCounterDataImageInitialize,
                CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
                .pRangeProfilerObject = profiler, .counterDataSize = data.size(),
                .pCounterData = data.data());
    return data;
  }

  void collect(CUpti_RangeProfiler_Object* profiler, const Image& config, Image& data,
               const Replay& replay) const {
    TUNER_CUPTI(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params,
                .pRangeProfilerObject = profiler, .configSize = config.size(),
                .pConfig = config.data(), .counterDataImageSize = data.size(),
                .pCounterDataImage = data.data(), .range = CUPTI_AutoRange,
                .replayMode = CUPTI_UserReplay, .maxRangesPerPass = replay.most_kernels,
                .numNestingLevels = 1, .minNestingLevel = 1, .passIndex = 0,
                .targetNestingLevel = 1);
    constexpr int most_passes = 64;
    bool done = false;
    for (int pass = 0; pass < most_passes && !done; ++pass) {
      replay.before();
      TUNER_CUPTI(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params,
                  .pRangeProfilerObject = profiler);
      replay.counted();
      done = TUNER_CUPTI(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params,
                         .pRangeProfilerObject = profiler)
                 .isAllPassSubmitted != 0;
      replay.after();
    }
    const auto decoded =
        TUNER_CUPTI(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params,
                    .pRangeProfilerObject = profiler);
    if (!done || decoded.numOfRangeDropped != 0)
      throw Unavailable("CUPTI counted only a part of the run");
  }

  std::vector<double> sums(CUpti_Profiler_Host_Object* host, std::vector<const char*>& names,
                           const Image& data) const {
    const std::size_t ranges =
        TUNER_CUPTI(cuptiRangeProfilerGetCounterDataInfo,
                    CUpti_RangeProfiler_GetCounterDataInfo_Params, .pCounterDataImage = data.data(),
                    .counterDataImageSize = data.size())
            .numTotalRanges;
    if (ranges == 0) throw Unavailable("CUPTI counted nothing");
    std::vector<double> totals(names.size());
    std::vector<double> values(names.size());
    for (std::size_t range = 0; range < ranges; ++range) {
      TUNER_CUPTI(cuptiProfilerHostEvaluateToGpuValues,
                  CUpti_Profiler_Host_EvaluateToGpuValues_Params, .pHostObject = host,
                  .pCounterDataImage = data.data(), .counterDataImageSize = data.size(),
                  .rangeIndex = range, .ppMetricNames = names.data(), .numMetrics = names.size(),
                  .pMetricValues = values.data());
      for (std::size_t at = 0; at < names.size(); ++at) totals[at] += values[at];
    }
    return totals;
  }

  SharedLibrary library_;
  CUcontext context_ = nullptr;
  std::string chip_;
  Image available_;
};

}  // namespace

std::unique_ptr<Profiler> open_profiler(const std::string& uuid) {
  const SharedLibrary library = load_cupti();
  int ordinal = 0;
  while (gpu_info(ordinal).uuid != uuid) ++ordinal;
  return std::make_unique<CuptiProfiler>(library, ordinal);
}

}  // namespace tuner
