#pragma once

// The parameters of a launcher's functions, where the host does not know the type.

#include <cstddef>
#include <type_traits>

namespace tuner::launch {

template <class T, std::size_t bytes>
constexpr bool can_stand_in() {
  if constexpr (std::is_class_v<T> || std::is_union_v<T> || std::is_enum_v<T>) {
    return std::is_trivially_copyable_v<T> && sizeof(T) == bytes;
  }
  return false;
}

// A buffer of a type that only device code declares. Any struct of its size may stand in for it.
template <std::size_t bytes, class Void>
struct StructPointer {
  Void* address = nullptr;

  StructPointer(std::nullptr_t) {}
  template <class T,
            class = std::enable_if_t<can_stand_in<T, bytes>() && std::is_convertible_v<T*, Void*>>>
  StructPointer(T* pointer) : address(pointer) {}
};

// Likewise for a value, which lasts as long as the call.
template <std::size_t bytes>
struct StructValue {
  const void* address;

  template <class T, class = std::enable_if_t<can_stand_in<T, bytes>()>>
  StructValue(const T& value) : address(&value) {}
};

}  // namespace tuner::launch
