#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tuner/backend/cuda/nvrtc/installed_toolkits.hpp"

namespace tuner {

// Those whose code this machine's driver can load; or all, if that leaves none or there is no
// driver. The functions here throw Unavailable.
std::vector<Toolkit> usable_toolkits();

// The first of `toolkits` that compiles for `arch`, such as "sm_90a"; or else the very first.
const Toolkit& toolkit_for(std::string_view arch, const std::vector<Toolkit>& toolkits);
// Unless one of them compiles for it, says what they do compile for.
void require_toolkit_for(std::string_view arch, const std::vector<Toolkit>& toolkits);

// The one that this thread has in use, or else the first usable one.
Toolkit find_toolkit();

// While it lives, NVRTC, its headers and the nvcc beside it all come from one toolkit.
class ToolkitInUse {
 public:
  explicit ToolkitInUse(Toolkit toolkit);
  ~ToolkitInUse();
  ToolkitInUse(const ToolkitInUse&) = delete;
  ToolkitInUse& operator=(const ToolkitInUse&) = delete;

 private:
  Toolkit toolkit_;
  const Toolkit* outer_;
};

}  // namespace tuner
