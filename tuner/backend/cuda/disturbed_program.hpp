#pragma once

#include <optional>
#include <string_view>

#include "tuner/backend/variant.hpp"
#include "tuner/language/instance.hpp"

namespace tuner {

// A copy of a GPU variant, compiled alone, that obeys Device::disturb(): each block first fills its
// shared memory, and threads are held back at the start, after barriers and before they store to
// shared memory. The kernels keep their symbols and their limit of registers, so the same Plan runs
// them. It is made from the PTX, which also shows the barriers of libraries and of inline assembly.
//
// There is none for a variant whose threads have nothing to do with each other.
std::optional<Program> disturbed_program(const Instance& instance, const Variant& variant,
                                         std::string_view arch);

}  // namespace tuner
