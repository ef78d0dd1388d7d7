#pragma once

// The versions of templates that a cache holds, and the files on disk that they belong to.

#include <string>
#include <vector>

#include "storage/cache.hpp"

namespace tuner {

struct StoredVersion {
  std::string name;
  std::string key;
  std::string path;                  // Where it was last stored from, or the file that selected it.
  std::vector<std::string> on_disk;  // The files that hold this very version now.

  [[nodiscard]] bool has(const storage::Task& task) const {
    return task.template_name == name && task.source_key == key;
  }
};

// Of every template; of each, the latest first.
std::vector<StoredVersion> stored_versions(const storage::Cache& cache);

// Whether an operand is a file's path, and no bare name.
bool names_file(const std::string& operand);

// All versions for a bare name. For a path, those that were tuned from that file, and the one that
// it holds now. Where there is no such file, the end of a stored path will do; InputError says so
// if several end alike.
std::vector<StoredVersion> select_versions(const storage::Cache& cache, const std::string& operand);

}  // namespace tuner
