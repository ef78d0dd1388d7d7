#include "tuner/backend/cuda/mapped_memory.hpp"

#include <algorithm>

#include "tuner/backend/cuda/driver.hpp"

namespace tuner {
namespace {

// Wide enough to catch any 32-bit index into 4-byte elements.
constexpr std::size_t widest_gap = std::size_t{16} << 30;

class MappedMemory : public Memory {
 public:
  MappedMemory() = default;
  MappedMemory(const MappedMemory&) = delete;
  MappedMemory& operator=(const MappedMemory&) = delete;

  ~MappedMemory() override {
    if (mapped_.bytes != 0) driver().mem_unmap(mapped_.begin, mapped_.bytes);
    if (reserved_.bytes != 0) driver().mem_address_free(reserved_.begin, reserved_.bytes);
  }

  void map(std::size_t bytes, std::size_t page, const CUmemAllocationProp& properties) {
    const std::size_t gap = reserve(bytes, page);
    CUmemGenericAllocationHandle handle{};
    check_cuda(driver().mem_create(&handle, bytes, &properties, 0));
    const CUresult status = driver().mem_map(reserved_.begin + gap, bytes, 0, handle, 0);
    driver().mem_release(handle);  // The mapping keeps the memory alive.
    check_cuda(status);
    mapped_ = {reserved_.begin + gap, bytes};
    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    check_cuda(driver().mem_set_access(mapped_.begin, bytes, &access, 1));
  }

  [[nodiscard]] Range range() const override { return mapped_; }

 private:
  // Returns the gap, which shrinks where addresses are scarce.
  std::size_t reserve(std::size_t bytes, std::size_t page) {
    for (std::size_t gap = widest_gap;; gap = std::max(gap / 16, page)) {
      CUdeviceptr begin = 0;
      const CUresult status = driver().mem_address_reserve(&begin, bytes + 2 * gap, page, 0, 0);
      if (status != CUDA_SUCCESS && gap > page) continue;
      check_cuda(status);
      reserved_ = {begin, bytes + 2 * gap};
      return gap;
    }
  }

  Range reserved_;
  Range mapped_;
};

}  // namespace

std::unique_ptr<Memory> map_gpu_memory(CUdevice device, std::size_t least_bytes) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device;
  std::size_t page = 0;
  check_cuda(
      driver().mem_get_granularity(&page, &properties, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
  auto memory = std::make_unique<MappedMemory>();
  memory->map(std::max<std::size_t>((least_bytes + page - 1) / page, 1) * page, page, properties);
  return memory;
}

}  // namespace tuner
