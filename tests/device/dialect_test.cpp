// These kernels check themselves with assert().
#include <doctest/doctest.h>

#include "tests/device/rig.hpp"

namespace tuner::test {
namespace {

std::string failure_of_thread(const std::string& source) {
  return failure_of(program_of(source), {geometry(1, 1)});
}

}  // namespace

TEST_CASE("a kernel that checks itself can fail") {
  CHECK(has(failure_of_thread("__global__ void k() { assert(warpSize == 64); }"), "warpSize"));
}

TEST_CASE("CUDA's types, keywords and math need no include") {
  CHECK(failure_of_thread(R"(
    #define LAYOUT(T, size, alignment) static_assert(sizeof(T) == size && alignof(T) == alignment)
    LAYOUT(char3, 3, 1); LAYOUT(uchar4, 4, 4); LAYOUT(short4, 8, 8); LAYOUT(float2, 8, 8);
    LAYOUT(float3, 12, 4); LAYOUT(int4, 16, 16); LAYOUT(double2, 16, 16); LAYOUT(double4, 32, 16);
    LAYOUT(ulonglong4_32a, 32, 32); LAYOUT(dim3, 12, 4);
    struct __align__(32) Wide { char c; };
    struct alignas(float2) Pair { char c; };
    LAYOUT(Wide, 32, 32); LAYOUT(Pair, 8, 8);
    static_assert(__is_same(decltype(sqrt(1.f)), float) && __is_same(decltype(sqrt(1)), double));
    static_assert(__is_same(decltype(pow(1.f, 2)), float) && __is_same(decltype(rsqrt(1.f)), float));
    static_assert(__is_same(decltype(fmax(1.f, 2.)), double) && __is_same(decltype(abs(1.f)), float));
    static_assert(__is_same(decltype(min(1, 2u)), unsigned));
    static_assert(__is_same(decltype(pow(1.f, .5)), double));
    struct Shape { int n; float scale; };
    inline __device__ __forceinline__ int twice(const int* __restrict__ p) { return 2 * __ldg(p); }
    __host__ __device__ __noinline__ bool near(double a, double b) { return fabs(a - b) < 1e-12; }
    #define UNROLL 4
    __global__ void k() {
      __device__ __shared__ dim3 constructed;
      constructed = blockDim;
      long long n = constructed.x;
      Shape shape = {n, 0.5f};
      __builtin_assume(n > 0);
      int sum = 0;
    #pragma unroll UNROLL
      for (int i = 0; i < 8; ++i) sum += twice(&shape.n);
      assert(sum == 16 && make_float3(1, 2, 3).z == 3 && dim3(threadIdx).y == 0);
      assert(new (&sum) int(3) == &sum && sum == 3);
      int* heap = new int[n];
      __stcs(heap, 5);
      assert(__ldcv(heap) == 5);
      delete[] heap;
      assert(max(nanf(""), 1.f) == 1 && min(1.f, nanf("")) == 1 && __saturatef(nanf("")) == 0);
      float sine, cosine;
      sincospif(1.5f, &sine, &cosine);
      assert(sine == -1 && cosine == 0 && sinpi(1e15) == 0 && near(cospi(-1. / 3), 0.5));
      assert(rsqrtf(4) == 0.5f && __expf(0) == 1 && norm3df(2, 3, 6) == 7 && normcdf(0) == 0.5);
      assert(near(erf(erfinv(0.3)), 0.3) && near(erf(erfinv(-0.999)), -0.999));
      assert(near(erfc(erfcinv(1e-200)) * 1e200, 1) && near(normcdfinv(0.975), 1.959963984540054));
      assert(near(erfcx(12.0), exp(144.0) * erfc(12.0)));
      const long long start = clock64();
      while (clock64() == start) __nanosleep(10);
    })") == "");
}

TEST_CASE("integer and rounding intrinsics give a GPU's results") {
  CHECK(failure_of_thread(R"(
    __global__ void k() {
      assert(__popc(0xf0f) == 8 && __clz(0) == 32 && __clzll(1) == 63 && __ffs(8) == 4);
      assert(__brev(0x12345678) == 0x1e6a2c48 && __fns(0b101100, 0, 3) == 5);
      assert(__umulhi(1u << 31, 6) == 3 && __mul64hi(-1, 1) == -1 && __mul24(0xffffff, 2) == -2);
      assert(__byte_perm(0x33221100, 0x77665544, 0x1706) == 0x11770066);
      assert(__funnelshift_l(0x80000000, 1, 33) == 3 && __funnelshift_rc(1, 2, 99) == 2);
      assert(__dp4a(0x01ff0203, 0x01010101, 10) == 15 && __dp4a(0xffu, 2u, 0u) == 510);
      assert(__dp2a_hi(0x00020003, 0x04050000, 1) == 24 && __sad(-2, 3, 1) == 6);
      assert(__float_as_int(1) == 0x3f800000 && __hiloint2double(0x3ff00000, 0) == 1);
      assert(__vaddus4(0xf0010203, 0x20010101) == 0xff020304 && __vabsss2(0x8000ffff) == 0x7fff0001);
      assert(__vcmplts4(0x80000102, 0x00000201) == 0xff00ff00 && __vsadu4(0x0105, 0x0401) == 7);

      assert(__float2int_rn(2.5f) == 2 && __float2int_ru(2.1f) == 3 && __float2int_rd(-.5f) == -1);
      assert(__float2int_rz(1e20f) == 2147483647 && __float2uint_rz(-1) == 0);
      assert(__float2int_rn(nanf("")) == 0 && __double2ull_rz(1e30) == ~0ull);
      assert(__int2float_rz(16777219) == 16777218 && __int2float_rn(16777219) == 16777220);
      assert(__fadd_ru(1, 1e-20f) > 1 && __fadd_rd(1, -1e-20f) < 1 && __fadd_rn(1, 1e-20f) == 1);
      assert(__ddiv_rd(1, 3) < __ddiv_ru(1, 3) && __double2float_rz(0.1) < 0.1f);
      volatile float stored = 1 + 0x1p-12f;
      const float x = stored;
      assert(__fmaf_rn(x, x, -1) - __fadd_rn(__fmul_rn(x, x), -1) == 0x1p-24f);
    })") == "");
}

TEST_CASE("the 16-bit types round correctly and have full arithmetic") {
  CHECK(failure_of_thread(R"(
    #include <cuda_bf16.h>
    #include <cuda_fp16.h>
    static_assert(sizeof(half) == 2 && alignof(half2) == 4 && __is_trivial(__nv_bfloat162));

    // Every number, and both sides of the midpoint between each and the next.
    template <class H, class Raw> __device__ void check_rounding(unsigned short largest) {
      for (unsigned short bits = 0; bits < largest; ++bits) {
        const double low = H(Raw{bits}), high = H(Raw{(unsigned short)(bits + 1)});
        const double middle = (low + high) / 2;
        assert(low < high && Raw(H(low)).x == bits && Raw(H(-low)).x == (bits | 0x8000));
        assert(Raw(H(nextafter(middle, low))).x == bits && Raw(H(middle)).x == bits + bits % 2);
        assert(Raw(H(nextafter(middle, high))).x == bits + 1);
      }
    }
    template <class H, class H2> __device__ void check_arithmetic() {
      H a = 3, b = 0.5;
      assert(float(a * b + H(1u) - a / b) == -3.5f && -a < b && (a += b) == H(3.5f) && a++ < H(4));
      assert(int(a) == 4 && H(true) == H(1LL) && H('a') == H(97UL) && hsqrt(H(9)) == H(3));
      const H nan = H(0) / H(0);
      assert(__hisnan(nan) && nan != nan && !__hne(nan, a) && __hgeu(nan, a) && __hmax(nan, a) == a);
      volatile H stored;
      stored = b;
      assert(float(stored) == 0.5f);
      H2 pair = __hfma2(H2(1, 2), H2(3, 4), H2(5, 6));
      atomicAdd(&pair, H2(1, 1));
      atomicAdd(&pair.x, 1);
      assert(pair == H2(10, 15) && __high2float(__lowhigh2highlow(pair) * pair) == 150);
    }
    __global__ void k() {
      check_rounding<half, __half_raw>(0x7bff);
      check_rounding<nv_bfloat16, __nv_bfloat16_raw>(0x7f7f);
      check_arithmetic<half, half2>();
      check_arithmetic<nv_bfloat16, nv_bfloat162>();
      assert(__half2float(__ushort_as_half(1)) == 0x1p-24f && float(CUDART_ONE_FP16) == 1);
      assert(float(half(65519)) == 65504 && __hisinf(half(-65520)) == -1 && isinf(half(1e300)));
      assert(float(__float2half_rz(1e9f)) == 65504 && __half_as_short(__float2half_ru(1e-30f)) == 1);
      assert(__half2int_rd(-1.5f) == -2 && float(__int2half_rd(2051)) == 2050);
      assert(float(nv_bfloat16((257LL << 54) + 1)) == 258 * 0x1p54f);
      assert(float(half(nv_bfloat16(2))) == 2 && __half22float2(__floats2half2_rn(1, 2)).y == 2);
    })") == "");
}

TEST_CASE("headers work after macros with everyday names") {
  CHECK(failure_of_thread(R"(
    #define N 1
    #define T 2
    #define H 3
    #define x 4
    #define i 5
    #define a 6
    #define size 7
    #define block 8
    #define aligned 9
    #define used 10
    #define kernel 11
    #include <cuda_runtime.h>
    #include <cuda.h>
    #include <cstdint>
    #include <cstdio>
    #include <cstdlib>
    #include <cstring>
    #include <cmath>
    #include <cassert>
    #include <cfloat>
    #include <climits>
    #include <type_traits>
    #include <cuda_fp16.h>
    #include <cuComplex.h>
    #include <math_constants.h>
    #include <cooperative_groups.h>
    #include <algorithm>
    #include <time.h>
    #include <cuda/std/array>
    #include <cuda/std/tuple>
    #include <cuda/std/cstdint>
    #include <cuda/std/limits>
    #include <cuda/std/type_traits>
    #include <cuda/std/utility>
    static_assert(cuda::std::is_same_v<cuda::std::uint8_t, unsigned char>);
    static_assert(cuda::std::numeric_limits<float>::max() == FLT_MAX && INT_MAX == INT32_MAX);
    extern "C" __global__ void __launch_bounds__(N) k() {
      __shared__ alignas(16) float values[size];
      values[0] = std::sqrt(4.f) + std::abs(-1.f);
      assert(values[0] == 3 && float(M_PI) == CUDART_PI_F && INFINITY == CUDART_INF_F);
      assert(fabsf(cuCimagf(cuCdivf(make_cuComplex(-5, 10), make_cuComplex(3, 4))) - 2) < 1e-6f);
    })") == "");
}

}  // namespace tuner::test
