#pragma once

#include <map>
#include <optional>
#include <vector>

#include "tuner/import/init/cuda_file.hpp"
#include "tuner/import/init/polynomial.hpp"

namespace tuner::init {

// What a kernel does with one of its pointers.
struct PointerUse {
  struct Access {
    std::optional<Polynomial> index;  // Empty if it cannot be told.
    bool reads = false;
    bool writes = false;
  };
  std::vector<Access> accesses;
  bool is_atomic = false;
  bool escapes = false;  // An address in it goes where it cannot be followed.
};

// A comparison that keeps `value`, all of whose terms vary, at or below `most`, which does not.
struct Bound {
  Polynomial value;
  Polynomial most;
  bool ends_loop = false;
};

// What one reading of a kernel's statements shows. It follows no calls and no jumps, so all of
// this is evidence, and none of it proof.
struct KernelBody {
  std::map<std::string, PointerUse> pointers;
  std::vector<Bound> bounds;
  std::vector<Polynomial> locals;  // Each value that a local variable is given.
  std::vector<Variable> shared_arrays;
  std::vector<Polynomial> shared_extents;  // Of the first static one, innermost first.
  bool has_slot_per_thread = false;  // A shared array is indexed by the thread, outside any loop.
  bool may_skip_elements = false;    // It has conditions other than the ends of the data.

  // With each part of `index` that has a bound replaced by that.
  [[nodiscard]] Polynomial bounded(Polynomial index) const;
};

KernelBody read_body(const CudaFile& file, const KernelDefinition& kernel, const NameReader& names);

}  // namespace tuner::init
