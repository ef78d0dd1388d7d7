#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "storage/cache.hpp"
#include "tuner/results/locate/stored_versions.hpp"

namespace tuner {

struct DumpRequest {
  std::vector<StoredVersion> versions;
  bool is_narrowed = false;  // Whether those are fewer than the cache holds, or were named.
  bool verdicts_only = false;
  std::filesystem::path folder;  // Where the dump is to lie; absolute.
};

// A dump that says nothing of this machine's folders, and holds no header that is never read.
std::string portable_dump(const storage::Cache& cache, const DumpRequest& request);

}  // namespace tuner
