#pragma once

// nvcc and the host's compiler define macros, such as __GNUC__, that NVRTC does not, and the
// other way round. Code that was written for nvcc must take the same branches under all three.
// CUDA's own headers would be misled by such a definition, so the user's preprocessor lines get
// another name for each.

#include <set>
#include <string>
#include <string_view>

namespace tuner {

struct Sources;

class NvccMacros {
 public:
  static constexpr std::string_view of_rdc = "__CUDACC_RDC__";

  explicit NvccMacros(const Sources& sources);

  // Empty if the name stays as it is.
  [[nodiscard]] std::string new_name(std::string_view name) const;
  // The lines that define the new names.
  [[nodiscard]] std::string definitions() const;

 private:
  std::set<std::string_view> renamed_;
};

}  // namespace tuner
