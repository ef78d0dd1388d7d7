#include "search/interpolation.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

namespace tuner::search {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

// The series that have values at the same points.
struct SeriesGroup {
  std::vector<std::size_t> series;
  MatrixXd points;
  MatrixXd deviations;  // From the means, with a column for each series.
  Eigen::RowVectorXd means;
};

// The covariance of two points falls exponentially with their weighted differences.
struct Decay {
  Eigen::ArrayXd weights;  // For each feature, and last the noise.

  [[nodiscard]] MatrixXd between(const MatrixXd& one, const MatrixXd& other) const {
    Eigen::ArrayXXd distances = Eigen::ArrayXXd::Zero(one.rows(), other.rows());
    for (Index point = 0; point < other.rows(); ++point) {
      for (Index at = 0; at < one.cols(); ++at)
        distances.col(point) += weights[at] * (one.col(at).array() - other(point, at)).abs();
    }
    return (-distances).exp();
  }

  [[nodiscard]] Eigen::LLT<MatrixXd> factor(const MatrixXd& points) const {
    MatrixXd covariances = between(points, points);
    covariances.diagonal().array() += weights[points.cols()];
    return covariances.llt();
  }

  // The negative log likelihood of one series, at the best scale.
  [[nodiscard]] double misfit(const SeriesGroup& group) const {
    const Eigen::LLT<MatrixXd> own = factor(group.points);
    const double squares = own.matrixL().solve(group.deviations).squaredNorm();
    return (static_cast<double>(group.points.rows()) * std::log(squares + 1e-12) / 2) +
           own.matrixLLT().diagonal().array().log().sum();
  }
};

Decay fitted_decay(const SeriesGroup& group) {
  Decay best{Eigen::ArrayXd::Constant(group.points.cols() + 1, 0.04)};
  double least = best.misfit(group);
  for (const double factor : {3.0, 3.0, 2.0, 1.5}) {
    for (Index at = 0; at < best.weights.size(); ++at) {
      for (const double step : {factor, 1 / factor}) {
        Decay tried = best;
        tried.weights[at] *= step;
        const double misfit = tried.misfit(group);
        if (misfit >= least) continue;
        least = misfit;
        best = std::move(tried);
        break;
      }
    }
  }
  return best;
}

MatrixXd matrix_of(const Numbers& rows) {
  MatrixXd matrix(std::ssize(rows), std::ssize(rows.front()));
  for (Index at = 0; const std::vector<double>& row : rows)
    matrix.row(at++) = Eigen::RowVectorXd::Map(row.data(), std::ssize(row));
  return matrix;
}

std::vector<SeriesGroup> series_groups(
    const Numbers& known, const std::vector<std::vector<std::optional<double>>>& values) {
  std::map<std::vector<std::size_t>, std::vector<std::size_t>> by_points;
  for (std::size_t series = 0; series < values.front().size(); ++series) {
    std::vector<std::size_t> points;
    for (std::size_t point = 0; point < known.size(); ++point) {
      if (values[point][series]) points.push_back(point);
    }
    if (!points.empty()) by_points[points].push_back(series);
  }
  std::vector<SeriesGroup> groups;
  for (const auto& [points, series] : by_points) {
    Numbers rows;
    for (const std::size_t point : points) {
      std::vector<double>& row = rows.emplace_back();
      for (const std::size_t each : series) row.push_back(values[point][each].value_or(0));
    }
    const MatrixXd own = matrix_of(rows);
    groups.push_back({series, matrix_of(known)(points, Eigen::all),
                      own.rowwise() - own.colwise().mean(), own.colwise().mean()});
  }
  return groups;
}

}  // namespace

Numbers interpolate(const Numbers& known,
                    const std::vector<std::vector<std::optional<double>>>& values,
                    const Numbers& wanted) {
  Numbers result(wanted.size(),
                 std::vector(values.front().size(), std::numeric_limits<double>::infinity()));
  const std::vector<SeriesGroup> groups = series_groups(known, values);
  if (groups.empty() || wanted.empty()) return result;
  const Decay decay = fitted_decay(*std::ranges::max_element(
      groups, {}, [](const SeriesGroup& each) { return each.deviations.size(); }));
  const MatrixXd targets = matrix_of(wanted);
  for (const SeriesGroup& group : groups) {
    const MatrixXd found =
        decay.between(targets, group.points) * decay.factor(group.points).solve(group.deviations);
    for (Index at = 0; const std::size_t series : group.series) {
      for (Index point = 0; point < found.rows(); ++point)
        result[point][series] = group.means[at] + found(point, at);
      ++at;
    }
  }
  return result;
}

}  // namespace tuner::search
