#pragma once

#include <map>
#include <string>
#include <vector>

#include "tuner/import/init/cuda_file.hpp"

namespace tuner::init {

// What the `#pragma kernel` lines of Kernel Launcher say about a kernel. None of it is a guess.
struct Pragmas {
  struct Values {
    std::string name;
    std::vector<Tokens> values;  // The first is the default.
    bool is_tuned = true;        // Else it comes from `set`.
  };

  std::vector<Values> params;
  // These four have up to three axes.
  std::vector<Tokens> block_size;
  std::vector<Tokens> grid_size;
  std::vector<Tokens> problem_size;
  std::vector<Tokens> grid_divisor;
  std::vector<Tokens> restrictions;
  std::map<std::string, Tokens> lengths;  // By the kernel's parameter.
  std::vector<std::string> unread;

  [[nodiscard]] bool makes_size_of(std::string_view parameter) const;
};

Pragmas read_pragmas(const KernelDefinition& kernel);

}  // namespace tuner::init
