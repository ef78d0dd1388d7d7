#pragma once

// A driver and a CUPTI whose device memory is the host's, and whose kernels are host functions.

#include <cupti.h>

#include <map>
#include <string>
#include <vector>

namespace mock {

struct Kernel {
  std::vector<std::size_t> parameter_bytes;
  void (*run)(const CUlaunchConfig& config, void** parameters);
};

// By their symbols.
const std::map<std::string, Kernel>& kernels();
const std::map<std::string, std::pair<void*, std::size_t>>& variables();

void notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
void note_run(const char* symbol, std::uint32_t correlation, std::uint64_t nanoseconds,
              bool is_in_graph);

}  // namespace mock
