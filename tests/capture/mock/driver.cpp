// A kernel takes a nanosecond for each of its threads.

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>

#include "tests/capture/mock/mock.hpp"
#include "tuner/capture/replay/traced_program.hpp"

namespace {

using Function = std::pair<const std::string, mock::Kernel>;

std::map<CUdeviceptr, std::size_t> allocations;
tuner::capture::TraceWords trace{};
std::map<void*, std::size_t> sites;
CUstream recording_stream = nullptr;
std::vector<std::pair<const char*, std::uint64_t>> graph;
std::uint32_t correlation = 0;

template <class Value>
CUresult answer(Value* target, std::type_identity_t<Value> value) {
  *target = value;
  return CUDA_SUCCESS;
}

void* host(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

template <class Work>
CUresult watched(CUpti_CallbackId id, const char* name, const void* parameters, const char* symbol,
                 Work work) {
  CUresult status = CUDA_SUCCESS;
  CUpti_CallbackData data{CUPTI_API_ENTER, name, parameters, &status, symbol};
  data.correlationId = ++correlation;
  mock::notify(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  status = work(data.correlationId);
  data.callbackSite = CUPTI_API_EXIT;
  mock::notify(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  return status;
}

CUresult launch(CUpti_CallbackId id, const void* call, CUfunction handle,
                const CUlaunchConfig& config, void** parameters) {
  const Function& function = *reinterpret_cast<const Function*>(handle);
  const char* symbol = function.first.c_str();
  return watched(id, "cuLaunchKernel", call, symbol, [&](std::uint32_t number) {
    const std::uint64_t block =
        std::uint64_t{config.blockDimX} * config.blockDimY * config.blockDimZ;
    const std::uint64_t threads = block * config.gridDimX * config.gridDimY * config.gridDimZ;
    if (block > 1024 || threads == 0) return CUDA_ERROR_INVALID_VALUE;
    if (recording_stream != nullptr && config.hStream == recording_stream) {
      graph.emplace_back(symbol, threads);
    } else {
      function.second.run(config, parameters);
      mock::note_run(symbol, number, threads, false);
    }
    return CUDA_SUCCESS;
  });
}

// What the traced code would note.
void touch(void* address, std::size_t bytes, bool writes, void* instruction) {
  const std::uint64_t offset = reinterpret_cast<std::uint64_t>(address) - trace.arena;
  if (offset >= trace.arena_bytes) return;
  for (std::uint64_t at = offset; at < offset + bytes; ++at) {
    std::uint32_t& word = static_cast<std::uint32_t*>(host(trace.marks))[at / 16];
    if (writes || (word >> (16 + at % 16) & 1) == 0) word |= 1U << ((writes ? 16 : 0) + at % 16);
  }
  const std::size_t site = sites.try_emplace(instruction, sites.size()).first->second;
  auto* ends = static_cast<std::uint64_t*>(host(trace.sites)) + (2 * site);
  ends[0] = std::max(ends[0], ~offset);
  ends[1] = std::max(ends[1], offset + bytes);
}

}  // namespace

// NOLINTBEGIN: the names of CUDA and of the sanitizer.
extern "C" {

#define HOOKS(bytes)                                                                          \
  void __tsan_read##bytes(void* at) { touch(at, bytes, false, __builtin_return_address(0)); } \
  void __tsan_write##bytes(void* at) { touch(at, bytes, true, __builtin_return_address(0)); }
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)
#define IGNORED(name) \
  void __tsan_##name() {}
IGNORED(init)
IGNORED(func_entry)
IGNORED(func_exit)
IGNORED(read_range)
IGNORED(write_range)
IGNORED(unaligned_read8)
IGNORED(unaligned_write8)
IGNORED(unaligned_read16)
IGNORED(unaligned_write16)

char __tsan_atomic8_load(const volatile char* at, int) { return *at; }
void* __tsan_memcpy(void* to, const void* from, size_t bytes) {
  return std::memcpy(to, from, bytes);
}
void* __tsan_memset(void* to, int byte, size_t bytes) { return std::memset(to, byte, bytes); }

CUresult cuInit(unsigned) {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  if (void* library = path != nullptr ? ::dlopen(path, RTLD_NOW) : nullptr)
    reinterpret_cast<int (*)()>(::dlsym(library, "InitializeInjection"))();
  // This library's own symbols are the module's.
  Dl_info own{};
  ::dladdr(reinterpret_cast<void*>(&touch), &own);
  std::ifstream file(own.dli_fname, std::ios::binary);
  const std::string image(std::istreambuf_iterator<char>(file), {});
  CUpti_ModuleResourceData module{0, image.size(), image.data()};
  CUpti_ResourceData resource{};
  resource.resourceDescriptor = &module;
  mock::notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &resource);
  return CUDA_SUCCESS;
}
CUresult cuGetErrorName(CUresult, const char** name) { return answer(name, "CUDA_ERROR_MOCK"); }
CUresult cuDeviceGetCount(int* count) { return answer(count, 1); }
CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice) { return answer(uuid, {}); }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  return answer(value, which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 8 : 0);
}
CUresult cuDevicePrimaryCtxRetain(CUcontext*, CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuCtxGetDevice(CUdevice* device) { return answer(device, 0); }

// Far from all else, so that another process has nothing at the same address.
CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  static char* next = reinterpret_cast<char*>(
      std::getenv("CUDA_INJECTION64_PATH") ? 0x200000000000 : 0x300000000000);
  void* start = ::mmap(next += 1UL << 32, bytes + 4096, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  allocations[reinterpret_cast<CUdeviceptr>(start)] = bytes;
  return answer(address, reinterpret_cast<CUdeviceptr>(start));
}
void mock_set_allocation(CUdeviceptr start, size_t bytes) { allocations[start] = bytes; }
CUresult cuMemFree(CUdeviceptr address) {
  ::munmap(host(address), allocations.extract(address).mapped() + 4096);
  return CUDA_SUCCESS;
}
CUresult cuMemGetAddressRange(CUdeviceptr* begin, size_t* bytes, CUdeviceptr address) {
  for (const auto& [start, length] : allocations) {
    if (address - start < length) return answer(begin, start), answer(bytes, length);
  }
  return CUDA_ERROR_NOT_FOUND;
}
CUresult cuPointerGetAttribute(void*, CUpointer_attribute, CUdeviceptr) {
  return CUDA_ERROR_INVALID_VALUE;
}
CUresult cuMemsetD8(CUdeviceptr at, unsigned char byte, size_t bytes) {
  return std::memset(host(at), byte, bytes), CUDA_SUCCESS;
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return std::memcpy(host(to), from, bytes), CUDA_SUCCESS;
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return std::memcpy(to, host(from), bytes), CUDA_SUCCESS;
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream) {
  return cuMemcpyDtoH(host(to), from, bytes);
}

CUresult cuModuleLoadData(CUmodule*, const void*) {
  for (const auto& [symbol, place] : mock::variables()) std::memset(place.first, 0, place.second);
  sites.clear();
  return answer(&trace, {});
}
CUresult cuModuleUnload(CUmodule) { return CUDA_SUCCESS; }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* symbol) {
  const auto found = mock::kernels().find(symbol);
  return found == mock::kernels().end() ? CUDA_ERROR_NOT_FOUND
                                        : answer(function, (CUfunction) & *found);
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule, const char* symbol) {
  auto all = mock::variables();
  all[trace.symbol] = {&trace, sizeof(trace)};
  if (!all.contains(symbol)) return CUDA_ERROR_NOT_FOUND;
  *bytes = all[symbol].second;
  return answer(address, reinterpret_cast<CUdeviceptr>(all[symbol].first));
}
CUresult cuFuncGetModule(CUmodule*, CUfunction) { return CUDA_SUCCESS; }
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute, CUfunction) {
  return answer(value, 0);
}
CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) { return CUDA_SUCCESS; }
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t*, size_t* bytes) {
  const auto& sizes = reinterpret_cast<const Function*>(function)->second.parameter_bytes;
  return index < sizes.size() ? answer(bytes, sizes[index]) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLaunchKernel(CUfunction f, unsigned x, unsigned y, unsigned z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream,
                        void** parameters, void** extra) {
  const cuLaunchKernel_params call{f,       x,      y,      z,          block_x, block_y,
                                   block_z, shared, stream, parameters, extra};
  return launch(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &call, f,
                {x, y, z, block_x, block_y, block_z, shared, stream}, parameters);
}
CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction f, void** parameters,
                          void** extra) {
  const cuLaunchKernelEx_params call{config, f, parameters, extra};
  return launch(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, &call, f, *config, parameters);
}

CUresult cuStreamSynchronize(CUstream) {
  if (recording_stream != nullptr) std::abort();  // It would have broken the program's graph.
  return watched(0, "cuStreamSynchronize", nullptr, nullptr, [](auto) { return CUDA_SUCCESS; });
}
// Stream 7 waits for the host.
CUresult cuStreamQuery(CUstream stream) {
  if (recording_stream != nullptr) std::abort();
  return stream == reinterpret_cast<CUstream>(7) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  const bool is_recording = stream != nullptr && stream == recording_stream;
  return answer(status,
                is_recording ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return watched(0, "cuStreamBeginCapture_v2", nullptr, nullptr,
                 [&](auto) { return answer(&recording_stream, stream); });
}
CUresult cuStreamEndCapture(CUstream, CUgraph*) {
  return watched(0, "cuStreamEndCapture", nullptr, nullptr,
                 [](auto) { return answer(&recording_stream, nullptr); });
}
CUresult cuGraphLaunch(CUgraphExec, CUstream) {
  return watched(0, "cuGraphLaunch", nullptr, nullptr, [](std::uint32_t number) {
    for (const auto& [symbol, threads] : graph) mock::note_run(symbol, number, threads, true);
    return CUDA_SUCCESS;
  });
}

}  // extern "C"
// NOLINTEND
