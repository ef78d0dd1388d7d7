// What the entries of a host_program() build on. It comes before the user's source and macros.

#include <cuda_runtime.h>

#include <cstring>
#include <stdexcept>
#include <string>
#include <type_traits>

// An EXPR, which no parameter may cut short.
struct tuner_Integer {
  long long value;

  template <class T,
            class = std::enable_if_t<std::is_arithmetic<T>::value || std::is_enum<T>::value>>
  operator T() const {
    const auto converted = static_cast<T>(value);
    if (std::is_floating_point<T>::value ||
        (static_cast<long long>(converted) == value && (value >= 0 || !std::is_unsigned<T>::value)))
      return converted;
    throw std::range_error(std::to_string(value) + " does not fit its parameter");
  }
};

template <class T>
T tuner_argument(const void* bytes) {
  alignas(T) unsigned char aligned[sizeof(T)];
  std::memcpy(aligned, bytes, sizeof(T));
  return *reinterpret_cast<T*>(aligned);
}

// Success is 0 in the runtime and in each of CUDA's libraries.
template <class Probe, class Call>
const char* tuner_call(const char* name, Call call_with) {
  using Integer =
      std::conditional_t<std::is_invocable_v<Probe, tuner_Integer>, tuner_Integer, long long>;
  const auto call = [&] { return call_with(Integer{}); };
  static std::string failure;
  try {
    if constexpr (std::is_enum_v<decltype(call())> || std::is_same_v<decltype(call()), int>) {
      if (const int status = static_cast<int>(call()))
        throw std::runtime_error("it returned the status " + std::to_string(status));
    } else {
      call();
    }
    if (const cudaError_t error = cudaGetLastError())
      throw std::runtime_error(cudaGetErrorString(error));
    return nullptr;
  } catch (const std::exception& error) {
    cudaGetLastError();
    failure = std::string(name) + " failed: " + error.what();
    return failure.c_str();
  }
}
