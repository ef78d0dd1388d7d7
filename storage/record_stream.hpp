#pragma once

#include <filesystem>

#include "storage/cache.hpp"
#include "storage/sqlite.hpp"

// Records flow from a cache or a dump to a merge or a dump, one task at a time.
namespace tuner::storage {

// Is given all devices, then all sources, then all tasks.
class Receiver {
 public:
  virtual ~Receiver() = default;
  virtual void receive(const Device& device) = 0;
  virtual void receive(const Source& source) = 0;
  virtual void receive(const TaskResults& results) = 0;
};

// Sends each kind of record sorted by its identity, but measurements in the order first stored.
void send_records(Connection& db, const DumpFilter& filter, Receiver& receiver);

// Sends all that a cache or a dump holds. A dump may be a pipe.
void send_file(const std::filesystem::path& path, Receiver& receiver);

}  // namespace tuner::storage
