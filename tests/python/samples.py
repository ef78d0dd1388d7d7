"""Templates that the tests of the module share."""

from tests.harness import template_text

# Variants with WRONG get each element wrong.
AXPY = template_text("""
    % size n = 100
    % param BLOCK = 32, 64
    % param WRONG = false, true
    % in float x[n]
    % value float a = 2
    % inout float y[n]
    % launch axpy<<<ceil_div(n, BLOCK), BLOCK>>>(y, x, a, n)
    __global__ void axpy(float* y, const float* x, float a, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] += a * x[i] + WRONG;
    }
""")

TWICE_IN_PLACE = template_text("""
    % size n = 100
    % in float x[n]
    % out float y[n]
    % inplace y = x
    % launch twice<<<ceil_div(n, 32), 32>>>(y, x, n)
    __global__ void twice(float* y, const float* x, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = 2 * x[i];
    }
""")

# Structs as elements and by value, a constant, a workspace and a `fixed` type.
EVERYTHING = template_text("""
    struct Point { float x; int tag; };
    struct Line { double slope, offset; };
    __constant__ int bonus[1];
    % size n = 4
    % fixed T = float, double
    % constant int bonus[1]
    % in Point points[n]
    % value Line line = {1, 1}
    % scratch T between[n]
    % out T y[n]
    % launch first<<<1, n>>>(between, points, line)
    % launch second<<<1, n>>>(y, between)
    __global__ void first(T* to, const Point* points, Line line) {
      const Point point = points[threadIdx.x];
      to[threadIdx.x] = line.slope * point.x + line.offset + point.tag;
    }
    __global__ void second(T* y, const T* from) { y[threadIdx.x] = from[threadIdx.x] + bonus[0]; }
""")
