// Compiled twice: for the mock driver, which runs one thread after another, and by `tuner capture`.

__global__ void saxpy(int n, float a, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

namespace ops {
template <class T, int PER_THREAD, int SHIFT>
__global__ void transpose(T* out, const T* in, int rows, int cols, int ld, int step) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  for (int k = 0; k < PER_THREAD; ++k) {
    const int col = (blockIdx.x * blockDim.x + threadIdx.x) * PER_THREAD + k;
    if (row < rows && col < cols) out[col * rows + row] = in[row * ld + col] + (step > -SHIFT);
  }
}
}  // namespace ops

enum class Edge { zero, clamp };
struct Inputs {
  const float* signal;
  const float* bias;
};
struct Filtering : Inputs {
  float* result;
  size_t length;
  Edge edge;
  float gains[2];
};
__constant__ float taps[3];

__global__ void filter(Filtering p) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < p.length;
       i += gridDim.x * blockDim.x) {
    const float left = i > 0 ? p.signal[i - 1] : p.edge == Edge::zero ? 0 : p.signal[0];
    p.result[i] = p.gains[1] * (taps[0] * left + taps[1] * p.signal[i]) + (p.bias ? p.bias[i] : 0);
  }
}

class View {
 public:
  __device__ int& operator[](int i) const { return data_[i * stride_]; }

 private:
  int* data_;
  int stride_;
};

__global__ void difference(View out, const int* a, const int* b, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = a[2 * i] - b[2 * i];
}

__global__ void smooth(float* out, const float* inner, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = inner[i - 1] + inner[i + 1];
}

__global__ void gather_rows(float* out, const float* table, const int* rows, int width) {
  for (int col = threadIdx.x; col < width; col += blockDim.x)
    out[blockIdx.x * width + col] = table[rows[blockIdx.x] * width + col];
}

__device__ int last_value;

__global__ void keep_last(const int* x, int n) {
  if (blockIdx.x * blockDim.x + threadIdx.x == 0) last_value += x[n - 1];
}

struct Row {
  const float* values;
};

__global__ void follow(float* out, const Row* rows) {
  out[threadIdx.x] = rows[threadIdx.x].values[0];
}

__global__ void only_reads(const float* x, float* y) {
  if (x[threadIdx.x] < 0) y[0] = 1;
}

__global__ void interior(float* out, const float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && i % 10 != 5) out[i] = x[i] + 1;
}

struct Point {
  __device__ Point(float a, float b) : x(a), y(b) {}
  float x, y;
};

__global__ void pair_up(Point* out, const float* x, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = Point(x[i], -x[i]);
}

__global__ void scale_range(const float* first, const float* last, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (first + i < last) out[i] = 2 * first[i];
}

__global__ void negate(double* x, int n) { x[threadIdx.x] *= -n; }
__global__ void negate(float* y) { y[threadIdx.x] *= -1; }
