#pragma once

#include <memory>
#include <mutex>
#include <tuner/runtime.hpp>
#include <unordered_map>
#include <vector>

#include "tuner/api/run.hpp"

namespace tuner {

// The runs that are ready, by context and sizes. Finding one allocates nothing and never waits for
// another thread's compile or launch; finding it again takes no lock.
class RunTable {
 public:
  struct Key {
    std::uint64_t context;
    runtime::List<runtime::Size> sizes;
    bool less_aligned;  // It is for buffers that the first choice does not take.
  };

  RunTable();

  // What these give stays valid until the thread's next call of either, on any table.
  [[nodiscard]] const Run* find(const Key& key) const;
  const Run& add(const Key& key, std::unique_ptr<const Run> run);

 private:
  struct Entry {
    std::uint64_t table;
    std::uint64_t context;
    std::vector<runtime::Size> sizes;
    bool less_aligned;
    std::unique_ptr<const Run> run;
  };
  using Shared = std::shared_ptr<const Entry>;

  [[nodiscard]] std::uint64_t hash(const Key& key) const;
  [[nodiscard]] bool is_for(const Entry& entry, const Key& key) const;
  // Where the calling thread keeps the last entry that it used with such a hash.
  static Shared& recent(std::uint64_t hash);

  std::uint64_t id_;  // Never reused, since a thread's recent entries may outlive the table.
  mutable std::mutex mutex_;
  std::unordered_multimap<std::uint64_t, Shared> entries_;
};

}  // namespace tuner
