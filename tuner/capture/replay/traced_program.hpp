#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/backend/compiler.hpp"
#include "tuner/backend/cuda/ptx.hpp"

namespace tuner::capture {

// The variable of a traced kernel that says where to note its accesses.
struct TraceWords {
  static constexpr const char* symbol = "tuner_trace";
  static constexpr std::uint64_t bytes_per_mark = 16;

  std::uint64_t arena;  // Accesses outside it are not noted.
  std::uint64_t arena_bytes;
  // 32 bits for each 16 bytes: the low half for those that were read before any write, and the high
  // half for those that were written.
  std::uint64_t marks;
  // For each instruction: the complement of the least offset that it reached, then the greatest.
  std::uint64_t sites;
};

// A kernel's PTX, with the functions and variables that it reaches.
class KernelPtx {
 public:
  KernelPtx(std::string_view text, std::string symbol);

  [[nodiscard]] bool has_opcode(std::string_view start) const;
  [[nodiscard]] bool mentions(std::string_view word) const { return words_.contains(word); }
  // Those in global and constant memory, except where the compiler fills in addresses.
  [[nodiscard]] std::vector<std::string> variables() const;
  [[nodiscard]] std::int64_t widest_access() const;
  // Equal for kernels that do the same, whatever else their files hold.
  [[nodiscard]] std::string code() const;

  // A copy that notes each access to global memory. It has as many sites as it returns in `sites`.
  [[nodiscard]] Program traced(std::int64_t registers, std::size_t& sites) const;

 private:
  void add_words(const std::vector<std::string_view>& words);

  std::string symbol_;
  std::vector<ptx::Item> items_;
  std::set<std::string, std::less<>> words_;
};

}  // namespace tuner::capture
