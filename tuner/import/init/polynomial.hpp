#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "tuner/language/syntax/token.hpp"

namespace tuner::init {

// An integer expression, multiplied out. Its atoms are names, or text such as "(n / 4)".
class Polynomial {
 public:
  using Product = std::multiset<std::string>;
  using Terms = std::map<Product, std::int64_t>;

  Polynomial(std::int64_t number = 0) : Polynomial({}, number) {}
  Polynomial(const Product& product, std::int64_t factor);
  static Polynomial atom(std::string_view name) { return {{std::string(name)}, 1}; }

  friend Polynomial operator+(Polynomial left, const Polynomial& right);
  friend Polynomial operator-(const Polynomial& left, const Polynomial& right);
  friend Polynomial operator*(const Polynomial& left, const Polynomial& right);
  bool operator==(const Polynomial&) const = default;

  [[nodiscard]] const Terms& terms() const { return terms_; }  // None has the factor 0.
  [[nodiscard]] std::optional<std::int64_t> constant() const;
  [[nodiscard]] std::size_t degree() const;
  [[nodiscard]] bool mentions(std::string_view name) const;
  [[nodiscard]] Polynomial terms_where(const std::function<bool(const Polynomial&)>& test) const;
  [[nodiscard]] Polynomial positive_terms() const;
  // Of the terms that `divisor`, a single term, divides.
  [[nodiscard]] Polynomial quotient(const Polynomial& divisor) const;
  [[nodiscard]] Polynomial replace(const std::string& name, const Polynomial& value) const;

  // As an EXPR; the second in brackets, unless it is a name or a number.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string operand() const;

 private:
  Terms terms_;
};

// Each term with the larger of its two factors: no less than either, while no atom is negative.
Polynomial envelope(const Polynomial& one, const Polynomial& other);

// Whether it differs from one thread or iteration to the next. Such atoms are threadIdx and
// blockIdx, and those made by varying_atom().
bool varies(const Polynomial& value);
Polynomial varying_atom(std::size_t number);

// The value of a name, such as "n" or "threadIdx.x", if it is known.
using NameReader = std::function<std::optional<Polynomial>(const std::string&)>;

// An expression whose last step divides: `i / n`, `i % n`, `i >> 5` or `i & 31`.
struct Division {
  Polynomial dividend;
  Polynomial divisor;
  bool gives_remainder = false;
};
std::optional<Division> read_division(Tokens tokens, const NameReader& names);

// Nothing if `tokens` are more than integer arithmetic and casts. A clamp gives its upper bound.
std::optional<Polynomial> read_polynomial(Tokens tokens, const NameReader& names);

}  // namespace tuner::init
