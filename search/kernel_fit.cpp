#include "search/kernel_fit.hpp"

#include <algorithm>
#include <cmath>

#include "search/vectors.hpp"

namespace tuner::search {
namespace {

constexpr int steps = 6;
constexpr float first_stride = 0.5F;
constexpr float stride_decay = 0.8F;
constexpr float weight_prior_deviation = 1.0F;
constexpr float noise_prior_deviation = 1.0F;
// Keeps the Cholesky factor sound in single precision.
constexpr float least_noise = 1e-3F;
constexpr float amplitude_prior_count =
    10.0F;  // The amplitude starts as if this many scores had shown 1.

// Of the log likelihood, by the logarithm of each weight and of the noise.
struct Gradient {
  std::vector<float> weights;
  float noise = 0;
};

// The log likelihood changes with the covariances K by half of (ααᵀ/s - K⁻¹), with α = K⁻¹y and s
// the amplitude that fits best.
Gradient likelihood_gradient(const Kernel& kernel, const std::vector<Features>& points,
                             const std::vector<float>& scores) {
  const std::size_t count = points.size();
  GaussianProcess process(kernel, count);
  for (const Features& point : points) process.add(point);
  const std::vector<float> alpha = process.coefficients(scores);
  const std::vector<float> surprises = process.surprises({scores.begin(), scores.end()});
  const float amplitude = (dot(surprises, surprises) + amplitude_prior_count) /
                          (static_cast<float>(count) + amplitude_prior_count);
  const auto inverse = process.inverse_factor_columns();

  Gradient gradient{std::vector<float>(kernel.weights.size()), 0};
  std::vector<float> sensitivities(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const float precision = dot(inverse[i], std::span(inverse[j]).subspan(i - j));
      sensitivities[j] = alpha[i] * alpha[j] / amplitude - precision;
    }
    gradient.noise += kernel.noise * sensitivities[i] / 2;
    process.table().add_weight_gradient(kernel, points[i], std::span(sensitivities).first(i),
                                        gradient.weights);
  }
  return gradient;
}

float stepped(float value, float assumed, float deviation, float gradient, float stride) {
  const float slope = gradient - std::log(value / assumed) / (deviation * deviation);
  return value * std::exp(stride * std::clamp(slope, -1.0F, 1.0F));
}

}  // namespace

Kernel fit_kernel(Kernel kernel, const Kernel& assumed, const std::vector<Features>& points,
                  const std::vector<float>& scores) {
  float stride = first_stride;
  for (int step = 0; step < steps; ++step, stride *= stride_decay) {
    const Gradient gradient = likelihood_gradient(kernel, points, scores);
    for (std::size_t i = 0; i < kernel.weights.size(); ++i) {
      if (assumed.weights[i] == 0) continue;
      kernel.weights[i] = stepped(kernel.weights[i], assumed.weights[i], weight_prior_deviation,
                                  gradient.weights[i], stride);
    }
    kernel.noise =
        stepped(kernel.noise, assumed.noise, noise_prior_deviation, gradient.noise, stride);
    kernel.noise = std::max(kernel.noise, least_noise);
  }
  return kernel;
}

}  // namespace tuner::search
