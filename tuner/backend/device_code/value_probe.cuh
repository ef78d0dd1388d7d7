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

// A single byte may be a bool.
template <class tuner_T>
__device__ tuner_T tuner_bytes_mark(bool tuner_is_chosen) {
  alignas(tuner_T) unsigned char tuner_bytes[sizeof(tuner_T)];
  for (unsigned char& tuner_byte : tuner_bytes)
    tuner_byte = !tuner_is_chosen ? 1 : sizeof(tuner_T) == 1 ? 0 : 3;
  void* volatile tuner_untyped = tuner_bytes;
  return *static_cast<tuner_T*>(tuner_untyped);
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
