#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tuner {

bool is_keyword(std::string_view word);

// `unsigned`, `const` and the other keywords that combine to spell a type.
bool is_type_keyword(std::string_view word);

// A keyword, or an extension such as `__device__`: nothing that a source would declare.
bool is_specifier(std::string_view word);

// A function, type or macro that CUDA or the C library is known to declare globally.
bool is_library_name(std::string_view word);

// Of a built-in type or any pointer, given with canonical spacing.
std::optional<std::int64_t> builtin_size(std::string_view type);

}  // namespace tuner
