#include "tuner/api/run_table.hpp"

#include <algorithm>
#include <array>
#include <atomic>

namespace tuner {

RunTable::RunTable() {
  static std::atomic<std::uint64_t> tables = 0;
  id_ = tables++;
}

std::uint64_t RunTable::hash(const Key& key) const {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  std::uint64_t mixed = (id_ << 32 | 2 * key.context | (key.less_aligned ? 1 : 0)) * golden_ratio;
  for (const runtime::Size size : key.sizes) mixed = (mixed + size.value) * golden_ratio;
  return mixed;
}

bool RunTable::is_for(const Entry& entry, const Key& key) const {
  return entry.table == id_ && entry.context == key.context &&
         entry.less_aligned == key.less_aligned &&
         std::ranges::equal(key.sizes, entry.sizes, {}, &runtime::Size::value,
                            &runtime::Size::value);
}

RunTable::Shared& RunTable::recent(std::uint64_t hash) {
  constexpr int bits = 8;
  thread_local std::array<Shared, 1 << bits> entries;
  return entries[hash >> (64 - bits)];
}

const Run* RunTable::find(const Key& key) const {
  const std::uint64_t hashed = hash(key);
  Shared& kept = recent(hashed);
  if (kept && is_for(*kept, key)) return kept->run.get();
  const std::scoped_lock lock(mutex_);
  const auto [first, last] = entries_.equal_range(hashed);
  const auto found =
      std::find_if(first, last, [&](const auto& each) { return is_for(*each.second, key); });
  if (found == last) return nullptr;
  kept = found->second;
  return kept->run.get();
}

const Run& RunTable::add(const Key& key, std::unique_ptr<const Run> run) {
  // Bounds the memory of a program whose sizes never repeat. The code stays loaded.
  constexpr std::size_t most_entries = 16384;
  Shared& kept = recent(hash(key));
  kept = std::make_shared<const Entry>(Entry{
      id_, key.context, {key.sizes.begin(), key.sizes.end()}, key.less_aligned, std::move(run)});
  const std::scoped_lock lock(mutex_);
  if (entries_.size() == most_entries) entries_.clear();
  entries_.emplace(hash(key), kept);
  return *kept->run;
}

}  // namespace tuner
