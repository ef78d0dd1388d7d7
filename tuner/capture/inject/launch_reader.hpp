#pragma once

#include <cupti.h>

#include <map>
#include <optional>

#include "tuner/capture/record/records.hpp"

namespace tuner::capture {

// A call of one of the driver's launch functions.
struct LaunchCall {
  CUfunction function = nullptr;
  CUlaunchConfig config{};
  bool is_cooperative = false;
  void** parameters = nullptr;
  void** extra = nullptr;
};

// Empty if it is another call.
std::optional<LaunchCall> launch_call(CUpti_CallbackId id, const void* parameters);

// Turns calls into records. Throws Error.
class LaunchReader {
 public:
  void note_encoding(const cuTensorMapEncodeTiled_params& call);
  void note_new_address(const cuTensorMapReplaceAddress_params& call);
  void note_old_address(const cuTensorMapReplaceAddress_params& call);

  // Replaces a CUkernel in `call` by its function.
  [[nodiscard]] KernelLaunch read(LaunchCall& call, std::string symbol) const;
  // `place` says which argument or variable the bytes are.
  void add_pointers(const Bytes& bytes, Pointer place, std::vector<Pointer>& pointers) const;

 private:
  struct Encoding {
    std::uint64_t address = 0;
    TensorMap map;
  };

  std::map<Bytes, Encoding> encodings_;
  std::map<const void*, TensorMap> being_replaced_;
};

}  // namespace tuner::capture
