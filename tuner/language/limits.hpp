#pragma once

#include <cstddef>

// Input beyond these is refused. docs/templates.md lists them.
namespace tuner::limits {

inline constexpr std::size_t file_bytes = std::size_t{8} << 20;
inline constexpr std::size_t source_bytes = std::size_t{32} << 20;  // With all headers.
inline constexpr std::size_t data_bytes = std::size_t{16} << 30;
inline constexpr std::size_t headers = 2000;
inline constexpr std::size_t include_depth = 100;
inline constexpr std::size_t directives = 4000;
inline constexpr std::size_t nesting = 200;
inline constexpr std::size_t expression_tokens = 10'000;
inline constexpr std::size_t expression_depth = 2000;  // Counted through `let`s.
inline constexpr std::size_t type_tokens = 256;
inline constexpr std::size_t expanded_tokens = 100'000;
inline constexpr std::size_t name_length = 256;
inline constexpr std::size_t names = 256;  // Of each kind but `let`.
inline constexpr std::size_t lets = 1024;
inline constexpr std::size_t values = 100'000;  // Of one param.
inline constexpr std::size_t all_values = 1'000'000;
inline constexpr std::size_t launches = 256;
inline constexpr std::size_t value_parts = 128;
inline constexpr std::size_t built_value_bytes = 4096;
inline constexpr std::size_t swaps = 64;
inline constexpr std::size_t repeats = 1 << 20;
inline constexpr std::size_t unordered_fields = 16;
inline constexpr std::size_t data_sets = 256;
inline constexpr std::size_t real_formula_tokens = 100;
inline constexpr std::size_t problems = 10'000;
inline constexpr std::size_t shapes = 100'000;  // Distinct ones, in a workload.
inline constexpr std::size_t shapes_bytes = std::size_t{64} << 20;

}  // namespace tuner::limits
