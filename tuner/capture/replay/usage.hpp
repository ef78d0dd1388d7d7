#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "tuner/capture/replay/replay.hpp"

namespace tuner::capture {

// Reads what a traced kernel noted: see TraceWords. `offsets` are the placements' in the arena.
Replayed usage_of(const Replay& replay, const std::filesystem::path& folder,
                  std::span<const std::uint64_t> offsets, std::string_view marks,
                  std::string_view sites);

}  // namespace tuner::capture
