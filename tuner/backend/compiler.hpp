#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tuner/planning/interface.hpp"
#include "tuner/support/source_file.hpp"

namespace tuner {

// One translation unit of CUDA C++, complete in itself, and what is to be found out about it.
// Expressions and types are looked up after the end of the source, at global scope.
struct Program {
  std::string source;
  std::vector<SourceFile> headers;     // Found by `#include "name"`.
  std::vector<std::string> options;    // NVRTC's flags.
  std::vector<std::string> kernels;    // Constant expressions that point to __global__ functions.
  std::vector<std::string> variables;  // Names of __constant__ or __device__ variables.
  std::vector<std::string> types;      // Type expressions.
  bool wants_ptx = false;
  // If it fails, it is tried without what device code does not need, and for a GPU then by nvcc.
  bool holds_users_source = false;
  bool has_host_code = false;    // It is then not tried as it is.
  bool is_host_library = false;  // Its image is then a shared object, and nothing is looked up.
  // Hints that change nothing but the time taken. The first: no texture, surface or cuda… name is
  // used. The second: so many bytes, up to a `#pragma nv_hdrstop`, are heavy and will come again.
  bool needs_no_runtime_api = false;
  std::size_t preamble_bytes = 0;
};

// The lists answer those of the Program, in order.
struct Binary {
  bool ok = false;
  std::string log;  // Errors as `file:line:col: error: …`, where the compiler gives a place.
  std::string image;
  std::string ptx;
  std::vector<CompiledKernel> kernels;
  std::vector<std::string> variables;  // What Module::variable() takes.
  std::vector<std::string> types;      // Demangled, so with typedefs resolved.
};

// Runs in a process of the compile pool, which deals with crashes and hangs.
class Compiler {
 public:
  virtual ~Compiler() = default;
  // A mistake in the program is a Binary that is not ok. Throws Unavailable if the compiler cannot
  // be run at all, or the machine lets it down (a full disk).
  virtual Binary compile(const Program& program) = 0;
};

}  // namespace tuner
