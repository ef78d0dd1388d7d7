#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/backend/compiler.hpp"
#include "tuner/language/instance.hpp"

namespace tuner {

// The program that gives a problem's data and right results, built apart from the variants and
// without flags that trade accuracy for speed. Its kernels are those of oracle_launches(), then the
// kernel of constants, then one for each INIT formula, `expect` formula and `accept`, buffer by
// buffer.
//
// The kernel of constants writes records: for each value, its bytes and itself as a Number if it is
// a built-in scalar, and its images if it needs_probe(); then for each buffer, its fill if
// has_computed_fill(), the two Numbers of a `random`, and the three records of its layout if
// needs_layout().
Program oracle_program(const Instance& defaults, std::string_view arch);

// Another number for a `value` that may_vary().
struct ValueChange {
  std::size_t index = 0;
  std::string bytes;
};

// The `reference` kernels, then the launch lines if the default is the reference for any output.
std::vector<Launch> oracle_launches(const Template& kt);

// The start of the argument that its kernels share: the sizes, the lets that they may use, the
// change to a value, and whether the given values apply. The address of each buffer follows.
std::vector<std::int64_t> oracle_numbers(const Template& kt, const Scope& scope,
                                         const std::optional<ValueChange>& change, bool is_given);

// Whether it is a plain number that the oracle follows, and that a caller may choose freely.
bool may_vary(const Instance& defaults, const Value& value);

bool has_computed_fill(const Buffer& buffer);
bool needs_layout(const Instance& defaults, const Buffer& buffer);
bool is_builtin_scalar(const Instance& defaults, const Value& value);

}  // namespace tuner
