#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace tuner {

// One value of a `param` or a `fixed`.
struct Literal {
  enum class Kind { integer, real, boolean, name };

  Kind kind = Kind::integer;
  // What the macro expands to. Integers are decimal and names have canonical spacing.
  std::string text;
  std::int64_t integer = 0;  // Of an integer or a boolean.
  double real = 0;           // Of any kind but a name.

  bool operator==(const Literal& other) const { return text == other.text; }
};

// A value for each param, in the order declared.
using Configuration = std::vector<Literal>;

class DataSet;

// A value for each size and each `fixed`, in the order declared.
struct Problem {
  std::vector<std::int64_t> sizes;
  std::vector<Literal> fixed;
  std::shared_ptr<const DataSet> data;  // Where its files are. A stored problem has none.

  bool operator==(const Problem& other) const {
    return sizes == other.sizes && fixed == other.fixed;
  }
};

}  // namespace tuner
