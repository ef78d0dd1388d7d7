#include "tuner/language/syntax/cpp_names.hpp"

#include <set>

#include "tuner/language/syntax/token.hpp"
#include "tuner/support/scalar.hpp"

namespace tuner {
namespace {

std::set<std::string_view> words(std::string_view text) {
  std::set<std::string_view> all;
  for (const Token& token : tokenize(text)) all.insert(token.text);
  return all;
}

bool is_math_function(std::string_view word) {
  static const auto functions = words(
      "abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi erf erfc erfcx "
      "erfinv exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb isfinite "
      "isinf isnan labs ldexp lgamma llabs llrint llround log log10 log1p log2 logb lrint lround "
      "max min modf nan nearbyint nextafter norm normcdf pow rcbrt remainder rint round rsqrt "
      "scalbn signbit sin sincos sincospi sinh sinpi sqrt tan tanh tgamma trunc");
  return functions.contains(word) ||
         (word.ends_with('f') && functions.contains(word.substr(0, word.size() - 1)));
}

}  // namespace

bool is_type_keyword(std::string_view word) {
  static const auto keywords =
      words("auto bool char const double float int long short signed unsigned void volatile");
  return keywords.contains(word);
}

bool is_keyword(std::string_view word) {
  static const auto keywords = words(
      "alignas alignof and and_eq asm bitand bitor break case catch char8_t char16_t char32_t "
      "class compl concept consteval constexpr constinit const_cast continue co_await co_return "
      "co_yield decltype default delete do dynamic_cast else enum explicit export extern false for "
      "friend goto if inline mutable namespace new noexcept not not_eq nullptr operator or or_eq "
      "private protected public register reinterpret_cast requires return sizeof static "
      "static_assert static_cast struct switch template this thread_local throw true try typedef "
      "typeid typename union using virtual wchar_t while xor xor_eq");
  return keywords.contains(word) || is_type_keyword(word);
}

bool is_specifier(std::string_view word) {
  return is_keyword(word) || word == "__restrict" || word == "__declspec" ||
         (word.starts_with("__") && word.ends_with("__"));
}

bool is_library_name(std::string_view word) {
  static const auto names = words(
      "NULL INFINITY NAN M_PI M_E M_SQRT2 FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON "
      "INT_MAX INT_MIN UINT_MAX LLONG_MAX LLONG_MIN ULLONG_MAX assert printf memcpy memset "
      "__half2float __float2half __float2half_rn __double2half __bfloat162float __float2bfloat16 "
      "__float2bfloat16_rn __double2bfloat16 __float_as_int __float_as_uint __int_as_float "
      "__uint_as_float __popc __popcll __clz __clzll __brev __ffs");
  if (word.starts_with("make_")) word.remove_prefix(5);
  return names.contains(word) || is_math_function(word) || builtin_type(word).has_value();
}

std::optional<std::int64_t> builtin_size(std::string_view type) {
  if (type.ends_with('*')) return sizeof(void*);
  if (type.starts_with("const ")) type.remove_prefix(6);
  const auto builtin = builtin_type(type);
  if (!builtin) return std::nullopt;
  return builtin->size();
}

}  // namespace tuner
