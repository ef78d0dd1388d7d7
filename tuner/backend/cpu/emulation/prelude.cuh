// What NVRTC gives a program that includes nothing. It is read before any of the user's macros.
#pragma once

// clang-format off: each of these builds on those above it.
#include "language.cuh"
#include "vector_types.cuh"
#include "runtime.cuh"
#include "math.cuh"
#include "intrinsics.cuh"
#include "synchronization.cuh"
// clang-format on
