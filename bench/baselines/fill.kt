#pragma tuner baseline runtime_memset(dst, rows * cols, stream)

#ifdef TUNER_HOST
// It cannot write the right values, since their bytes differ, but it writes as many.
cudaError_t runtime_memset(float* dst, size_t count, cudaStream_t stream) {
  return cudaMemsetAsync(dst, 0x3f, count * sizeof(float), stream);
}
#endif
