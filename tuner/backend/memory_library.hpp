#pragma once

#include <string>
#include <string_view>

#include "tuner/support/files.hpp"

namespace tuner {

// Throws DeviceError.
Descriptor file_in_memory(std::string_view bytes);

// A shared object loaded from memory, apart from all others. Throws DeviceError.
class MemoryLibrary {
 public:
  explicit MemoryLibrary(std::string_view bytes);
  ~MemoryLibrary();
  MemoryLibrary(const MemoryLibrary&) = delete;
  MemoryLibrary& operator=(const MemoryLibrary&) = delete;

  [[nodiscard]] void* find(const std::string& symbol) const;

 private:
  Descriptor file_;
  void* handle_ = nullptr;
};

}  // namespace tuner
