#include "tuner/support/scalar.hpp"

#include <fmt/core.h>

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <sstream>
#include <utility>
#include <vector>

namespace tuner {
namespace {

// An 8-bit floating-point number. As in CUDA, a conversion to it saturates.
template <int fraction_bits, int largest_code>
struct Float8 {
  std::uint8_t bits = 0;

  Float8() = default;
  explicit Float8(float value) {
    // Halfway between two codes, the even one is taken.
    const auto reaches_next = [&](int code) {
      const float middle = (magnitude_of(code) + magnitude_of(code + 1)) / 2;
      return std::abs(value) > middle || (std::abs(value) == middle && code % 2 != 0);
    };
    while (bits < largest_code && reaches_next(bits)) ++bits;
    bits = std::isnan(value) ? 0x7f : bits | (std::signbit(value) ? 0x80 : 0);
  }

  explicit operator float() const {
    const int code = bits & 0x7f;
    if (code > std::min(largest_code + 1, 0x7e)) return std::numeric_limits<float>::quiet_NaN();
    const float magnitude =
        code > largest_code ? std::numeric_limits<float>::infinity() : magnitude_of(code);
    return code == bits ? magnitude : -magnitude;
  }

  static float magnitude_of(int code) {
    constexpr int bias = (1 << (6 - fraction_bits)) - 1;
    const int exponent = std::max(code >> fraction_bits, 1);
    return std::ldexp(static_cast<float>(code - ((exponent - 1) << fraction_bits)),
                      exponent - bias - fraction_bits);
  }
};

// Calls `action` with a value of the host type that stands for `scalar`.
template <class Action>
auto with_host_type(Scalar scalar, Action action) {
  switch (scalar) {
    case Scalar::i8:
      return action(std::int8_t{});
    case Scalar::boolean:
    case Scalar::u8:
      return action(std::uint8_t{});
    case Scalar::i16:
      return action(std::int16_t{});
    case Scalar::u16:
      return action(std::uint16_t{});
    case Scalar::i32:
      return action(std::int32_t{});
    case Scalar::u32:
      return action(std::uint32_t{});
    case Scalar::i64:
      return action(std::int64_t{});
    case Scalar::u64:
      return action(std::uint64_t{});
    case Scalar::f16:
      return action(Eigen::half{});
    case Scalar::bf16:
      return action(Eigen::bfloat16{});
    case Scalar::f32:
      return action(float{});
    case Scalar::e4m3:
      return action(Float8<3, 0x7e>{});
    case Scalar::e5m2:
      return action(Float8<2, 0x7b>{});
    case Scalar::f64:
      break;
  }
  return action(double{});
}

template <class Target, class Source>
std::optional<Target> convert(Source source) {
  if constexpr (std::is_floating_point_v<Target>) {
    return static_cast<Target>(source);
  } else if constexpr (!std::is_integral_v<Target>) {
    return Target(static_cast<float>(source));
  } else if constexpr (std::is_integral_v<Source>) {
    if (!std::in_range<Target>(source)) return std::nullopt;
    return static_cast<Target>(source);
  } else {
    const double past_largest = std::ldexp(1.0, std::numeric_limits<Target>::digits);
    const auto least = static_cast<double>(std::numeric_limits<Target>::min());
    if (source != std::trunc(source) || source < least || source >= past_largest)
      return std::nullopt;
    return static_cast<Target>(source);
  }
}

std::map<std::string, BuiltinType, std::less<>> named_types() {
  using enum Scalar;
  std::map<std::string, BuiltinType, std::less<>> types = {{"bool", {boolean}},
                                                           {"float", {f32}},
                                                           {"double", {f64}},
                                                           {"size_t", {u64}},
                                                           {"ptrdiff_t", {i64}},
                                                           {"intptr_t", {i64}},
                                                           {"uintptr_t", {u64}},
                                                           {"__half", {f16}},
                                                           {"half", {f16}},
                                                           {"half2", {f16, 2}},
                                                           {"__half2", {f16, 2}},
                                                           {"__nv_bfloat16", {bf16}},
                                                           {"dim3", {u32, 3}},
                                                           {"nv_bfloat162", {bf16, 2}},
                                                           {"__nv_bfloat162", {bf16, 2}},
                                                           {"nv_bfloat16", {bf16}}};
  for (const Scalar scalar : {i8, u8, i16, u16, i32, u32, i64, u64}) {
    const bool is_unsigned = cpp_name(scalar).starts_with("unsigned");
    types[fmt::format("{}int{}_t", is_unsigned ? "u" : "", 8 * size_of(scalar))] = {scalar};
  }
  const std::array<std::pair<std::string_view, Scalar>, 12> vectors = {{{"char", i8},
                                                                        {"uchar", u8},
                                                                        {"short", i16},
                                                                        {"ushort", u16},
                                                                        {"int", i32},
                                                                        {"uint", u32},
                                                                        {"long", i64},
                                                                        {"ulong", u64},
                                                                        {"longlong", i64},
                                                                        {"ulonglong", u64},
                                                                        {"float", f32},
                                                                        {"double", f64}}};
  for (const auto& [stem, scalar] : vectors) {
    for (int lanes = 1; lanes <= 4; ++lanes)
      types[fmt::format("{}{}", stem, lanes)] = {scalar, lanes};
    if (size_of(scalar) != 8) continue;
    for (const int alignment : {16, 32})
      types[fmt::format("{}4_{}a", stem, alignment)] = {scalar, 4};
  }
  return types;
}

// "unsigned long int" and its kin, whose words may come in any order.
std::optional<BuiltinType> integer_type(const std::vector<std::string>& words) {
  const auto count = [&](std::string_view word) { return std::ranges::count(words, word); };
  const auto signs = count("signed") + count("unsigned");
  const auto widths = count("char") + count("short") + std::min<long>(count("long"), 1);
  const auto known = signs + count("char") + count("short") + count("long") + count("int");
  if (words.empty() || known != std::ssize(words) || signs > 1 || widths > 1 || count("long") > 2 ||
      count("int") + count("char") > 1) {
    return std::nullopt;
  }
  using enum Scalar;
  const bool is_unsigned = count("unsigned") != 0;
  // A plain `char` has no sign on AArch64, and then none on its GPUs either.
  if (count("char") != 0 && signs == 0) return BuiltinType{std::is_signed_v<char> ? i8 : u8};
  if (count("char") != 0) return BuiltinType{is_unsigned ? u8 : i8};
  if (count("short") != 0) return BuiltinType{is_unsigned ? u16 : i16};
  if (count("long") != 0) return BuiltinType{is_unsigned ? u64 : i64};
  return BuiltinType{is_unsigned ? u32 : i32};
}

}  // namespace

std::size_t size_of(Scalar scalar) {
  return with_host_type(scalar, [](auto value) { return sizeof(value); });
}

bool is_floating(Scalar scalar) { return scalar >= Scalar::f16; }

std::string_view cpp_name(Scalar scalar) {
  constexpr std::array<std::string_view, 15> names = {
      "bool",         "signed char",   "unsigned char",      "short",  "unsigned short", "int",
      "unsigned int", "long long",     "unsigned long long", "__half", "__nv_bfloat16",  "float",
      "double",       "__nv_fp8_e4m3", "__nv_fp8_e5m2"};
  return names.at(static_cast<std::size_t>(scalar));
}

std::pair<std::int64_t, std::int64_t> limits_of(Scalar scalar) {
  if (scalar == Scalar::boolean) return {0, 1};
  const int spare_bits = 64 - (8 * static_cast<int>(size_of(scalar)));
  if (encode_scalar(std::int64_t{-1}, scalar))
    return {launch::least >> spare_bits, launch::most >> spare_bits};
  return {0, launch::most >> std::max(spare_bits - 1, 0)};
}

std::optional<BuiltinType> builtin_type(std::string_view spelling) {
  static const auto types = named_types();
  for (const std::string_view prefix : {"::", "cuda::", "std::"}) {
    if (spelling.starts_with(prefix)) spelling.remove_prefix(prefix.size());
  }
  if (const auto found = types.find(spelling); found != types.end()) return found->second;
  std::vector<std::string> words;
  std::istringstream stream{std::string(spelling)};
  for (std::string word; stream >> word;) words.push_back(word);
  return integer_type(words);
}

std::optional<std::string> encode_scalar(const Number& number, Scalar scalar) {
  if (scalar == Scalar::boolean && as_double(number) != 0 && as_double(number) != 1) {
    return std::nullopt;
  }
  return with_host_type(scalar, [&]<class Target>(Target) -> std::optional<std::string> {
    const auto value = std::visit([](auto source) { return convert<Target>(source); }, number);
    if (!value) return std::nullopt;
    return std::string(reinterpret_cast<const char*>(&*value), sizeof(Target));
  });
}

Number decode_scalar(const char* bytes, Scalar scalar) {
  return with_host_type(scalar, [&]<class Source>(Source value) -> Number {
    std::memcpy(static_cast<void*>(&value), bytes, sizeof(value));
    if constexpr (std::is_same_v<Source, std::uint64_t> || std::is_same_v<Source, double>) {
      return value;
    } else if constexpr (std::is_integral_v<Source>) {
      return std::int64_t{value};
    } else {
      return double{static_cast<float>(value)};
    }
  });
}

double as_double(const Number& number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

std::string to_text(const Number& number, Scalar scalar) {
  if (is_floating(scalar) && scalar != Scalar::f64) {
    return fmt::format("{}", static_cast<float>(as_double(number)));
  }
  return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

}  // namespace tuner
