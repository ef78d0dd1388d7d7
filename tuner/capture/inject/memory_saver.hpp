#pragma once

#include <cuda.h>

#include <filesystem>
#include <span>

#include "tuner/capture/record/records.hpp"

namespace tuner::capture {

// The allocations that the pointers lead into; or, if those exceed the limit, as much of them from
// each pointer on as it allows.
std::vector<Memory> memories_of(std::span<const Pointer> pointers, std::uint64_t limit_bytes);

std::uint64_t bytes_of(std::span<const Memory> memories);

// The stream must be idle. These throw Error.
Bytes read_device(std::uint64_t address, std::uint64_t bytes, CUstream stream);
void save_before(const Memory& memory, const std::filesystem::path& folder, CUstream stream);
void save_after(Memory& memory, const std::filesystem::path& folder, CUstream stream);

void require_room(const std::filesystem::path& folder, std::uint64_t bytes);

}  // namespace tuner::capture
