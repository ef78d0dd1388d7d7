#pragma once

#include <memory>
#include <string_view>

#include "tuner/backend/device.hpp"
#include "tuner/launch/cuda_queue.hpp"

namespace tuner {

// It stays loaded, with the handles and workspaces that its functions have made.
std::unique_ptr<Module> load_host_library(std::string_view image);

// Calls the entries of such a module in place of launches. Throws DeviceError if one fails.
class HostQueue : public launch::CudaQueue {
 public:
  HostQueue(launch::Handle stream, launch::ContextObjects& objects)
      : CudaQueue(stream, objects), own_stream_(stream) {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the executor is a template.
  int launch(const void* entry, const Geometry& geometry, void** parameters,
             std::size_t count) const;
  int launch_plainly(const void* entry, const Geometry& geometry, void** parameters,
                     std::size_t count) const {
    return launch(entry, geometry, parameters, count);
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  launch::Handle own_stream_;
};

}  // namespace tuner
