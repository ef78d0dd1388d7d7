#include "tuner/capture/inject/memory_saver.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "tuner/capture/record/driver_call.hpp"

namespace tuner::capture {
namespace {

namespace fs = std::filesystem;

constexpr const char* disk_hint = "give -o a folder on a disk with more room";

std::vector<Memory> windows(std::span<const Pointer> sorted, std::uint64_t reach) {
  // For a pointer into the middle of an array, such as past a halo.
  const std::uint64_t behind = std::min(reach / 8, std::uint64_t{64} << 20);
  constexpr std::uint64_t alignment = 512;
  std::vector<Memory> memories;
  std::uint64_t allocation = 0;
  for (const Pointer& pointer : sorted) {
    const std::uint64_t begin =
        std::max(pointer.begin,
                 (pointer.address - std::min(behind, pointer.address)) / alignment * alignment);
    const std::uint64_t end = pointer.address + std::min(reach, pointer.end - pointer.address);
    if (allocation != pointer.begin || begin > memories.back().begin + memories.back().bytes)
      memories.push_back({.begin = begin});
    memories.back().bytes = end - memories.back().begin;
    memories.back().is_cut = end < pointer.end;
    allocation = pointer.begin;
  }
  return memories;
}

void require_written(std::ofstream& file) {
  file.close();
  if (!file)
    throw Error(std::string("the kernel's data could not be saved: ") + std::strerror(errno),
                disk_hint);
}

Bytes read_chunk(const Memory& memory, std::uint64_t at, CUstream stream) {
  return read_device(memory.begin + at, std::min(chunk_bytes, memory.bytes - at), stream);
}

}  // namespace

std::uint64_t bytes_of(std::span<const Memory> memories) {
  std::uint64_t bytes = 0;
  for (const Memory& memory : memories) bytes += memory.bytes;
  return bytes;
}

std::vector<Memory> memories_of(std::span<const Pointer> pointers, std::uint64_t limit_bytes) {
  std::vector<Pointer> sorted(pointers.begin(), pointers.end());
  std::ranges::sort(sorted, {}, &Pointer::address);
  std::uint64_t fits = 1;
  for (std::uint64_t step = std::uint64_t{1} << 44; step != 0; step /= 2) {
    if (bytes_of(windows(sorted, fits + step)) <= limit_bytes) fits += step;
  }
  return windows(sorted, fits);
}

Bytes read_device(std::uint64_t address, std::uint64_t bytes, CUstream stream) {
  Bytes contents(bytes);
  require_success(TUNER_CALL(cuMemcpyAsync)(reinterpret_cast<CUdeviceptr>(contents.data()), address,
                                            bytes, stream));
  require_success(TUNER_CALL(cuStreamSynchronize)(stream));
  return contents;
}

void save_before(const Memory& memory, const fs::path& folder, CUstream stream) {
  std::ofstream file(folder / memory.file, std::ios::binary);
  for (std::uint64_t at = 0; at < memory.bytes && file; at += chunk_bytes) {
    const Bytes chunk = read_chunk(memory, at, stream);
    file.write(reinterpret_cast<const char*>(chunk.data()), std::ssize(chunk));
  }
  require_written(file);
}

void save_after(Memory& memory, const fs::path& folder, CUstream stream) {
  std::ifstream before(folder / memory.file, std::ios::binary);
  std::ofstream file(folder / (memory.file + ".after"), std::ios::binary);
  for (std::uint64_t at = 0; at < memory.bytes && file; at += chunk_bytes) {
    const Bytes chunk = read_chunk(memory, at, stream);
    Bytes old(chunk.size());
    before.read(reinterpret_cast<char*>(old.data()), std::ssize(old));
    if (old == chunk) continue;
    file.write(reinterpret_cast<const char*>(chunk.data()), std::ssize(chunk));
    memory.changed_chunks.push_back(at / chunk_bytes);
  }
  require_written(file);
}

void require_room(const fs::path& folder, std::uint64_t bytes) {
  const std::uint64_t free = fs::space(folder).available;
  if (bytes <= free) return;
  const auto megabytes = [](std::uint64_t count) {
    return std::to_string(count / 1'000'000) + " MB";
  };
  throw Error("the kernel's data need " + megabytes(bytes) + " of the disk, which has " +
                  megabytes(free) + " free",
              disk_hint);
}

}  // namespace tuner::capture
