#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include "tuner/launch/schedule.hpp"

namespace tuner {

using launch::Scalar;

using Number = std::variant<std::int64_t, std::uint64_t, double>;

std::size_t size_of(Scalar scalar);
bool is_floating(Scalar scalar);
std::string_view cpp_name(Scalar scalar);
// The least and the greatest of an integer type, as far as an EXPR reaches.
std::pair<std::int64_t, std::int64_t> limits_of(Scalar scalar);

// A scalar, or a CUDA vector of them: `float4` is {f32, 4}.
struct BuiltinType {
  Scalar scalar = Scalar::i32;
  int lanes = 1;

  [[nodiscard]] std::size_t size() const { return size_of(scalar) * lanes; }
  bool operator==(const BuiltinType&) const = default;
};

// Knows every usual spelling: "unsigned", "long long int", "std::uint8_t", "half2", "double4".
std::optional<BuiltinType> builtin_type(std::string_view spelling);

// The bytes of `number` as a `scalar`. Floating targets round; for an integer target the result is
// empty unless the value is held exactly.
std::optional<std::string> encode_scalar(const Number& number, Scalar scalar);
Number decode_scalar(const char* bytes, Scalar scalar);

double as_double(const Number& number);

// The shortest text that identifies the value at the precision of `scalar`.
std::string to_text(const Number& number, Scalar scalar);

}  // namespace tuner
