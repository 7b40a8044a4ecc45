// The macros and functions that the expressions in folded.txt use.
#include <cmath>
#include <cstring>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math_constants.h>

#define INLINE __device__ inline
#define H(x) __float2half(x)
#define B(x) __float2bfloat16(x)
#define B2(x, y) __floats2bfloat162_rn(x, y)

typedef unsigned long long wide;

// bits() gives a value's bits. An integer gives its own value, and every NaN gives the same bits.
template <class T> INLINE wide bits(T integer) { return integer; }
template <class T> INLINE wide bytes(T value) { wide all; memcpy(&all, &value, 8); return all; }
INLINE wide bits(double x) { return x != x ? 1 : bytes(x); }
INLINE wide bits(float x) { return bits(double(x)); }
INLINE wide bits(__half x) { return __half_as_ushort(x); }
INLINE wide bits(__nv_bfloat16 x) { return __bfloat16_as_ushort(x); }
INLINE wide bits(__nv_bfloat162 z) { return bits(z.y) << 16 | bits(z.x); }
INLINE wide bits(float2 z) { return bytes(z); }

INLINE void store(unsigned *p, unsigned tag, wide value)
{
#pragma unroll
    for (int part = 0; part < 4; part++)
        ((volatile unsigned *)p)[tag + part] = (tag + part) << 16 | (value >> 16 * part & 0xffff);
}

// Vector operators of the kind that CUDA sources define. Each differs from HIP's built-in one.
namespace complex_numbers
{
template <class T> INLINE T operator*(const T &a, const T &b) { return cuCmulf(a, b); }
INLINE cuFloatComplex square(cuFloatComplex z) { return z * z; }
}
template <class T> INLINE T operator/(const T &a, const T &b) { return cuCdivf(a, b); }
INLINE void operator+=(float3 &a, float3 b) { a.x += 2 * b.x; }
INLINE float3 operator*(float3 a, float b) { return make_float3(a.x * b, b, b); }
INLINE float3 operator-(float3 &a) { return make_float3(a.z, a.y, a.x); }
INLINE bool operator==(int2 a, int2 b) { return a.x == b.x; }
INLINE double2 operator+(double2 z, double x) { return make_double2(z.x + x, z.y); }
INLINE float3 make_float3(float all) { return make_float3(all, all, all); }
INLINE float3 added(float3 a, float3 b) { return a += b, a; }
INLINE float3 negated(float3 a) { return -a; }
template <class T> INLINE int kind() { return 100 * sizeof(T) + 10 * (T(-1) < T(0)) + (T(0.5) > T(0)); }
#define KIND(...) kind<decltype(__VA_ARGS__)>()
