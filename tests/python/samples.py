"""Templates that the tests of the module share."""

import sys
import unittest
from importlib.util import find_spec

from tests.harness import SKIPPED, template_text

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

# y = a * x * w, with a weight for each column. The variant with CLAMP is wrong on negative data.
SCALE = template_text("""
    % size (rows, cols) = (6, 40)
    % param CLAMP = false, true
    % in float x[rows * cols]
    % in float w[cols]
    % out float y[rows * cols]
    % value float a = 2
    % launch scale<<<rows, 32>>>(y, x, w, a, cols)
    __global__ void scale(float* y, const float* x, const float* w, float a, size_t cols) {
      for (size_t c = threadIdx.x; c < cols; c += 32) {
        const float value = x[blockIdx.x * cols + c];
        y[blockIdx.x * cols + c] = a * (CLAMP ? fmaxf(value, 0) : value) * w[c];
      }
    }
""")

SCALE_BACKWARD = template_text("""
    % size (rows, cols) = (6, 40)
    % in float grad_y[rows * cols]
    % in float x[rows * cols]
    % in float w[cols]
    % value float a = 2
    % out float grad_x[rows * cols]
    % inout float dw[cols]
    % launch unscale<<<rows, 32>>>(grad_x, dw, grad_y, x, w, a, cols)
    __global__ void unscale(float* dx, float* dw, const float* dy, const float* x, const float* w, float a, size_t cols) {
      for (size_t c = threadIdx.x; c < cols; c += 32) {
        const size_t i = blockIdx.x * cols + c;
        dx[i] = a * dy[i] * w[c];
        atomicAdd(dw + c, a * dy[i] * x[i]);
      }
    }
""")

# Two outputs, one of whose lengths is rounded; a workspace; an optional input and an integer.
PAIRS = template_text("""
    % size n = 10
    % let pairs = ceil_div(n, 2)
    % in float x[n]
    % in float bias[1]
    % optional bias
    % value int times = 1
    % scratch float room[pairs]
    % out float sums[pairs]
    % out int count[1]
    % launch pairs_of<<<1, 1>>>(sums, count, room, x, bias, times, n)
    __global__ void pairs_of(float* sums, int* count, float* room, const float* x, const float* bias, int times, int n) {
      for (int i = 0; i < n; i += 2) {
        room[i / 2] = x[i] + (i + 1 < n ? x[i + 1] : 0);
        sums[i / 2] = times * room[i / 2] + (bias ? *bias : 0);
      }
      *count = n;
    }
""")

# Keeps its stream busy for a while, and only then fills x.
LATE_FILL = template_text("""
    % size n = 1
    % out float x[n]
    % launch fill<<<1, n>>>(x)
    __global__ void fill(float* x) {
      for (const long long start = clock64(); clock64() - start < 200000000;) {}
      x[threadIdx.x] = 7;
    }
""")


def main_with(package):
    if find_spec(package) is None:
        print(f"skipped: {package} is not installed")
        sys.exit(SKIPPED)
    unittest.main()
