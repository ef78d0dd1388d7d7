#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tuner/backend/cpu/image.hpp"
#include "tuner/backend/elf_file.hpp"

// What the compiler's files say about a program. None of its code is run to find out.
namespace tuner::cpu {

// Gives the `extern __shared__` arrays their one place, and the static ones their padding.
void lay_out_shared_memory(ElfFile& object);

// `library` was linked from `object`. Throws CompileFailure if the kernel cannot be run.
KernelFacts kernel_facts(const ElfFile& object, const ElfFile& library, const std::string& symbol);

// The demangled names of the types of Program::types.
std::vector<std::string> probed_types(const ElfFile& object, std::size_t count);

bool needs_cpp_runtime(const ElfFile& object);

}  // namespace tuner::cpu
