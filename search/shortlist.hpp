#pragma once

#include <vector>

#include "search/gaussian_process.hpp"
#include "search/point_set.hpp"

namespace tuner::search {

struct Rated {
  Point point;
  float rating = 0;
};

// A bounded set of candidates whose predictions follow a Gaussian process as it grows. Promising
// ones stay and the rest make way, so a step costs the same in a space of any size.
class Shortlist {
 public:
  // `process` must outlive the list.
  Shortlist(const GaussianProcess& process, std::size_t capacity);

  [[nodiscard]] bool contains(const Point& point) const { return slot_of_.contains(point); }
  [[nodiscard]] std::size_t size() const { return candidates_.size(); }

  // Predicts from the process's points, which had these surprises, and rates each candidate by its
  // expected improvement on the score `to_beat`, with its deviation multiplied by `spread`.
  void rate(std::vector<float> surprises, float to_beat, float spread);
  // Call rate() first if the process has grown. There must be room.
  void add(Point point, Features features);
  void remove(const Point& point);

  // The highest rated first.
  [[nodiscard]] std::vector<Rated> best(std::size_t count) const;
  // Those that differ from `centre` in one axis.
  [[nodiscard]] std::vector<Rated> beside(const Point& centre) const;
  // Removes the lowest rated until at most `count` are left.
  void trim(std::size_t count);

 private:
  struct Candidate {
    Point point;
    Features features;
    std::vector<float> projection;
    float variance = 0;
    float mean = 0;
    float rating = 0;
  };

  void follow_process();
  void update_rating(Candidate& candidate) const;
  [[nodiscard]] std::vector<std::size_t> first_slots(std::size_t count, float sign) const;

  const GaussianProcess& process_;
  std::size_t rows_followed_;
  std::vector<float> surprises_;
  float to_beat_ = 0;
  float spread_ = 1;
  std::vector<Candidate> candidates_;
  FeatureTable table_;
  PointMap<std::size_t> slot_of_;
};

}  // namespace tuner::search
