#pragma once

#include "tuner/import/init/cuda_file.hpp"

namespace tuner::init {

// What the code round one mention of a pointer does with the memory behind it.
struct PointerAccess {
  enum class Effect { none, read, write, update, atomic, unknown };

  Effect effect = Effect::unknown;  // Unknown: the address goes to a function or a variable.
  // Whether the element is the one that `p`, `p + k` or `p[k]` says, with no cast or second index.
  bool is_direct = true;
};

PointerAccess read_pointer_access(const CudaFile& file, Tokens code, std::size_t name);

}  // namespace tuner::init
