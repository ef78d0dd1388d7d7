#include "tuner/capture/replay/replay_worker.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tuner/capture/record/driver_call.hpp"
#include "tuner/capture/record/recording.hpp"
#include "tuner/capture/replay/comparison.hpp"
#include "tuner/capture/replay/traced_program.hpp"
#include "tuner/capture/replay/usage.hpp"
#include "tuner/support/parent_link.hpp"

namespace tuner::capture {
namespace {

namespace fs = std::filesystem;

void open_gpu(const Bytes& uuid) {
  require_success(TUNER_CALL(cuInit)(0));
  int count = 0;
  require_success(TUNER_CALL(cuDeviceGetCount)(&count));
  CUdevice chosen = 0;
  for (CUdevice device = 0; device < count; ++device) {
    CUuuid own{};
    require_success(TUNER_CALL(cuDeviceGetUuid_v2)(&own, device));
    if (Bytes(std::begin(own.bytes), std::end(own.bytes)) == uuid) chosen = device;
  }
  CUcontext context = nullptr;
  require_success(TUNER_CALL(cuDevicePrimaryCtxRetain)(&context, chosen));
  require_success(TUNER_CALL(cuCtxSetCurrent)(context));
}

void encode(const TensorMap& map, std::uint64_t address, std::uint8_t* target) {
  const std::vector<cuuint64_t> dims(map.dims.begin(), map.dims.end());
  std::vector<cuuint64_t> strides(map.strides.begin(), map.strides.end());
  strides.resize(dims.size());  // The driver refuses a null pointer.
  const std::vector<cuuint32_t> box(map.box.begin(), map.box.end());
  const std::vector<cuuint32_t> steps(dims.size(), 1);
  alignas(tensor_map_bytes) CUtensorMap encoded{};
  require_success(TUNER_CALL(cuTensorMapEncodeTiled)(
      &encoded, static_cast<CUtensorMapDataType>(map.data_type), dims.size(),
      reinterpret_cast<void*>(address), dims.data(), strides.data(), box.data(), steps.data(),
      CU_TENSOR_MAP_INTERLEAVE_NONE, static_cast<CUtensorMapSwizzle>(map.swizzle),
      static_cast<CUtensorMapL2promotion>(map.promotion), CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  std::memcpy(target, &encoded, sizeof(encoded));
}

// After a failure the process is ended, so nothing needs to be freed then.
class Run {
 public:
  Run(Replay replay, fs::path folder) : replay_(std::move(replay)), folder_(std::move(folder)) {}

  void allocate() {
    for (const Placement& placement : replay_.placements) {
      offsets_.push_back(trace_.arena_bytes + gap_bytes);
      if (placement.symbol.empty())
        trace_.arena_bytes =
            (offsets_.back() + placement.bytes + gap_bytes) / gap_bytes * gap_bytes;
    }
    trace_.arena_bytes += gap_bytes;
    const std::uint64_t bytes =
        trace_.arena_bytes + (replay_.is_traced ? mark_bytes() + site_bytes() : 0);
    CUdeviceptr arena = 0;
    require_success(TUNER_CALL(cuMemAlloc)(&arena, bytes));
    require_success(TUNER_CALL(cuMemsetD8)(arena, 0, bytes));
    trace_.arena = arena;
    trace_.marks = arena + trace_.arena_bytes;
    trace_.sites = trace_.marks + mark_bytes();
  }

  Replayed finish() {
    require_success(TUNER_CALL(cuModuleLoadData)(&module_, replay_.image.data()));
    for (std::size_t index = 0; index < replay_.placements.size(); ++index) fill(index);
    for (std::size_t index = 0; index < replay_.targets.size(); ++index) redirect(index);
    if (replay_.is_traced) upload(variable(TraceWords::symbol), &trace_, sizeof(trace_));
    ::alarm(static_cast<unsigned>(std::ceil(replay_.timeout_s)));
    launch();
    ::alarm(0);
    Replayed replayed;
    if (replay_.is_traced) {
      replayed = usage_of(replay_, folder_, offsets_, download(trace_.marks, mark_bytes()),
                          download(trace_.sites, site_bytes()));
    }
    for (std::size_t index = 0; index < replay_.placements.size(); ++index)
      replayed.differences.push_back(difference_at(index));
    require_success(TUNER_CALL(cuModuleUnload)(module_));
    require_success(TUNER_CALL(cuMemFree)(trace_.arena));
    return replayed;
  }

 private:
  static constexpr std::uint64_t gap_bytes = 1 << 20;

  [[nodiscard]] std::uint64_t mark_bytes() const {
    return trace_.arena_bytes / TraceWords::bytes_per_mark * sizeof(std::uint32_t);
  }
  [[nodiscard]] std::uint64_t site_bytes() const {
    return replay_.sites * 2 * sizeof(std::uint64_t);
  }

  [[nodiscard]] std::uint64_t variable(const std::string& symbol) const {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    require_success(TUNER_CALL(cuModuleGetGlobal)(&address, &bytes, module_, symbol.c_str()));
    return address;
  }

  [[nodiscard]] std::uint64_t place_of(std::size_t placement) const {
    const std::string& symbol = replay_.placements[placement].symbol;
    return symbol.empty() ? trace_.arena + offsets_[placement] : variable(symbol);
  }

  static void upload(std::uint64_t address, const void* source, std::uint64_t bytes) {
    require_success(TUNER_CALL(cuMemcpyHtoD)(address, source, bytes));
  }

  static std::string download(std::uint64_t address, std::uint64_t bytes) {
    std::string contents(bytes, '\0');
    if (bytes != 0) require_success(TUNER_CALL(cuMemcpyDtoH)(contents.data(), address, bytes));
    return contents;
  }

  [[nodiscard]] Difference difference_at(std::size_t index) const {
    const Placement& each = replay_.placements[index];
    if (!each.is_output) return {};
    const auto saved = [&](Moment moment) {
      return read_saved(folder_, each.memory, moment, each.address, each.bytes);
    };
    return compare(download(place_of(index), each.bytes), saved(Moment::after),
                   each.is_poisoned ? "" : saved(Moment::before), each);
  }

  void fill(std::size_t index) const {
    const Placement& each = replay_.placements[index];
    if (each.is_poisoned)
      return require_success(TUNER_CALL(cuMemsetD8)(place_of(index), 0xff, each.bytes));
    constexpr std::uint64_t step = 16 << 20;
    for (std::uint64_t at = 0; at < each.bytes; at += step) {
      const std::string part = read_saved(folder_, each.memory, Moment::before, each.address + at,
                                          std::min(step, each.bytes - at));
      upload(place_of(index) + at, part.data(), part.size());
    }
  }

  void redirect(std::size_t index) {
    const Pointer& pointer = replay_.launch.pointers[index];
    const std::size_t target = replay_.targets[index];
    const std::uint64_t address =
        place_of(target) + pointer.address - replay_.placements[target].address;
    Bytes bytes(pointer.map.exists() ? tensor_map_bytes : sizeof(address));
    std::memcpy(bytes.data(), &address, sizeof(address));
    if (pointer.map.exists()) encode(pointer.map, address, bytes.data());
    if (pointer.variable.empty())
      std::ranges::copy(bytes, &replay_.launch.arguments[pointer.argument][pointer.offset]);
    for (const Placement& each : replay_.placements) {
      if (!each.symbol.empty() && each.memory.variable == pointer.variable)
        upload(variable(each.symbol) + pointer.offset, bytes.data(), bytes.size());
    }
  }

  void launch() {
    KernelLaunch& launch = replay_.launch;
    CUfunction function = nullptr;
    require_success(TUNER_CALL(cuModuleGetFunction)(&function, module_, launch.symbol.c_str()));
    const auto allow = [&](CUfunction_attribute attribute, std::int64_t value) {
      require_success(TUNER_CALL(cuFuncSetAttribute)(function, attribute, static_cast<int>(value)));
    };
    allow(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, launch.shared_bytes);
    std::vector<CUlaunchAttribute> attributes;
    if (launch.is_cooperative)
      attributes.emplace_back(CUlaunchAttribute{CU_LAUNCH_ATTRIBUTE_COOPERATIVE})
          .value.cooperative = 1;
    const auto narrow = [](std::int64_t extent) { return static_cast<unsigned>(extent); };
    if (const auto [x, y, z] = launch.cluster; x * y * z > 1) {
      allow(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
      attributes.emplace_back(CUlaunchAttribute{CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION})
          .value.clusterDim = {narrow(x), narrow(y), narrow(z)};
    }
    const CUlaunchConfig config{narrow(launch.grid[0]),      narrow(launch.grid[1]),
                                narrow(launch.grid[2]),      narrow(launch.block[0]),
                                narrow(launch.block[1]),     narrow(launch.block[2]),
                                narrow(launch.shared_bytes), nullptr,
                                attributes.data(),           narrow(std::ssize(attributes))};
    std::vector<void*> parameters;
    parameters.reserve(launch.arguments.size());
    for (Bytes& argument : launch.arguments) parameters.push_back(argument.data());
    require_success(TUNER_CALL(cuLaunchKernelEx)(&config, function, parameters.data(), nullptr));
    require_success(TUNER_CALL(cuStreamSynchronize)(nullptr));
  }

  Replay replay_;
  fs::path folder_;
  TraceWords trace_{};
  std::vector<std::uint64_t> offsets_;
  CUmodule module_ = nullptr;
};

}  // namespace

void serve_replays(std::span<const std::string> arguments) {
  const fs::path folder = arguments.front();
  ParentLink parent(arguments.size() > 1 ? folder : fs::path());
  for (bool is_open = false;; is_open = true) {
    Replay replay = nlohmann::json::from_cbor(parent.receive());
    Replayed replayed{.blames_machine = true};
    try {
      if (!is_open) open_gpu(replay.gpu_uuid);
      Run run(std::move(replay), folder);
      run.allocate();
      replayed.blames_machine = false;
      replayed = run.finish();
    } catch (const Error& error) {
      replayed.failure = error.message();
    }
    std::string reply;
    nlohmann::json::to_cbor(replayed, reply);
    parent.send(reply);
  }
}

}  // namespace tuner::capture
