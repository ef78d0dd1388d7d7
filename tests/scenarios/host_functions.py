"""A template whose host function is its `baseline` or its `reference`."""

HOST = """
    % size n = 100000
    % param BLOCK = 64, 128
    % value float alpha = 3
    % in float x[n]
    % out float y[n]
    % launch scale<<<ceil_div(n, BLOCK), BLOCK>>>(y, x, alpha, n)
    {lines}
    __global__ void scale(float* y, const float* x, float alpha, size_t n) {{
      const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
      if (i < n) y[i] = alpha * x[i];
    }}
    #ifdef TUNER_HOST
    {includes}
    int host(float* y, const float* x, float alpha, int n, cudaStream_t stream) {{
      {body}
      return 0;
    }}
    #endif
"""
BASELINE = "% expect y[i] = alpha * x[i]\n    % baseline host(y, x, alpha, n, stream)"
REFERENCE = "% reference host(y, x, alpha, n, stream)"
LAUNCH = "scale<<<(n + 255) / 256, 256, 0, stream>>>(y, x, alpha, n);"


def with_host(lines, body=LAUNCH, includes=""):
    return HOST.format(lines=lines, body=body, includes=includes)
