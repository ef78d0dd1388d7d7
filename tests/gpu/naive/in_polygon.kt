// Counts the edges that a ray from each point crosses. It declares no flops.
#pragma tuner size     n = 1 << 22
#pragma tuner in       float2 points[n] = random(-1, 1)
#pragma tuner constant float2 corners[600] = random(-1, 1)
#pragma tuner out      int inside[n]
#pragma tuner launch   in_polygon<<<ceil_div(n, 256), 256>>>(inside, points, n)

__constant__ float2 corners[600];

__global__ void in_polygon(int* inside, const float2* points, size_t n) {
  const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float2 p = points[i];
  int crossings = 0;
  for (int at = 0, before = 599; at < 600; before = at++) {
    const float2 a = corners[at], b = corners[before];
    const float side = (b.x - a.x) * (p.y - a.y) - (p.x - a.x) * (b.y - a.y);
    crossings += (a.y > p.y) != (b.y > p.y) && (side > 0) == (b.y > a.y);
  }
  inside[i] = crossings & 1;
}
