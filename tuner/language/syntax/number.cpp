#include "tuner/language/syntax/number.hpp"

#include <charconv>
#include <string>
#include <utility>

#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

bool has_prefix(std::string_view text, std::string_view letters) {
  return text.size() > 1 && text[0] == '0' && letters.find(text[1]) != std::string_view::npos;
}

std::string without_separators(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '\'');
  return digits;
}

template <class Value, class Format>
std::errc read_whole(std::string_view text, Value& value, Format format) {
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value, format);
  return result.ptr == text.data() + text.size() ? result.ec : std::errc::invalid_argument;
}

std::errc read_floating(std::string_view text, double& value) {
  if (std::string_view("fFlL").find(text.back()) != std::string_view::npos) text.remove_suffix(1);
  if (has_prefix(text, "xX")) return read_whole(text.substr(2), value, std::chars_format::hex);
  return read_whole(text, value, std::chars_format::general);
}

std::errc read_integer(std::string_view text, std::uint64_t& value) {
  const std::size_t length = text.find_last_not_of("uUlLzZ") + 1;
  if (text.size() - length > 3) return std::errc::invalid_argument;
  text = text.substr(0, length);
  if (has_prefix(text, "xX")) return read_whole(text.substr(2), value, 16);
  if (has_prefix(text, "bB")) return read_whole(text.substr(2), value, 2);
  return read_whole(text, value, text.starts_with('0') ? 8 : 10);
}

}  // namespace

bool is_floating_literal(std::string_view text) {
  return text.find_first_of(has_prefix(text, "xX") ? ".pP" : ".eE") != std::string_view::npos;
}

Number read_number(const LexedFile& file, const Token& token) {
  const std::string text = without_separators(token.text);
  const bool floating = is_floating_literal(text);
  double real = 0;
  std::uint64_t integer = 0;
  const std::errc error = floating ? read_floating(text, real) : read_integer(text, integer);
  if (error == std::errc::result_out_of_range) {
    file.fail(token, quote(token.text) + " is out of range: it overflows 64 bits",
              "use a smaller number");
  }
  if (error != std::errc{}) {
    file.fail(token, quote(token.text) + " is not a number",
              "write numbers as in C++: 4096, 0x1000, 4 * 1024, 1 << 12 or 0.5f");
  }
  if (floating) return real;
  if (std::in_range<std::int64_t>(integer)) return static_cast<std::int64_t>(integer);
  return integer;
}

std::optional<std::int64_t> exact_integer(std::string_view text) {
  std::string digits = without_separators(text);
  std::erase(digits, '+');
  const std::size_t mark = digits.find_first_of("eE");
  std::int16_t written_exponent = 0;
  if (mark == std::string_view::npos ||
      read_whole(digits.substr(mark + 1), written_exponent, 10) != std::errc{}) {
    return std::nullopt;
  }
  digits.resize(mark);
  std::ptrdiff_t exponent = written_exponent;
  if (const std::size_t point = digits.find('.'); point != std::string_view::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<std::ptrdiff_t>(digits.size() - point);
  }
  for (; exponent < 0 && digits.ends_with('0'); ++exponent) digits.pop_back();
  if (exponent < 0) return std::nullopt;
  std::int64_t value = 0;
  if (read_whole(digits.append(exponent, '0'), value, 10) != std::errc{}) return std::nullopt;
  return value;
}

}  // namespace tuner
