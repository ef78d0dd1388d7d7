#include "tuner/capture/record/recording.hpp"

#include <algorithm>
#include <fstream>

#include "tuner/support/error.hpp"

namespace tuner::capture {
namespace fs = std::filesystem;
namespace {

void read_log(const fs::path& path, Recording& recording) {
  const std::size_t first_shape = recording.shapes.size();
  std::ifstream file(path);
  for (std::string text; std::getline(file, text);) {
    const nlohmann::json line = nlohmann::json::parse(text, nullptr, false);
    if (!line.is_array()) return;  // The process was killed as it wrote, or the disk is full.
    const std::string kind = line.at(0);
    const nlohmann::json& record = line.at(1);
    if (kind == "obstacle") recording.obstacles.push_back(record);
    if (kind == "shape") recording.shapes.push_back({record});
    if (kind == "snapshot") recording.snapshots.emplace_back(record).shape += first_shape;
    if (kind == "kernels") {
      for (const auto& [symbol, tally] : record.get<std::map<std::string, Tally>>())
        recording.kernels[symbol] += tally;
    } else if (kind == "shapes") {
      for (const auto& [shape, tally] : record.get<std::map<std::size_t, Tally>>())
        recording.shapes.at(first_shape + shape).tally += tally;
    }
  }
}

void read_part(const fs::path& path, std::uint64_t offset, char* target, std::uint64_t bytes) {
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(static_cast<std::streamoff>(offset))
           .read(target, static_cast<std::streamsize>(bytes)))
    throw Unavailable("cannot read the saved data in " + path.string());
}

void write_part(const fs::path& path, std::uint64_t offset, const std::string& contents) {
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  if (!(file.seekp(static_cast<std::streamoff>(offset)) << contents << std::flush))
    throw Unavailable("cannot write the saved data in " + path.string());
}

}  // namespace

Recording read_recording(const fs::path& folder) {
  Recording recording;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (path.extension() != ".log") continue;
    recording.used_cuda = true;
    read_log(path, recording);
  }
  return recording;
}

std::string read_saved(const fs::path& folder, const Memory& memory, Moment moment,
                       std::uint64_t address, std::uint64_t bytes) {
  const std::uint64_t begin = address - memory.begin;
  std::string contents(bytes, '\0');
  read_part(folder / memory.file, begin, contents.data(), bytes);
  if (moment == Moment::before) return contents;
  for (std::size_t index = 0; index < memory.changed_chunks.size(); ++index) {
    const std::uint64_t chunk = memory.changed_chunks[index] * chunk_bytes;
    const std::uint64_t from = std::max(chunk, begin);
    const std::uint64_t to = std::min(chunk + chunk_bytes, begin + bytes);
    if (from >= to) continue;
    read_part(folder / (memory.file + ".after"), (index * chunk_bytes) + from - chunk,
              &contents[from - begin], to - from);
  }
  return contents;
}

void replace_saved(const fs::path& folder, Memory& memory, std::uint64_t chunk,
                   const std::string& contents) {
  if (std::ranges::count(memory.changed_chunks, chunk) == 0) {
    write_part(folder / (memory.file + ".after"), memory.changed_chunks.size() * chunk_bytes,
               read_saved(folder, memory, Moment::before, memory.begin + (chunk * chunk_bytes),
                          contents.size()));
    memory.changed_chunks.push_back(chunk);
  }
  write_part(folder / memory.file, chunk * chunk_bytes, contents);
}

}  // namespace tuner::capture
