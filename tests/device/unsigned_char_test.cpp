// Built with -funsigned-char, as on AArch64, where NVRTC's `char` is unsigned too.

#include <doctest/doctest.h>

#include "tuner/support/scalar.hpp"

namespace tuner {

TEST_CASE(
    "a plain char has the sign of the machine's, and CUDA's vectors of it are always signed") {
  CHECK(builtin_type("char") == BuiltinType{Scalar::u8});
  CHECK(builtin_type("signed char") == BuiltinType{Scalar::i8});
  CHECK(builtin_type("int8_t") == BuiltinType{Scalar::i8});
  CHECK(builtin_type("char4") == BuiltinType{Scalar::i8, 4});
}

}  // namespace tuner
