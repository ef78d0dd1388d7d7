#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tuner::capture {

// An entry of DWARF, with the attributes that describe types.
struct DebugEntry {
  enum Tag : std::uint8_t {
    array = 0x01,
    class_type = 0x02,
    enumeration = 0x04,
    member = 0x0d,
    pointer = 0x0f,
    structure = 0x13,
    alias = 0x16,
    subrange = 0x21,
    base_type = 0x24,
    constant = 0x26,
    volatile_type = 0x35,
    restrict_type = 0x37,
  };

  std::uint64_t tag = 0;
  std::string name;
  std::uint64_t type = 0;
  std::int64_t bytes = 0;
  std::int64_t offset = 0;
  std::int64_t count = 0;
  bool is_bit_field = false;
  std::vector<std::uint64_t> children;
};

// The entries of a cubin that was compiled with -G, by their offsets. Throws Unavailable.
std::map<std::uint64_t, DebugEntry> read_debug_info(const std::string& cubin);

}  // namespace tuner::capture
