#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/support/scalar.hpp"

namespace tuner {

// A C++ type as the compiler sees it, with typedefs resolved.
struct ProbedType {
  std::string name;  // "float4 const*", "float [9]".
  std::int64_t bytes = 0;
  std::int64_t pointee_bytes = 0;  // 0 for void.
  bool is_enum = false;

  [[nodiscard]] bool is_pointer() const;
  // Without the pointer, the extents and the qualifiers: "float4".
  [[nodiscard]] std::string element() const;
  // Of element(). An enum counts as the integer of its size.
  [[nodiscard]] std::optional<BuiltinType> builtin() const;
};

ProbedType probed(BuiltinType type, std::string_view name);

// Reads each `tuner_type<…>` (see device_code/probe.cuh) in a demangled name.
std::vector<ProbedType> parse_probed_types(std::string_view demangled);

}  // namespace tuner
