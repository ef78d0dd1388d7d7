#pragma once

#include "search/model.hpp"

namespace tuner::search {

// The model, which puts the promising points first, with a rule for when to stop: never while
// trying everything is quick, and otherwise once further gains are unlikely.
class Automatic final : public Strategy {
 public:
  Automatic(const Space& space, Settings settings);

  std::optional<Point> ask() override;
  void tell(const Point& point, Outcome outcome) override;

 private:
  [[nodiscard]] bool has_at_most(double points) const;
  [[nodiscard]] bool goes_on_regardless() const;
  [[nodiscard]] bool is_on_plateau() const;
  [[nodiscard]] bool gains_are_unlikely() const;

  Model model_;
  Settings settings_;
  Count size_;
  PointSet in_flight_;
  std::size_t told_ = 0;
  std::size_t told_at_last_gain_ = 0;
  Outcome time_at_last_gain_;
};

}  // namespace tuner::search
