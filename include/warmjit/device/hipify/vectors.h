/* CUDA's vector and complex types, which --hipify uses in place of HIP's.
 *
 * CUDA's vectors are plain structs. HIP's vectors differ in three ways. HIP's have operators, which
 * would override the operators in the user's source or make them ambiguous. The initializer `{1}`
 * sets every element to 1. And the alignments differ.
 *
 * The macros that map names such as float2 to the types here are in names.h, which is not on disk:
 * server/worker/tools/hipify.c generates that header. */
#ifndef WARMJIT_DEVICE_HIPIFY_VECTORS_H
#define WARMJIT_DEVICE_HIPIFY_VECTORS_H

#include <warmjit/device/hipify/intrinsics.h>

/* clang-format off */
#define __WJ_V_FN __attribute__((host, device)) inline

template <class _T, int _N> struct __wj_vector;

/* A source may define its vector operators only for CUDA, and rely on HIP's otherwise. So the
 * vectors here have elementwise operators as a last resort. Each operand needs a conversion, to
 * __wj_operand or __wj_place, so overload resolution prefers any operator that the source
 * defines. */
template <class _T, int _N> struct __wj_operand {
    _T __at[_N];
    __WJ_V_FN __wj_operand(const __wj_vector<_T, _N> &__from)
    { __builtin_memcpy(__at, &__from, sizeof __at); }
    __WJ_V_FN __wj_operand(_T __all) { for (_T &__each : __at) __each = __all; }
    template <class _F> __WJ_V_FN __wj_vector<_T, _N> __with(__wj_operand __other, _F __f)
    {
        for (int __i = 0; __i < _N; __i++)
            __at[__i] = __f(__at[__i], __other.__at[__i]);
        return __builtin_bit_cast(__wj_vector<_T, _N>, __at);
    }
    __WJ_V_FN bool __equals(__wj_operand __other) const
    {
        bool __equal = true;
        for (int __i = 0; __i < _N; __i++)
            __equal &= __at[__i] == __other.__at[__i];
        return __equal;
    }
};
template <class _V> struct __wj_place {
    _V &__it;
    __WJ_V_FN __wj_place(_V &__vector) : __it(__vector) {}
};
#define __WJ_ELEMENTWISE(op) \
    __WJ_V_FN friend __wj_vector operator op(__operand __a, __operand __b) \
    { return __a.__with(__b, [](_T __x, _T __y) { return __x op __y; }); } \
    __WJ_V_FN friend __wj_vector &operator op##=(__wj_place<__wj_vector> __a, __operand __b) \
    { return __a.__it = __operand(__a.__it).__with(__b, [](_T __x, _T __y) { return __x op __y; \
      }); }

/* HIP has plain char where CUDA has signed char. */
template <class _T> struct __wj_element { using type = _T; };
template <> struct __wj_element<signed char> { using type = char; };

#define __WJ_VECTOR(count, ...) \
    template <class _T> \
    struct alignas(count % 2 ? sizeof(_T) : count * sizeof(_T) < 16 ? count * sizeof(_T) \
        : 16) __wj_vector<_T, count> { \
        _T __VA_ARGS__; \
        using __operand = __wj_operand<_T, count>; \
        using __hip = HIP_vector_type<typename __wj_element<_T>::type, count>; \
        __WJ_V_FN operator __hip() const { return __hip(__VA_ARGS__); } \
        __WJ_ELEMENTWISE(+) __WJ_ELEMENTWISE(-) __WJ_ELEMENTWISE(*) __WJ_ELEMENTWISE(/) \
        __WJ_V_FN friend __wj_vector operator-(__operand __a) \
        { return __a.__with(__a, [](_T __x, _T) { return -__x; }); } \
        __WJ_V_FN friend bool operator==(__operand __a, __operand __b) \
        { return __a.__equals(__b); } \
        __WJ_V_FN friend bool operator!=(__operand __a, __operand __b) \
        { return !__a.__equals(__b); } \
    };
__WJ_VECTOR(1, x) __WJ_VECTOR(2, x, y) __WJ_VECTOR(3, x, y, z) __WJ_VECTOR(4, x, y, z, w)

#define __WJ_VECTORS(name, _T) \
    typedef __wj_vector<_T, 1> __wj_##name##1; \
    typedef __wj_vector<_T, 2> __wj_##name##2; \
    typedef __wj_vector<_T, 3> __wj_##name##3; \
    typedef __wj_vector<_T, 4> __wj_##name##4; \
    __WJ_V_FN __wj_##name##1 __wj_make_##name##1(_T x) { return {x}; } \
    __WJ_V_FN __wj_##name##2 __wj_make_##name##2(_T x, _T y) { return {x, y}; } \
    __WJ_V_FN __wj_##name##3 __wj_make_##name##3(_T x, _T y, _T z) { return {x, y, z}; } \
    __WJ_V_FN __wj_##name##4 __wj_make_##name##4(_T x, _T y, _T z, _T w) { return {x, y, z, w}; }
#include <warmjit/device/hipify/names.h>

/* ---- HIP functions that take or return HIP's vectors, overloaded for the vectors above. ---- */

template <class _V> __device__ inline _V __wj_from_hip(typename _V::__hip __from)
{ return __builtin_bit_cast(_V, __from); }
template <class _T, int _N>
__device__ inline __wj_vector<_T, _N> __ldg(const __wj_vector<_T, _N> *__place)
{ return *__place; }
__WJ_AS_CUDA(float2 __half22float2(__half2 a), float2{__low2float(a), __high2float(a)})

#define __WJ_TEXTURE(name) \
    template <class _V, class _Hip = typename _V::__hip, class... _A> \
    __device__ inline _V name(_A... __a) \
    { return __wj_from_hip<_V>(name<_Hip>(__a...)); }
#define __WJ_TEXTURES(name) __WJ_TEXTURE(name) __WJ_TEXTURE(name##Lod) __WJ_TEXTURE(name##Grad)
__WJ_TEXTURES(tex1D) __WJ_TEXTURES(tex2D) __WJ_TEXTURES(tex3D) __WJ_TEXTURES(tex1DLayered)
__WJ_TEXTURES(tex2DLayered)
__WJ_TEXTURES(texCubemap) __WJ_TEXTURES(texCubemapLayered) __WJ_TEXTURE(tex1Dfetch)
__WJ_TEXTURE(tex2Dgather)
#define __WJ_SURFACE(name) \
    template <class _V, class _Hip = typename _V::__hip, class... _A> \
    __device__ inline void name##read(_V *__to, _A... __a) \
    { _Hip __read; name##read(&__read, __a...); *__to = __wj_from_hip<_V>(__read); } \
    template <class _V, class _Hip = typename _V::__hip, class... _A> \
    __device__ inline void name##write(_V __it, _A... __a) \
    { name##write(__it.operator _Hip(), __a...); }
__WJ_SURFACE(surf1D) __WJ_SURFACE(surf2D) __WJ_SURFACE(surf3D) __WJ_SURFACE(surf1DLayered)
__WJ_SURFACE(surf2DLayered) __WJ_SURFACE(surfCubemap) __WJ_SURFACE(surfCubemapLayered)

/* ---- Complex numbers. ---- */

#define hipComplex float2
#define hipFloatComplex float2
#define hipDoubleComplex double2
#define make_hipComplex make_float2
#define make_hipFloatComplex make_float2
#define make_hipDoubleComplex make_double2

/* HIP's complex division and magnitude square the operands, and so overflow where CUDA's versions
 * do not. These versions scale the operands first. */
#define __WJ_COMPLEX_FUNCTIONS(_Z, _T, f) \
    __WJ_V_FN _Z hipConj##f(_Z a) { return {a.x, -a.y}; } \
    __WJ_V_FN _Z hipCadd##f(_Z a, _Z b) { return {a.x + b.x, a.y + b.y}; } \
    __WJ_V_FN _Z hipCsub##f(_Z a, _Z b) { return {a.x - b.x, a.y - b.y}; } \
    __WJ_V_FN _Z hipCmul##f(_Z a, _Z b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
    __WJ_V_FN _Z hipCfma##f(_Z a, _Z b, _Z c) \
    { return {a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x}; } \
    __WJ_V_FN _Z hipCdiv##f(_Z a, _Z b) \
    { \
        _T scale = 1 / (__builtin_fabs##f(b.x) + __builtin_fabs##f(b.y)); \
        _Z under = {b.x * scale, b.y * scale}, over = \
            hipCmul##f(_Z{a.x * scale, a.y * scale}, hipConj##f(under)); \
        scale = 1 / (under.x * under.x + under.y * under.y); \
        return {over.x * scale, over.y * scale}; \
    } \
    __WJ_V_FN _T hipCabs##f(_Z a) \
    { \
        _T x = __builtin_fabs##f(a.x), y = __builtin_fabs##f(a.y), large = x > y ? x \
            : y, ratio = (x > y ? y : x) / large; \
        return large == 0 || __builtin_isinf(x) || __builtin_isinf(y) ? x + y \
            : large * __builtin_sqrt##f(1 + ratio * ratio); \
    }
__WJ_COMPLEX_FUNCTIONS(float2, float, f) __WJ_COMPLEX_FUNCTIONS(double2, double, )
__WJ_V_FN float2 hipComplexDoubleToFloat(double2 a) { return {float(a.x), float(a.y)}; }
__WJ_V_FN double2 hipComplexFloatToDouble(float2 a) { return {a.x, a.y}; }
/* clang-format on */

#endif
