#pragma tuner baseline runtime_memcpy(dst, src, n, stream)

#ifdef TUNER_HOST
cudaError_t runtime_memcpy(double* dst, const double* src, size_t n, cudaStream_t stream) {
  return cudaMemcpyAsync(dst, src, n * sizeof(double), cudaMemcpyDeviceToDevice, stream);
}
#endif
