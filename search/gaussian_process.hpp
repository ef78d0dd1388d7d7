#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace tuner::search {

// A point as numbers. A feature either spans at most 1, or is a whole number that names a category:
// a difference of 1 or more counts as 1.
struct Features {
  std::vector<float> values;
  float expected = 0;  // The score to expect before anything is measured.
};

// How alike the scores of two points are: a Matérn 3/2 function of their distance, plus trends.
struct Kernel {
  std::vector<float> weights;  // Of each feature in the squared distance; 0 for a mere trend.
  std::vector<float> trends;   // For each feature, the variance of a slope along it; mostly 0.
  float level = 0;             // The variance of a constant that all scores share.
  float noise = 0;

  [[nodiscard]] float variance(const Features& features) const;
};

// The features of many points, stored so that one point is compared with them all at once.
class FeatureTable {
 public:
  FeatureTable(std::size_t capacity, std::size_t width)
      : capacity_(capacity), cells_(capacity * width) {}

  void set(std::size_t row, const Features& features);
  // The covariance of `features` with each of the first rows.
  void covariances(const Kernel& kernel, const Features& features, std::span<float> result) const;
  // Adds how a weighted sum of those covariances changes with the logarithm of each weight.
  void add_weight_gradient(const Kernel& kernel, const Features& features,
                           std::span<const float> factors, std::span<float> gradient) const;

 private:
  [[nodiscard]] std::span<const float> column(std::size_t feature, std::size_t rows) const;
  void distances(const Kernel& kernel, const Features& features, std::span<float> result) const;

  std::size_t capacity_;
  std::vector<float> cells_;
};

// Regression over a bounded number of points. Adding one extends the Cholesky factor L of their
// covariances by a row, and costs no more than a prediction's variance.
class GaussianProcess {
 public:
  GaussianProcess(Kernel kernel, std::size_t capacity);

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] std::size_t size() const { return points_.size(); }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] const Features& point(std::size_t row) const { return points_[row]; }
  [[nodiscard]] const FeatureTable& table() const { return table_; }
  // Up to and including the diagonal.
  [[nodiscard]] std::span<const float> factor_row(std::size_t row) const;
  // The columns of L⁻¹, each from the diagonal down.
  [[nodiscard]] std::vector<std::vector<float>> inverse_factor_columns() const;

  void add(Features features);

  // L⁻¹ times the covariances of `features` with the points. A prediction's mean is the dot product
  // of this with surprises(), and its variance falls by the squared norm.
  void project(const Features& features, std::span<float> result) const;

  // L⁻¹ times the scores: how far each is from what the points before it suggest. A point with no
  // score yet is taken to be no surprise.
  [[nodiscard]] std::vector<float> surprises(const std::vector<std::optional<float>>& scores) const;

  // For predict(), which is quick but gives no variance.
  [[nodiscard]] std::vector<float> coefficients(const std::vector<float>& scores) const;
  [[nodiscard]] float predict(const Features& features, std::span<const float> coefficients) const;

 private:
  Kernel kernel_;
  std::size_t capacity_;
  std::vector<Features> points_;
  FeatureTable table_;
  std::vector<float> factor_;  // The rows of L, one after the other.
};

}  // namespace tuner::search
