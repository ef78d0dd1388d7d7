#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/language/template.hpp"

namespace tuner {

// What a .npy file says of its array.
struct NpyArray {
  std::string dtype;  // For messages.
  char kind = 'V';    // NumPy's letter: b, i, u, f or c; V for raw and structured items.
  std::size_t item_bytes = 0;
  bool is_swapped = false;  // Not in the host's byte order.
  bool is_fortran = false;
  std::vector<std::size_t> shape;
  std::size_t count = 1;
  std::string_view data;  // Exactly `count` items, in FileData::contents.
};

NpyArray read_npy_header(const FileData& file);

// Throws an InputError that opens with the file's name.
[[noreturn]] void fail_npy(const FileData& file, std::string_view message, std::string_view hint);

}  // namespace tuner
