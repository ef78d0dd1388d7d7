#include "tuner/language/source/file_store.hpp"

#include <algorithm>

#include "tuner/language/limits.hpp"
#include "tuner/support/files.hpp"

namespace tuner {
namespace fs = std::filesystem;
namespace {

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::string read_at(const fs::path& path, std::size_t max_bytes, const Position& where) {
  try {
    return read_file(path, max_bytes);
  } catch (const InputError& error) {
    throw InputError(where, error.message(), "paths are relative to the file that names them");
  }
}

}  // namespace

bool FileStore::has(const fs::path& path) const {
  return stored_ == nullptr ? is_file(path) : find_stored(path) != nullptr;
}

bool FileStore::is_toolkit(const fs::path& folder) const {
  return has(folder / "cuda_runtime.h") ||
         (folder.string().find("cccl") != std::string::npos && has(folder / "../cuda_runtime.h"));
}

std::string FileStore::read_header(const fs::path& path, const Position& where) const {
  return stored_ == nullptr ? read_at(path, limits::file_bytes, where) : find_stored(path)->text;
}

std::shared_ptr<const std::string> FileStore::read_data(const fs::path& path,
                                                        const Position& where) const {
  if (stored_ != nullptr) return nullptr;
  std::error_code ignored;
  if (fs::exists(path, ignored) && !is_file(path)) {
    throw InputError(where, "'" + path.string() + "' is not a regular file",
                     "name a file written by numpy.save");
  }
  return std::make_shared<const std::string>(read_at(path, limits::data_bytes, where));
}

const SourceFile* FileStore::find_stored(const fs::path& path) const {
  const auto found = std::ranges::find(*stored_, file_name(path), &SourceFile::name);
  return found == stored_->end() ? nullptr : &*found;
}

std::string file_name(const fs::path& path) { return path.lexically_normal().string(); }

}  // namespace tuner
