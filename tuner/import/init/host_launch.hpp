#pragma once

#include <optional>

#include "tuner/import/init/cuda_file.hpp"
#include "tuner/import/init/polynomial.hpp"

namespace tuner::init {

// A `kernel<<<…>>>(…)` in the file's host code, and what the lines above it tell of its parts.
class HostLaunch {
 public:
  // The first one; if there is none, all its parts are empty.
  HostLaunch(const CudaFile& file, const KernelDefinition& kernel);

  [[nodiscard]] Tokens template_argument(std::size_t index) const;
  [[nodiscard]] Tokens argument(std::size_t index) const;
  [[nodiscard]] Tokens grid(std::size_t axis) const { return component(setting(0), axis); }
  [[nodiscard]] Tokens block(std::size_t axis) const { return component(setting(1), axis); }
  [[nodiscard]] Tokens shared_bytes() const { return setting(2); }
  // What cudaMalloc is asked for, for an argument.
  [[nodiscard]] Tokens allocated_bytes(std::size_t index) const;

  // What a local variable was last set to; any other expression stays as it is.
  [[nodiscard]] Tokens followed(Tokens expression) const;
  // `names` has the first say on each name, and then the local variables.
  [[nodiscard]] std::optional<Polynomial> value(Tokens expression, const NameReader& names) const;

 private:
  [[nodiscard]] Tokens setting(std::size_t index) const;
  [[nodiscard]] Tokens definition(std::string_view name) const;
  [[nodiscard]] Tokens component(Tokens extents, std::size_t axis) const;

  Tokens before_;  // Of the function that it is in.
  std::vector<Tokens> template_arguments_;
  std::vector<Tokens> settings_;
  std::vector<Tokens> arguments_;
};

}  // namespace tuner::init
