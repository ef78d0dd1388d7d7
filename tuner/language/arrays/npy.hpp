#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "tuner/language/template.hpp"
#include "tuner/support/scalar.hpp"

namespace tuner {

// The `length` elements of a buffer, from a NumPy file, in C order and the host's byte order.
// Numbers are converted to a built-in `type` where no more than rounding is lost; without one (a
// struct), the file's bytes are taken as they are. Throws InputError, placed at the directive.
std::string read_npy(const FileData& file, std::optional<BuiltinType> type,
                     std::size_t element_bytes, std::size_t length);

// The same, but at most `length` elements, and fewer if the file has fewer.
std::string read_start_of_npy(const FileData& file, std::optional<BuiltinType> type,
                              std::size_t element_bytes, std::size_t length);

// Throws InputError, naming `file`, if more than rounding would be lost.
std::string convert_numbers(const FileData& file, std::string_view bytes, Scalar from, Scalar to);

}  // namespace tuner
