#include "tuner/backend/cuda/host_library.hpp"

#include <map>

#include "tuner/backend/memory_library.hpp"
#include "tuner/planning/host_calls.hpp"
#include "tuner/support/hash.hpp"

namespace tuner {
namespace {

class HostModule final : public Module {
 public:
  explicit HostModule(const MemoryLibrary& library) : library_(library) {}

  KernelHandle kernel(const std::string& symbol, std::int64_t /*shared_bytes*/) override {
    return library_.find(symbol);
  }
  Range variable(const std::string& symbol) override {
    throw DeviceError(DeviceError::Kind::refused, "a host function has no variable " + symbol);
  }

 private:
  const MemoryLibrary& library_;
};

}  // namespace

std::unique_ptr<Module> load_host_library(std::string_view image) {
  static std::map<std::uint64_t, MemoryLibrary> libraries;
  return std::make_unique<HostModule>(libraries.try_emplace(hash64(image), image).first->second);
}

int HostQueue::launch(const void* entry, const Geometry& /*geometry*/, void** parameters,
                      std::size_t /*count*/) const {
  const char* failure =
      reinterpret_cast<HostEntry*>(const_cast<void*>(entry))(parameters, own_stream_);
  if (failure != nullptr) throw DeviceError(DeviceError::Kind::refused, failure);
  return 0;
}

}  // namespace tuner
