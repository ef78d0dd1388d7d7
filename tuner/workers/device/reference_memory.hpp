#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "tuner/support/files.hpp"

namespace tuner {

// Memory through which a device worker and the main process pass the buffers of a GivenReference.
// It has no name in any folder, so the user's data end with the two processes.
class ReferenceMemory {
 public:
  // The first is the worker's. The second opens that from its path(). All throw Unavailable.
  ReferenceMemory();
  explicit ReferenceMemory(const std::string& path);
  ~ReferenceMemory();
  ReferenceMemory(const ReferenceMemory&) = delete;
  ReferenceMemory& operator=(const ReferenceMemory&) = delete;

  [[nodiscard]] std::string path() const;
  // Grows to that size if need be, which ends earlier spans.
  std::span<char> data(std::size_t bytes);

  // The answer cannot go through the socket, where later requests may be waiting ahead of it.
  void answer(std::string_view failure);
  std::string await_answer();

 private:
  struct Header;
  [[nodiscard]] Header& header() const;

  Descriptor file_;
  std::span<char> mapped_;
};

}  // namespace tuner
