#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "tuner/support/error.hpp"
#include "tuner/support/source_file.hpp"

namespace tuner {

// Where a template's headers and data come from: the disk, or the copies in Template::files.
class FileStore {
 public:
  FileStore() = default;
  explicit FileStore(const std::vector<SourceFile>& stored) : stored_(&stored) {}

  [[nodiscard]] bool is_disk() const { return stored_ == nullptr; }
  [[nodiscard]] bool has(const std::filesystem::path& path) const;
  // Whether `folder` holds CUDA's own headers, which the compilers find by themselves.
  [[nodiscard]] bool is_toolkit(const std::filesystem::path& folder) const;

  // These throw InputError, placed at `where`.
  [[nodiscard]] std::string read_header(const std::filesystem::path& path,
                                        const Position& where) const;
  // Null unless the files are on disk.
  [[nodiscard]] std::shared_ptr<const std::string> read_data(const std::filesystem::path& path,
                                                             const Position& where) const;

 private:
  [[nodiscard]] const SourceFile* find_stored(const std::filesystem::path& path) const;

  const std::vector<SourceFile>* stored_ = nullptr;
};

// What a file is called in messages and in Template::files.
std::string file_name(const std::filesystem::path& path);

}  // namespace tuner
