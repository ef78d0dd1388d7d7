#pragma once

#include <vector>

#include "search/point_set.hpp"
#include "search/strategy.hpp"
#include "tuner/import/recordings/recording.hpp"

namespace tuner::formats {

// A recording as a space to search. Nothing in the space depends on the times or the rows' order.
class RecordedSpace {
 public:
  // `recording` must outlive this.
  explicit RecordedSpace(const Recording& recording);

  [[nodiscard]] const Recording& recording() const { return recording_; }
  [[nodiscard]] const search::Space& space() const { return space_; }
  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  // Of rows that repeat a configuration, the first that has a time.
  [[nodiscard]] std::size_t row_of(const search::Point& point) const { return rows_.at(point); }

  // What another recording says of this space, with params matched by name and value. A param that
  // only one of them has is ignored, and the fastest row that matches a point speaks for it.
  [[nodiscard]] search::Prior prior_from(const Recording& other) const;

 private:
  search::Space build_space();

  const Recording& recording_;
  std::vector<std::vector<std::uint32_t>> indices_;  // For each param, of each id on its axis.
  search::PointMap<std::size_t> rows_;
  search::Space space_;
};

}  // namespace tuner::formats
