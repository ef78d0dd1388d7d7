#pragma once

#include <cereal/external/base64.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace tuner::storage {

inline std::string to_base64(std::string_view bytes) {
  return cereal::base64::encode(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

// Empty unless `text` is just what to_base64() would write.
inline std::optional<std::string> from_base64(const std::string& text) {
  std::string bytes = cereal::base64::decode(text);
  if (to_base64(bytes) != text) return std::nullopt;
  return bytes;
}

}  // namespace tuner::storage
