// For the probes of value_probe.cpp. It comes after the user's macros, hence the prefix on each
// name.

struct tuner_Place {
  void* tuner_address;
};

__device__ inline void* operator new(decltype(sizeof(0)), tuner_Place tuner_place) {
  return tuner_place.tuner_address;
}

// For the types of EXPRs.
namespace tuner_parts {
__device__ long long tuner_size();
template <class... tuner_Ts>
__device__ auto tuner_sum(tuner_Ts... tuner_terms) -> decltype((tuner_terms + ...));
}  // namespace tuner_parts

// Outside a probe, which has its own, it only lets noexcept() look at an initializer.
constexpr int tuner_image = 0;

// Image 0 is plain, and each part has the next two.
__device__ constexpr int tuner_mark_of(int tuner_part, int tuner_at) noexcept {
  return (tuner_at + 1) / 2 == tuner_part + 1 ? 2 - tuner_at % 2 : 0;
}

template <class tuner_T>
__device__ tuner_T tuner_bytes_mark(int tuner_which, unsigned char tuner_low) noexcept {
  alignas(tuner_T) unsigned char tuner_bytes[sizeof(tuner_T)];
  for (unsigned char& tuner_byte : tuner_bytes)
    tuner_byte = tuner_which == 0 ? 1 : tuner_which == 1 ? 3 : tuner_low;
  void* volatile tuner_untyped = tuner_bytes;
  return *static_cast<tuner_T*>(tuner_untyped);
}

template <>
__device__ inline bool tuner_bytes_mark<bool>(int tuner_which, unsigned char) noexcept {
  return tuner_which == 0;
}

// Volatile, so that no compiler drops the zeros that are to stay in the padding.
template <class tuner_T, int tuner_all_bytes, class tuner_Build>
__device__ void tuner_write_images(unsigned char* tuner_out, tuner_Build tuner_build) {
  alignas(tuner_T) unsigned char tuner_storage[sizeof(tuner_T)];
  volatile unsigned char* const tuner_bytes = tuner_storage;
  void* volatile tuner_untyped = tuner_storage;
#pragma unroll 1
  for (int tuner_image = 0; tuner_image * int(sizeof(tuner_T)) < tuner_all_bytes; ++tuner_image) {
#pragma unroll 1
    for (unsigned tuner_at = 0; tuner_at < sizeof(tuner_T); ++tuner_at) tuner_bytes[tuner_at] = 0;
    tuner_build(tuner_Place{tuner_untyped}, tuner_image);
#pragma unroll 1
    for (unsigned tuner_at = 0; tuner_at < sizeof(tuner_T); ++tuner_at)
      *tuner_out++ = tuner_bytes[tuner_at];
  }
}
