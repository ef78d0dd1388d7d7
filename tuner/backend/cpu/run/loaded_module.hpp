#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "tuner/backend/cpu/emulation/abi.cuh"
#include "tuner/backend/cpu/image.hpp"
#include "tuner/backend/device.hpp"
#include "tuner/backend/memory_library.hpp"

namespace tuner::cpu {

class Library : public MemoryLibrary {
 public:
  using MemoryLibrary::MemoryLibrary;

  // Where the calling thread's copy of `anchor_symbol` is.
  [[nodiscard]] char* thread_anchor() const { return static_cast<char*>(find(anchor_symbol)); }
};

// What a KernelHandle points to.
struct Kernel {
  std::shared_ptr<const Library> library;
  tuner_cpu::KernelRecord record;
  KernelFacts facts;
  Disturbance disturbance;
};

std::unique_ptr<Module> load_module(std::string_view image);
// `module` is from load_module().
void disturb_module(Module& module, const Disturbance& disturbance);

}  // namespace tuner::cpu
