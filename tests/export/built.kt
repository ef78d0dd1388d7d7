// Has what a launcher must build for itself. Each step adds `bias`, `scale` and n to every element.
struct Step {
  float* next;
  const float* last;
  const float* bias;
  int count;
  float scale;
};

struct Report {
  const float* first;
  float* total;
};

struct Nothing {};

#pragma tuner size     n = 1024
#pragma tuner size     steps = 3
#pragma tuner verify   steps = 2
#pragma tuner param    BLOCK = 32, 64

#pragma tuner inout    float u[n] = i
#pragma tuner in       float bias[n + 4] = 1
#pragma tuner optional bias
#pragma tuner out      float total[1]
#pragma tuner scratch  float other[n]
#pragma tuner value    float scale = 2
#pragma tuner value    int twice_n = 2 * n
#pragma tuner value    Nothing nothing = {}
#pragma tuner value    Step step = {other, u, bias + 4, int(n), scale}
#pragma tuner constant Report report[1] = {u, total}

#pragma tuner launch   note<<<1, 1>>>(twice_n, nothing)
#pragma tuner launch   advance<<<ceil_div(n, BLOCK), BLOCK>>>(step) repeat steps swap(u, other)
#pragma tuner expect   u[i] = u[i] + steps * ((bias ? bias[i + 4] : 0) + scale + n)
#pragma tuner expect   total[i] = u[0] + twice_n

__constant__ Report report[1];

__global__ void note(int twice_n, Nothing) { *report[0].total = *report[0].first + twice_n; }

__global__ void advance(Step s) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < s.count) s.next[i] = s.last[i] + (s.bias ? s.bias[i] : 0) + s.scale + s.count;
}
