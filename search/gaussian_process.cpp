#include "search/gaussian_process.hpp"

#include <algorithm>
#include <cmath>

#include "search/vectors.hpp"

namespace tuner::search {
namespace {

auto squared_differences(std::span<const float> column, float value) {
  return (as_const_array(column) - value).square().min(1.0F);
}

}  // namespace

float Kernel::variance(const Features& features) const {
  return 1 + level + (as_const_array(trends) * as_const_array(features.values).square()).sum();
}

void FeatureTable::set(std::size_t row, const Features& features) {
  for (std::size_t i = 0; i < features.values.size(); ++i) {
    cells_[i * capacity_ + row] = features.values[i];
  }
}

std::span<const float> FeatureTable::column(std::size_t feature, std::size_t rows) const {
  return std::span(cells_).subspan(feature * capacity_, rows);
}

// Times √3, as the Matérn function takes them.
void FeatureTable::distances(const Kernel& kernel, const Features& features,
                             std::span<float> result) const {
  auto sum = as_array(result);
  sum.setZero();
  for (std::size_t i = 0; i < features.values.size(); ++i) {
    if (kernel.weights[i] == 0) continue;
    sum += kernel.weights[i] * squared_differences(column(i, result.size()), features.values[i]);
  }
  sum = (3 * sum).sqrt();
}

void FeatureTable::covariances(const Kernel& kernel, const Features& features,
                               std::span<float> result) const {
  distances(kernel, features, result);
  auto values = as_array(result);
  values = (1 + values) * (-values).exp() + kernel.level;
  for (std::size_t i = 0; i < features.values.size(); ++i) {
    if (kernel.trends[i] == 0) continue;
    values += kernel.trends[i] * features.values[i] * as_const_array(column(i, result.size()));
  }
}

void FeatureTable::add_weight_gradient(const Kernel& kernel, const Features& features,
                                       std::span<const float> factors,
                                       std::span<float> gradient) const {
  std::vector<float> storage(factors.size());
  distances(kernel, features, storage);
  auto slopes = as_array(storage);
  slopes = -1.5F * (-slopes).exp() * as_const_array(factors);
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    if (kernel.weights[i] == 0) continue;
    const auto differences = squared_differences(column(i, factors.size()), features.values[i]);
    gradient[i] += kernel.weights[i] * (slopes * differences).sum();
  }
}

GaussianProcess::GaussianProcess(Kernel kernel, std::size_t capacity)
    : kernel_(std::move(kernel)), capacity_(capacity), table_(capacity, kernel_.weights.size()) {}

std::span<const float> GaussianProcess::factor_row(std::size_t row) const {
  return std::span(factor_).subspan(row * (row + 1) / 2, row + 1);
}

std::vector<std::vector<float>> GaussianProcess::inverse_factor_columns() const {
  std::vector<std::vector<float>> columns(size());
  for (std::size_t first = 0; first < size(); ++first) {
    std::vector<float>& column = columns[first];
    column.reserve(size() - first);
    for (std::size_t i = first; i < size(); ++i) {
      const auto row = factor_row(i).subspan(first);
      column.push_back((i == first ? 1 : -dot(column, row)) / row.back());
    }
  }
  return columns;
}

void GaussianProcess::add(Features features) {
  std::vector<float> row(size());
  project(features, row);
  const float unexplained = std::max(0.0F, kernel_.variance(features) - dot(row, row));
  factor_.insert(factor_.end(), row.begin(), row.end());
  factor_.push_back(std::sqrt(unexplained + kernel_.noise));
  table_.set(size(), features);
  points_.push_back(std::move(features));
}

void GaussianProcess::project(const Features& features, std::span<float> result) const {
  table_.covariances(kernel_, features, result);
  for (std::size_t i = 0; i < size(); ++i) {
    const auto row = factor_row(i);
    result[i] = (result[i] - dot(row.first(i), result)) / row[i];
  }
}

std::vector<float> GaussianProcess::surprises(
    const std::vector<std::optional<float>>& scores) const {
  std::vector<float> result(size());
  for (std::size_t i = 0; i < size(); ++i) {
    if (!scores[i]) continue;
    const auto row = factor_row(i);
    result[i] = (*scores[i] - points_[i].expected - dot(row.first(i), result)) / row[i];
  }
  return result;
}

std::vector<float> GaussianProcess::coefficients(const std::vector<float>& scores) const {
  std::vector<float> result = surprises({scores.begin(), scores.end()});
  for (std::size_t i = size(); i-- > 0;) {
    const auto row = factor_row(i);
    result[i] /= row[i];
    as_array(std::span(result).first(i)) -= result[i] * as_const_array(row.first(i));
  }
  return result;
}

float GaussianProcess::predict(const Features& features,
                               std::span<const float> coefficients) const {
  std::vector<float> covariances(size());
  table_.covariances(kernel_, features, covariances);
  return features.expected + dot(covariances, coefficients);
}

}  // namespace tuner::search
