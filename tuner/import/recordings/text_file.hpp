#pragma once

#include <filesystem>
#include <string>

namespace tuner::formats {

struct TextFile {
  std::string text;        // In UTF-8.
  bool cut_short = false;  // It is gzipped, and ends before its compressed data does.
};

// Unpacks the file if it is gzipped, whatever its name. Throws InputError.
TextFile read_text(const std::filesystem::path& path, std::size_t most_bytes);

}  // namespace tuner::formats
