// A libcuda.so.1 that runs nothing. It refuses what the real one would, and logs the work that it
// is given. Tests steer it through the functions named mock_…; left alone, it is one silent H100.

#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <sstream>
#include <string>
#include <utility>

#include "tests/export/mock_cuda_settings.hpp"

// NOLINTBEGIN(readability-identifier-naming): CUDA's names.
struct CUctx_st {
  std::string name;
  int arch, sm_count, gibibytes, ordinal;
  unsigned long long id;
};

struct CUfunc_st {
  std::string image;
  std::string symbol;  // "copy:8,8,4" has parameters of those sizes.
  unsigned long long context_id;
  int most_shared_bytes = 48 * 1024;
};

struct CUmod_st {
  std::string image;
  unsigned long long context_id;
  std::map<std::string, CUfunc_st> functions;
  char variable[64] = {};  // Every symbol is this one.
};

namespace {

std::mutex mutex;
std::deque<CUctx_st> gpus = {{"NVIDIA H100 80GB HBM3", 90, 132, 79, 0, 0}};
std::deque<CUmod_st> modules;
std::atomic<std::uintptr_t> next_handle = 100;
std::atomic<bool> is_logging = false;
std::atomic<bool> is_started = false;
std::atomic<int> launch_status = CUDA_SUCCESS;
std::string log_text;
thread_local CUcontext current = nullptr;

template <class... Values>
CUresult note(fmt::format_string<Values...> format, Values&&... values) {
  const std::scoped_lock lock(mutex);
  if (is_logging) log_text += fmt::format(format, std::forward<Values>(values)...) + "\n";
  return CUDA_SUCCESS;
}

template <class Value>
CUresult answer(Value* target, std::type_identity_t<Value> value) {
  *target = value;
  return CUDA_SUCCESS;
}

std::uintptr_t number(const void* handle) { return reinterpret_cast<std::uintptr_t>(handle); }

std::string hex(const void* bytes, std::size_t count) {
  std::string text;
  for (std::size_t at = 0; at < count; ++at)
    text += fmt::format("{:02x}", static_cast<const unsigned char*>(bytes)[at]);
  return text;
}

CUresult launch(const char* kind, CUfunction function, const std::string& geometry, unsigned shared,
                CUstream stream, void** parameters) {
  if (current == nullptr || function->context_id != current->id) return CUDA_ERROR_INVALID_HANDLE;
  if (std::cmp_greater(shared, function->most_shared_bytes)) return CUDA_ERROR_INVALID_VALUE;
  if (launch_status != CUDA_SUCCESS) return static_cast<CUresult>(launch_status.load());
  const std::size_t colon = function->symbol.find(':');
  std::istringstream sizes(colon == std::string::npos ? "" : function->symbol.substr(colon + 1));
  std::string arguments;
  for (std::string size; std::getline(sizes, size, ',');)
    arguments += hex(*parameters++, std::stoul(size)) + ",";
  return note("{} gpu={} image={} kernel={} {} shared={} stream={} arguments={}", kind,
              current->ordinal, function->image, function->symbol.substr(0, colon), geometry,
              shared, number(stream), arguments);
}

CUresult fill(CUdeviceptr at, std::size_t pitch, unsigned word, std::size_t count,
              CUstream stream) {
  return note("fill at={} pitch={} word={} count={} stream={}", at, pitch, word, count,
              number(stream));
}

int attribute_of(CUdevice_attribute which, CUdevice device) {
  int value = 0;
  cuDeviceGetAttribute(&value, which, device);
  return value;
}

// CUDA 12.2 has PTX 8.2, and 13.0 has 9.0. Unless a test names a version, any will do.
bool is_too_new(std::string_view ptx) {
  constexpr std::string_view label = "\n.version ";
  const std::size_t at = ptx.find(label);
  if (at == std::string_view::npos) return false;
  const std::string_view version = ptx.substr(at + label.size());
  return (version[0] - '0' + 4) * 1000 + (version[2] - '0') * 10 > mock_setting("VERSION", 99000);
}

}  // namespace

extern "C" {

void mock_remove_gpus() {
  gpus.clear();
  current = nullptr;
  log_text.clear();
  launch_status = CUDA_SUCCESS;
  is_logging = true;
}
void mock_add_gpu(const char* name, int arch, int sm_count, int gibibytes) {
  gpus.push_back({name, arch, sm_count, gibibytes, static_cast<int>(gpus.size()), next_handle++});
}
void mock_use_gpu(int ordinal) { current = &gpus.at(ordinal); }
void mock_reset_gpu() { current->id = next_handle++; }
void mock_fail_launches(int status) { launch_status = status; }
const char* mock_take_log() {
  static std::string taken;
  taken = std::exchange(log_text, {});
  return taken.c_str();
}

CUresult cuInit(unsigned) {
  if (const int error = mock_setting("INIT")) return static_cast<CUresult>(error);
  is_started = !gpus.empty();
  return is_started ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}
CUresult cuDriverGetVersion(int* version) {
  *version = mock_setting("VERSION", 13000);
  return *version < 0 ? CUDA_ERROR_STUB_LIBRARY : CUDA_SUCCESS;
}
CUresult cuGetErrorName(CUresult, const char** name) { return answer(name, "CUDA_ERROR_MOCK"); }
CUresult cuGetErrorString(CUresult, const char** text) { return answer(text, "the mock refused"); }

CUresult cuDeviceGetCount(int* count) {
  return is_started ? answer(count, gpus.size()) : CUDA_ERROR_NOT_INITIALIZED;
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return answer(device, ordinal); }
CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice) {
  const int number = mock_setting("UUID");
  *uuid = {};
  for (int at = 0; at < 4; ++at) uuid->bytes[at] = static_cast<char>(number >> (8 * at));
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return answer(name + gpus.at(device).name.copy(name, length - 1), '\0');
}
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice device) {
  return answer(bytes, std::size_t(mock_setting("MEBIBYTES", gpus.at(device).gibibytes << 10))
                           << 20);
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  // For programs that a test starts: "1", or "unknown" for a driver that is too old to tell.
  constexpr int mps_enabled = 133;
  if (const char* mps = std::getenv("MOCK_CUDA_MPS"); mps != nullptr && which == mps_enabled)
    return std::string_view(mps) == "unknown" ? CUDA_ERROR_INVALID_VALUE : answer(value, 1);
  const CUctx_st& gpu = gpus.at(device);
  std::map<CUdevice_attribute, int> values = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu.arch / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu.arch % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu.sm_count},
      {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 50 << 20},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 227 << 10},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 228 << 10},
      {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 2147483647},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535}};
  return answer(value, mock_setting("ATTRIBUTE_" + std::to_string(which), values[which]));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  const int mode = attribute_of(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, device);
  if (mode == CU_COMPUTEMODE_PROHIBITED ||
      (mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS && mock_setting("HELD") != 0))
    return CUDA_ERROR_DEVICE_UNAVAILABLE;
  return answer(context, &gpus.at(device));
}
CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* /*flags*/, int* is_active) {
  return answer(is_active, current == &gpus.at(device) ? 1 : 0);
}
CUresult cuCtxSetCurrent(CUcontext context) { return answer(&current, context); }
CUresult cuCtxGetCurrent(CUcontext* context) { return answer(context, current); }
CUresult cuCtxGetDevice(CUdevice* device) {
  return current == nullptr ? CUDA_ERROR_INVALID_CONTEXT : answer(device, current->ordinal);
}
CUresult cuCtxGetId(CUcontext, unsigned long long* id) {
  return current == nullptr ? CUDA_ERROR_INVALID_CONTEXT : answer(id, current->id);
}

// One word, which is all that a worker takes to open the GPU.
CUresult cuMemHostAlloc(void** memory, std::size_t, unsigned) {
  static std::uint64_t word;
  return answer(memory, &word);
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* memory, unsigned) {
  return answer(address, number(memory));
}

// An image is known by its first word.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const auto* text = static_cast<const char*>(image);
  if (const int error = mock_setting("LOAD")) return static_cast<CUresult>(error);
  if (is_too_new(text)) return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  constexpr std::string_view label = ".target sm_";
  const char* target = std::strstr(text, label.data());  // NOLINT(bugprone-suspicious-stringview*)
  if (target != nullptr && std::stoi(target + label.size()) > current->arch)
    return CUDA_ERROR_INVALID_PTX;
  const std::string name(text, std::strcspn(text, " \n"));
  note("load gpu={} image={}", current->ordinal, name);
  const std::scoped_lock lock(mutex);
  return answer(module, &modules.emplace_back(CUmod_st{name, current->id}));
}
CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option*, void**, unsigned,
                           CUlibraryOption*, void**, unsigned) {
  return cuModuleLoadData(reinterpret_cast<CUmodule*>(library), image);
}
CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return answer(module, reinterpret_cast<CUmodule>(library));
}
CUresult cuLibraryUnload(CUlibrary) { return CUDA_SUCCESS; }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* symbol) {
  const std::scoped_lock lock(mutex);
  const CUfunc_st added{module->image, symbol, module->context_id};
  return answer(function, &module->functions.try_emplace(symbol, added).first->second);
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, std::size_t* bytes, CUmodule module, const char*) {
  *bytes = sizeof(module->variable);
  return answer(address, number(module->variable));
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
  if (which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) return answer(value, 1024);
  const bool is_dynamic = which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  return answer(value, is_dynamic ? function->most_shared_bytes : 0);
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value > 227 << 10)
    return CUDA_ERROR_INVALID_VALUE;
  return answer(&function->most_shared_bytes, value);
}
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int threads,
                                                     std::size_t shared) {
  return answer(blocks, std::min({32, 2048 / threads, int((228 << 10) / (shared + 1024))}));
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream,
                        void** parameters, void**) {
  if (!is_logging) return CUDA_SUCCESS;
  return launch("launch", function,
                fmt::format("grid={},{},{} block={},{},{}", x, y, z, block_x, block_y, block_z),
                shared, stream, parameters);
}
CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned x, unsigned y, unsigned z,
                                   unsigned block_x, unsigned block_y, unsigned block_z,
                                   unsigned shared, CUstream stream, void** parameters) {
  return launch("cooperative", function,
                fmt::format("grid={},{},{} block={},{},{}", x, y, z, block_x, block_y, block_z),
                shared, stream, parameters);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction, void**, void**) {
  std::string text = fmt::format("extended grid={},{}", config->gridDimX, config->gridDimY);
  for (const auto& attribute : std::span(config->attrs, config->numAttrs)) {
    const CUlaunchAttributeValue& value = attribute.value;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      text += fmt::format(" cluster={},{},{}", value.clusterDim.x, value.clusterDim.y,
                          value.clusterDim.z);
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) {
      text += fmt::format(" dependent={}", value.programmaticStreamSerializationAllowed);
    } else {  // The carve-out has no name before CUDA 12.5.
      text += fmt::format(" id{}={}", int{attribute.id}, value.cooperative);
    }
  }
  return note("{}", text);
}
CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                                void* address, const cuuint64_t* dims, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t*, CUtensorMapInterleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                CUtensorMapFloatOOBfill) {
  if (number(map) % 64 != 0 || rank != 2 || type != CU_TENSOR_MAP_DATA_TYPE_FLOAT32 ||
      promotion != CU_TENSOR_MAP_L2_PROMOTION_L2_128B)
    return CUDA_ERROR_INVALID_VALUE;
  return note("map at={} dims={},{} stride={} box={},{} swizzled={}", number(address), dims[0],
              dims[1], strides[0], box[0], box[1], swizzle == CU_TENSOR_MAP_SWIZZLE_128B);
}
CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC*) {
  const auto& image = resource->res.pitch2D;
  if (image.format != CU_AD_FORMAT_FLOAT || image.numChannels != 1 || resource->flags != 0)
    return CUDA_ERROR_INVALID_VALUE;
  *texture = next_handle++;
  if (resource->resType == CU_RESOURCE_TYPE_LINEAR)
    return note("texture at={} bytes={}", image.devPtr, resource->res.linear.sizeInBytes);
  return note("texture at={} dims={},{} pitch={} border={}", image.devPtr, image.width,
              image.height, image.pitchInBytes,
              sampling->addressMode[1] == CU_TR_ADDRESS_MODE_BORDER);
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr, const void* source, std::size_t bytes, CUstream) {
  return note("copy bytes={}", hex(source, bytes));
}
CUresult cuMemcpyAsync(CUdeviceptr target, CUdeviceptr source, std::size_t bytes, CUstream stream) {
  // The tests' workspace is made up.
  if (source == 0x40000000) return note("move to={} from={} bytes={}", target, source, bytes);
  return cuMemcpyHtoDAsync(target, reinterpret_cast<const void*>(source), bytes, stream);
}
CUresult cuMemsetD8Async(CUdeviceptr at, unsigned char word, std::size_t count, CUstream stream) {
  return fill(at, 1, word, count, stream);
}
CUresult cuMemsetD2D32Async(CUdeviceptr at, std::size_t pitch, unsigned word, std::size_t,
                            std::size_t rows, CUstream stream) {
  return fill(at, pitch, word, rows, stream);
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  note("create");
  return answer(stream, reinterpret_cast<CUstream>(next_handle++));
}
CUresult cuEventCreate(CUevent* event, unsigned) {
  note("create");
  return answer(event, reinterpret_cast<CUevent>(next_handle++));
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  return note("record event={} stream={}", number(event), number(stream));
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return note("wait event={} stream={}", number(event), number(stream));
}
CUresult cuStreamSynchronize(CUstream stream) {
  return note("synchronize stream={}", number(stream));
}
CUresult cuStreamIsCapturing(CUstream, CUstreamCaptureStatus* status) {
  return answer(status, CU_STREAM_CAPTURE_STATUS_NONE);
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode*) { return CUDA_SUCCESS; }

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
