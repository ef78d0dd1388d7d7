#pragma once

// A caller of libtuner may tune on data of its own, instead of the template's INIT and `expect`.

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "tuner/language/template.hpp"

namespace tuner {

// By the name of a buffer.
using GivenArrays = std::map<std::string, GivenArray>;

// Makes arrays the initial contents and the right results of buffers at the size being tuned. They
// leave source_key() as it is, so the verdict is found without them; Template::given_digest keeps
// their measurements apart. Throws InputError.
void give_arrays(Template& kt, const GivenArrays& inputs, const GivenArrays& expected);

// The `length` elements of `buffer`, from its given_init or its given_expected. Only the second may
// be of another type, as a reference in higher precision is. Throws InputError.
std::string read_given(const Buffer& buffer, const GivenArray& array,
                       std::optional<BuiltinType> type, std::size_t element_bytes,
                       std::size_t length);

}  // namespace tuner
