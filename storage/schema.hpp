#pragma once

#include <cstdint>
#include <string_view>

#include "storage/sqlite.hpp"

namespace tuner::storage {

inline constexpr std::int64_t application_id = 0x54554e52;  // "TUNR"
// Of cache files and of dumps.
inline constexpr std::int64_t current_format = 2;

// Throws unless this program can read a file that is marked so.
void check_application(std::string_view name, std::int64_t id);
void check_format(std::string_view name, std::int64_t format);

// 0 for an empty database. Throws for one that this program cannot read.
std::int64_t checked_format(Connection& connection);

// Brings a database of any earlier format, or an empty one, to the current format.
void migrate(Connection& connection);

}  // namespace tuner::storage
