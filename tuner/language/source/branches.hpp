#pragma once

#include <set>
#include <string>
#include <vector>

#include "tuner/language/source/source_line.hpp"

namespace tuner {

// Follows #if lines far enough to tell that `#ifndef P` is dead code once P is surely defined.
class Branches {
 public:
  // Takes in each line, in order.
  void read(const SourceLine& line);
  void define(std::string_view name) { defined_.emplace(name); }

  // Of the lines after the last one read.
  [[nodiscard]] bool is_dead() const { return stack_.back().now == Truth::no; }
  [[nodiscard]] bool is_certain() const { return stack_.back().now == Truth::yes; }
  // Whether the preprocessor could evaluate the condition of the #if or #elif that is next.
  [[nodiscard]] bool could_evaluate(const SourceLine& line) const;

 private:
  enum class Truth { no, maybe, yes };
  struct Level {
    Truth now;
    Truth remaining;  // Whether the next branch will be considered.
  };

  static Truth opposite(Truth truth);
  [[nodiscard]] Truth evaluate(const SourceLine& line) const;
  [[nodiscard]] Truth is_defined(const Token& name) const;

  std::vector<Level> stack_ = {{Truth::yes, Truth::no}};
  std::set<std::string, std::less<>> defined_ = {"__CUDACC__"};
};

}  // namespace tuner
