#include "tuner/capture/inject/launch_reader.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "tuner/capture/record/driver_call.hpp"

namespace tuner::capture {
namespace {

template <class Parameters>
LaunchCall plain_call(const void* untyped) {
  const auto& call = *static_cast<const Parameters*>(untyped);
  LaunchCall read{call.f,
                  {call.gridDimX, call.gridDimY, call.gridDimZ, call.blockDimX, call.blockDimY,
                   call.blockDimZ, call.sharedMemBytes, call.hStream},
                  true,
                  call.kernelParams};
  if constexpr (requires { call.extra; }) {
    read.is_cooperative = false;
    read.extra = call.extra;
  }
  return read;
}

LaunchCall on_own_stream(LaunchCall call) {
  if (call.config.hStream == nullptr) call.config.hStream = CU_STREAM_PER_THREAD;
  return call;
}

// CUTLASS changes a bit of the second word after the driver has written it.
Bytes key_of(const void* map) {
  const auto* start = static_cast<const std::uint8_t*>(map);
  Bytes key(start, start + tensor_map_bytes);
  key[10] &= ~0x20U;
  return key;
}

bool extend_to(std::uint64_t address, Pointer& pointer) {
  CUdeviceptr begin = 0;
  std::size_t bytes = 0;
  if (TUNER_CALL(cuMemGetAddressRange)(&begin, &bytes, address) != CUDA_SUCCESS) return false;
  pointer.begin = pointer.end == 0 ? begin : std::min<std::uint64_t>(pointer.begin, begin);
  pointer.end = std::max<std::uint64_t>(pointer.end, begin + bytes);
  return begin <= address && address < begin + bytes;
}

bool find_allocation(Pointer& pointer) {
  constexpr std::uint64_t least_address = 1 << 20;
  pointer.end = 0;
  if (pointer.address < least_address) return false;
  if (!extend_to(pointer.address, pointer) && !extend_to(pointer.address - 1, pointer))
    return false;
  // Pools map a reserved range piece by piece, and a tensor may lie across pieces.
  CUdeviceptr reserved = 0;
  std::size_t bytes = 0;
  TUNER_CALL(cuPointerGetAttribute)(&reserved, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                    pointer.begin);
  TUNER_CALL(cuPointerGetAttribute)(&bytes, CU_POINTER_ATTRIBUTE_RANGE_SIZE, pointer.begin);
  if (reserved == 0) return true;
  while (pointer.end < reserved + bytes && extend_to(pointer.end, pointer)) continue;
  while (pointer.begin > reserved && extend_to(pointer.begin - 1, pointer)) continue;
  return true;
}

const std::uint8_t* packed_arguments(void** extra) {
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) return static_cast<std::uint8_t*>(extra[1]);
  }
  return nullptr;
}

void read_attributes(const CUlaunchConfig& config, KernelLaunch& launch) {
  constexpr int carveout_id = 14;  // It has no name before CUDA 12.5.
  for (const auto& [id, padding, value] : std::span(config.attrs, config.numAttrs)) {
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) launch.is_cooperative = value.cooperative != 0;
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && value.clusterDim.x != 0)
      launch.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
      launch.is_dependent = value.programmaticStreamSerializationAllowed != 0;
    if (id == carveout_id) std::memcpy(&launch.carveout, &value, sizeof(launch.carveout));
  }
}

}  // namespace

std::optional<LaunchCall> launch_call(CUpti_CallbackId id, const void* parameters) {
  const auto extended = [&] {
    const auto& call = *static_cast<const cuLaunchKernelEx_params*>(parameters);
    return LaunchCall{call.f, call.config != nullptr ? *call.config : CUlaunchConfig{}, false,
                      call.kernelParams, call.extra};
  };
  switch (id) {
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel:
      return plain_call<cuLaunchKernel_params>(parameters);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz:
      return on_own_stream(plain_call<cuLaunchKernel_ptsz_params>(parameters));
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel:
      return plain_call<cuLaunchCooperativeKernel_params>(parameters);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz:
      return on_own_stream(plain_call<cuLaunchCooperativeKernel_ptsz_params>(parameters));
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx:
      return extended();
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz:
      return on_own_stream(extended());
    default:
      return std::nullopt;
  }
}

void LaunchReader::note_encoding(const cuTensorMapEncodeTiled_params& call) {
  const std::size_t rank = call.tensorRank;
  const auto is_one = [](cuuint32_t stride) { return stride == 1; };
  constexpr std::size_t most_encodings = 1 << 18;
  if (encodings_.size() == most_encodings) encodings_.clear();
  encodings_[key_of(call.tensorMap)] = {
      reinterpret_cast<std::uint64_t>(call.globalAddress),
      {.data_type = call.tensorDataType,
       .dims = {call.globalDim, call.globalDim + rank},
       .strides = {call.globalStrides, call.globalStrides + rank - 1},
       .box = {call.boxDim, call.boxDim + rank},
       .swizzle = call.swizzle,
       .promotion = call.l2Promotion,
       .is_plain = call.interleave == CU_TENSOR_MAP_INTERLEAVE_NONE &&
                   call.oobFill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE &&
                   std::ranges::all_of(std::span(call.elementStrides, rank), is_one)}};
}

void LaunchReader::note_old_address(const cuTensorMapReplaceAddress_params& call) {
  if (call.tensorMap == nullptr) return;
  const auto known = encodings_.find(key_of(call.tensorMap));
  if (known != encodings_.end()) being_replaced_[call.tensorMap] = known->second.map;
}

void LaunchReader::note_new_address(const cuTensorMapReplaceAddress_params& call) {
  if (const auto old = being_replaced_.extract(call.tensorMap))
    encodings_[key_of(call.tensorMap)] = {reinterpret_cast<std::uint64_t>(call.globalAddress),
                                          old.mapped()};
}

void LaunchReader::add_pointers(const Bytes& bytes, Pointer place,
                                std::vector<Pointer>& pointers) const {
  constexpr std::size_t word = sizeof(place.address);
  for (place.offset = 0; place.offset + word <= bytes.size();) {
    std::memcpy(&place.address, &bytes[place.offset], word);
    const auto known = place.offset + tensor_map_bytes <= bytes.size()
                           ? encodings_.find(key_of(&bytes[place.offset]))
                           : encodings_.end();
    place.map = {};
    if (known != encodings_.end()) {
      place.address = known->second.address;
      place.map = known->second.map;
    }
    if (find_allocation(place)) pointers.push_back(place);
    place.offset += place.map.exists() ? tensor_map_bytes : word;
  }
}

KernelLaunch LaunchReader::read(LaunchCall& call, std::string symbol) const {
  const CUlaunchConfig& config = call.config;
  KernelLaunch launch{.symbol = std::move(symbol),
                      .grid = {config.gridDimX, config.gridDimY, config.gridDimZ},
                      .block = {config.blockDimX, config.blockDimY, config.blockDimZ},
                      .shared_bytes = config.sharedMemBytes,
                      .is_cooperative = call.is_cooperative};
  read_attributes(config, launch);
  std::size_t offset = 0;
  std::size_t bytes = 0;
  const auto has_argument = [&](std::size_t index) {
    return TUNER_CALL(cuFuncGetParamInfo)(call.function, index, &offset, &bytes) == CUDA_SUCCESS;
  };
  if (CUfunction own = nullptr;
      !has_argument(0) && TUNER_CALL(cuKernelGetFunction)(
                              &own, reinterpret_cast<CUkernel>(call.function)) == CUDA_SUCCESS)
    call.function = own;
  const std::uint8_t* packed = packed_arguments(call.extra);
  if (packed == nullptr && call.parameters == nullptr) return launch;
  for (std::size_t index = 0; has_argument(index); ++index) {
    const auto* start =
        packed != nullptr ? packed + offset : static_cast<std::uint8_t*>(call.parameters[index]);
    add_pointers(launch.arguments.emplace_back(start, start + bytes), {.argument = index},
                 launch.pointers);
  }
  return launch;
}

}  // namespace tuner::capture
