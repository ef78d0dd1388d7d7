#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tuner/capture/record/records.hpp"

namespace tuner::capture {

struct Shape {
  KernelLaunch launch;  // The first of its kind.
  Tally tally;
};

// The records of all of a program's processes.
struct Recording {
  std::map<std::string, Tally> kernels;  // By their symbols.
  std::vector<Shape> shapes;
  std::vector<Snapshot> snapshots;
  std::vector<Obstacle> obstacles;
  bool used_cuda = false;
};

Recording read_recording(const std::filesystem::path& folder);

// A part of a saved Memory, as it was before the launch or after it.
enum class Moment { before, after };
std::string read_saved(const std::filesystem::path& folder, const Memory& memory, Moment moment,
                       std::uint64_t address, std::uint64_t bytes);

// Gives a chunk other contents before the launch, and keeps those after it.
void replace_saved(const std::filesystem::path& folder, Memory& memory, std::uint64_t chunk,
                   const std::string& contents);

}  // namespace tuner::capture
