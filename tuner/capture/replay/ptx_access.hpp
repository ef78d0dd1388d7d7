#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "tuner/backend/cuda/ptx.hpp"

namespace tuner::capture {

// What an instruction may do to global memory.
struct Access {
  // PTX that sets %tuner_at and %tuner_bytes. It may use the trace's other registers.
  std::string range_code;
  bool reads = false;
  bool writes = false;
};

// Of an opcode such as ld.global.v4.f32.
std::int64_t access_bytes(std::string_view opcode);

class AccessReader {
 public:
  void note_variable(std::string_view name) { variables_.emplace(name); }
  // Takes a function's statements in their order.
  std::optional<Access> read(const ptx::Statement& statement);

 private:
  std::set<std::string, std::less<>> variables_;
  std::set<std::string, std::less<>> predicates_;
};

}  // namespace tuner::capture
