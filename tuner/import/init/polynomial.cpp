#include "tuner/import/init/polynomial.hpp"

#include <fmt/core.h>

#include <vector>

#include "tuner/language/instance.hpp"
#include "tuner/support/text.hpp"

namespace tuner::init {

Polynomial::Polynomial(const Product& product, std::int64_t factor) {
  if (factor != 0) terms_[product] = factor;
}

// Factors wrap round, which only a source that overflows itself can bring about.
Polynomial operator+(Polynomial left, const Polynomial& right) {
  for (const auto& [product, factor] : right.terms_) {
    std::int64_t& sum = left.terms_[product];
    __builtin_add_overflow(sum, factor, &sum);
    if (sum == 0) left.terms_.erase(product);
  }
  return left;
}

Polynomial operator-(const Polynomial& left, const Polynomial& right) { return left + right * -1; }

Polynomial operator*(const Polynomial& left, const Polynomial& right) {
  Polynomial result;
  for (const auto& [left_product, left_factor] : left.terms_) {
    for (const auto& [right_product, right_factor] : right.terms_) {
      Polynomial::Product product = left_product;
      product.insert(right_product.begin(), right_product.end());
      std::int64_t factor = 0;
      __builtin_mul_overflow(left_factor, right_factor, &factor);
      result = std::move(result) + Polynomial(product, factor);
    }
  }
  return result;
}

std::optional<std::int64_t> Polynomial::constant() const {
  if (degree() != 0) return std::nullopt;
  return terms_.empty() ? 0 : terms_.begin()->second;
}

std::size_t Polynomial::degree() const {
  std::size_t most = 0;
  for (const auto& term : terms_) most = std::max(most, term.first.size());
  return most;
}

bool Polynomial::mentions(std::string_view name) const {
  return std::ranges::any_of(terms_, [&](const auto& term) {
    return std::ranges::any_of(term.first, [&](const std::string& atom) {
      return atom == name || (atom.ends_with(')') && tuner::mentions(atom, name));
    });
  });
}

Polynomial Polynomial::terms_where(const std::function<bool(const Polynomial&)>& test) const {
  Polynomial kept = *this;
  std::erase_if(kept.terms_, [&](const auto& term) { return !test({term.first, term.second}); });
  return kept;
}

Polynomial Polynomial::positive_terms() const {
  return terms_where([](const Polynomial& term) { return term.terms_.begin()->second > 0; });
}

Polynomial Polynomial::quotient(const Polynomial& divisor) const {
  Polynomial result;
  if (divisor.terms_.size() != 1 || divisor.terms_.begin()->second < 0) return result;
  const auto& [atoms, number] = *divisor.terms_.begin();
  for (const auto& [product, factor] : terms_) {
    if (factor % number != 0 || !std::ranges::includes(product, atoms)) continue;
    Product rest;
    std::ranges::set_difference(product, atoms, std::inserter(rest, rest.end()));
    result = std::move(result) + Polynomial(rest, factor / number);
  }
  return result;
}

Polynomial Polynomial::replace(const std::string& name, const Polynomial& value) const {
  Polynomial result;
  for (const auto& [product, factor] : terms_) {
    Polynomial term = factor;
    for (const std::string& each : product) {
      const bool is_member = name.find('.') != std::string::npos;
      term = term * (each == name ? value
                     : is_member  ? atom(replace_all(each, name, value.operand()))
                                  : atom(each));
    }
    result = std::move(result) + term;
  }
  return result;
}

std::string Polynomial::text() const {
  std::vector<std::pair<Product, std::int64_t>> ordered(terms_.begin(), terms_.end());
  std::ranges::stable_sort(ordered, std::greater(),
                           [](const auto& each) { return each.first.size(); });
  std::string written;
  for (const auto& [product, factor] : ordered) {
    std::vector<std::string> parts(product.begin(), product.end());
    const std::string number = std::to_string(factor).substr(factor < 0 ? 1 : 0);
    if (number != "1" || parts.empty()) parts.insert(parts.begin(), number);
    written += written.empty() ? (factor < 0 ? "-" : "") : (factor < 0 ? " - " : " + ");
    written += join(parts, " * ");
  }
  return written.empty() ? "0" : written;
}

std::string Polynomial::operand() const {
  const bool is_atom = terms_.size() == 1 && degree() == 1 && terms_.begin()->second == 1;
  return is_atom || constant() ? text() : "(" + text() + ")";
}

Polynomial envelope(const Polynomial& one, const Polynomial& other) {
  return one + (other - one).positive_terms();
}

bool varies(const Polynomial& value) {
  return std::ranges::any_of(value.terms(), [](const auto& term) {
    return std::ranges::any_of(term.first, [](std::string_view atom) {
      return atom.starts_with('#') || atom.starts_with("threadIdx.") ||
             atom.starts_with("blockIdx.");
    });
  });
}

Polynomial varying_atom(std::size_t number) { return Polynomial::atom(fmt::format("#{}", number)); }

}  // namespace tuner::init
