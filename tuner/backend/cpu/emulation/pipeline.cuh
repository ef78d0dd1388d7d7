// The primitives of <cuda_pipeline.h>. A copy is done by the time it is started.
#pragma once

inline void __pipeline_memcpy_async(void* shared, const void* global, size_t bytes,
                                    size_t zeros = 0) {
  memcpy(shared, global, bytes - zeros);
  memset((char*)shared + bytes - zeros, 0, zeros);
}
inline void __pipeline_commit() {}
inline void __pipeline_wait_prior(size_t) {}
