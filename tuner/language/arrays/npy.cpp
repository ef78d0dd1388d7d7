#include "tuner/language/arrays/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tuner/language/arrays/npy_header.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

// A complex item is two numbers.
std::size_t number_bytes(const NpyArray& array) {
  return array.kind == 'c' ? array.item_bytes / 2 : array.item_bytes;
}

Scalar scalar_of(const FileData& file, const NpyArray& array) {
  using enum Scalar;
  const auto choose = [&](std::initializer_list<Scalar> candidates) {
    for (const Scalar scalar : candidates) {
      if (size_of(scalar) * (array.kind == 'c' ? 2 : 1) == array.item_bytes) return scalar;
    }
    fail_npy(file, "has the unsupported dtype " + quote(array.dtype),
             "convert it with astype to numbers of at most 64 bits");
  };
  if (array.kind == 'b') return choose({boolean});
  if (array.kind == 'i') return choose({i8, i16, i32, i64});
  if (array.kind == 'u') return choose({u8, u16, u32, u64});
  return choose({f16, f32, f64});
}

std::string in_c_order(const NpyArray& array) {
  if (!array.is_fortran || array.data.empty()) return std::string(array.data);
  const std::size_t axes = array.shape.size();
  std::vector<std::size_t> strides(axes, array.item_bytes);
  for (std::size_t axis = 1; axis < axes; ++axis) {
    strides[axis] = strides[axis - 1] * array.shape[axis - 1];
  }
  std::string bytes;
  bytes.reserve(array.data.size());
  std::vector<std::size_t> index(axes);
  for (std::size_t offset = 0; bytes.size() < array.data.size();) {
    bytes += array.data.substr(offset, array.item_bytes);
    for (std::size_t axis = axes; axis-- > 0;) {
      offset += strides[axis];
      if (++index[axis] < array.shape[axis]) break;
      offset -= strides[axis] * array.shape[axis];
      index[axis] = 0;
    }
  }
  return bytes;
}

std::string in_host_order(const NpyArray& array) {
  std::string bytes = in_c_order(array);
  if (!array.is_swapped || array.kind == 'V') return bytes;
  const std::size_t width = number_bytes(array);
  for (std::size_t offset = 0; offset < bytes.size(); offset += width) {
    std::reverse(bytes.data() + offset, bytes.data() + offset + width);
  }
  return bytes;
}

// Compares without multiplying, which could overflow.
bool is_product(std::size_t total, std::size_t each, std::size_t count) {
  return each != 0 && total % each == 0 && total / each == count;
}

}  // namespace

std::string convert_numbers(const FileData& file, std::string_view bytes, Scalar from, Scalar to) {
  const std::size_t width = size_of(from);
  std::string converted;
  converted.reserve(bytes.size() / width * size_of(to));
  for (std::size_t offset = 0; offset < bytes.size(); offset += width) {
    const Number number = decode_scalar(bytes.data() + offset, from);
    const auto encoded = encode_scalar(number, to);
    if (!encoded || (std::isfinite(as_double(number)) &&
                     !std::isfinite(as_double(decode_scalar(encoded->data(), to))))) {
      fail_npy(file,
               fmt::format("holds {} at index {}, which does not fit in `{}`",
                           to_text(number, from), offset / width, cpp_name(to)),
               "change the buffer's type, or convert the array with astype");
    }
    converted += *encoded;
  }
  return converted;
}

namespace {

std::string elements_of(const FileData& file, const NpyArray& array,
                        std::optional<BuiltinType> type, std::size_t element_bytes,
                        std::size_t length) {
  constexpr std::string_view hint = "any shape will do, but the total must match at every size";
  const Scalar scalar = array.kind == 'V' ? Scalar::u8 : scalar_of(file, array);
  if (!type || array.kind == 'V') {
    if (!is_product(array.data.size(), element_bytes, length)) {
      fail_npy(file,
               fmt::format("holds {} items of {} bytes, but the buffer has {} of {} bytes",
                           array.count, array.item_bytes, length, element_bytes),
               hint);
    }
    return in_host_order(array);
  }
  if (array.kind == 'c' && type->lanes % 2 != 0) {
    fail_npy(file, "holds complex numbers", "make the buffer float2 or double2");
  }
  const std::size_t numbers = array.data.size() / size_of(scalar);
  if (!is_product(numbers, type->lanes, length)) {
    fail_npy(file,
             fmt::format("holds {} {}numbers, but the buffer has {} elements{}", array.count,
                         array.kind == 'c' ? "complex " : "", length,
                         type->lanes == 1 ? "" : fmt::format(" of {} numbers each", type->lanes)),
             hint);
  }
  std::string bytes = in_host_order(array);
  if (scalar == type->scalar) return bytes;
  return convert_numbers(file, bytes, scalar, type->scalar);
}

}  // namespace

std::string read_npy(const FileData& file, std::optional<BuiltinType> type,
                     std::size_t element_bytes, std::size_t length) {
  return elements_of(file, read_npy_header(file), type, element_bytes, length);
}

std::string read_start_of_npy(const FileData& file, std::optional<BuiltinType> type,
                              std::size_t element_bytes, std::size_t length) {
  NpyArray array = read_npy_header(file);
  const std::size_t each =
      !type || array.kind == 'V' ? element_bytes : number_bytes(array) * type->lanes;
  std::size_t held = array.data.size() / std::max<std::size_t>(each, 1);
  if (held == 0) held = length;  // It is then an error, unless nothing is asked for.
  if (!array.is_fortran && length < held) array.data = array.data.substr(0, (held = length) * each);
  std::string bytes = elements_of(file, array, type, element_bytes, held);
  bytes.resize(std::min(held, length) * element_bytes);
  return bytes;
}

}  // namespace tuner
