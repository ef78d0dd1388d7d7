#pragma once

#include "tuner/tune/rule/decision_tree.hpp"
#include "tuner/tune/rule/shape_search.hpp"

namespace tuner {

// Fills the table that a rule is chosen from: with every shape of a small set, and otherwise with
// some that are spread out and then more where the winner changes.
class Survey {
 public:
  Survey(const RuleJob& job, ShapeSearch& search);

  void run(std::size_t most_variants);
  // The shape at which no configuration is left, even after looking further; or null.
  const TimeTable::Row* hopeless_row();
  [[nodiscard]] std::vector<Leaf> fit(std::size_t most_variants) const;
  // The columns that are best somewhere, and so worth measuring everywhere.
  [[nodiscard]] std::vector<std::size_t> contenders() const;
  // New shapes, as the set would give them.
  std::vector<Shape> draw_unseen(std::size_t count);

  [[nodiscard]] bool is_whole() const { return is_whole_; }
  // Besides the contenders, at each shape. Empty if the strategy decides.
  [[nodiscard]] std::optional<std::size_t> tries() const { return tries_; }

 private:
  void add(const std::vector<Shape>& shapes, std::optional<std::size_t> tries, double share);
  void doubt_outliers(const std::vector<Leaf>& leaves);
  void fill_gaps(double share);
  std::vector<Shape> next_shapes(std::size_t most_variants, std::size_t count);
  [[nodiscard]] std::vector<Shape> at_requirements(const std::vector<Leaf>& leaves) const;
  [[nodiscard]] double least_saving() const;
  [[nodiscard]] std::vector<std::int64_t> multiples() const;
  [[nodiscard]] TreeInput tree_input(const TimeTable& table, std::size_t most_variants) const;

  const RuleJob& job_;
  ShapeSearch& search_;
  TimeTable& table_;
  std::mt19937_64 random_;
  std::set<std::vector<std::int64_t>> seen_;
  std::vector<std::size_t> settled_;  // The contenders, once the searches are over.
  bool is_whole_ = false;
  std::optional<std::size_t> tries_;
  std::size_t most_contenders_;
};

}  // namespace tuner
