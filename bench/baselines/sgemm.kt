#pragma tuner baseline cublas(c, alpha, a, b, m, n, k, stream)
#pragma tuner options  -lcublas

#ifdef TUNER_HOST
#include <cublas_v2.h>

cublasStatus_t cublas(float* c, float alpha, const float* a, const float* b, int m, int n, int k,
                      cudaStream_t stream) {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) {
    if (const cublasStatus_t status = cublasCreate(&handle)) return status;
    cublasSetStream(handle, stream);
  }
  const float zero = 0;
  // cuBLAS is column-major, so it is asked for the transpose, B^T A^T.
  return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &alpha, b, n, a, k, &zero, c, n);
}
#endif
