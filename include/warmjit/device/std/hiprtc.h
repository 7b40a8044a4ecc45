/* The parts of --std-headers that apply only to hiprtc.
 *
 * Each "====" line starts a part of the header that it names.
 * server/worker/tools/std_headers_text.c joins the parts into headers. */

/* ==== __base ==== */
#define __WJ_FN __attribute__((host, device))
#define __WJ_CONSTANT constexpr
#define __WJ_WORD long

/* ==== __default_device ==== */
/* Makes unmarked functions callable on the device, as NVRTC's option -default-device does. */
#pragma clang force_cuda_host_device begin

/* ==== __atomic_add_16 ==== */
/* Atomically adds `__value` to the __half or bfloat16 at `__place`, and returns the old value. The
 * GPU can compare and swap only whole words, so this swaps the word that holds the number. */
template <class _T> __device__ inline _T __wj_atomic_add_16(_T *__place, _T __value)
{
    unsigned __shift = 8 * (reinterpret_cast<size_t>(__place) & 2);
    auto *__word = reinterpret_cast<unsigned *>(reinterpret_cast<char *>(__place) - __shift / 8);
    for (unsigned __old = *__word;;) {
        _T __before = __builtin_bit_cast(_T, static_cast<unsigned short>(__old >> __shift));
        unsigned __sum = __builtin_bit_cast(unsigned short, _T(__hadd(__before, __value)));
        unsigned __new = (__old & ~(0xffffu << __shift)) | __sum << __shift;
        unsigned __seen = atomicCAS(__word, __old, __new);
        if (__seen == __old)
            return __before;
        __old = __seen;
    }
}

/* ==== cassert ==== */
#define __WJ_ASSERT_FAIL(text) __assert_fail(text, __FILE__, __LINE__, __PRETTY_FUNCTION__)

/* ==== cstddef ==== */
#ifndef offsetof
#define offsetof(type, member) __builtin_offsetof(type, member)
#endif
typedef __PTRDIFF_TYPE__ ptrdiff_t;

/* ==== __hip hip/hip_fp16.h hip/hip_bfloat16.h hip/hip_complex.h hip/hip_vector_types.h ==== */
/* hiprtc has the declarations of these HIP headers built in. Only the C headers that the real HIP
 * headers include are missing. */
#include <warmjit/std/cassert>
#include <warmjit/std/climits>
#include <warmjit/std/cmath>
#include <warmjit/std/cstddef>
#include <warmjit/std/cstdint>

/* ==== __hip hip/hip_cooperative_groups.h hip/hip_math_constants.h hip/math_functions.h ==== */

/* ==== hip/hip_runtime.h hip/hip_runtime_api.h ==== */
#include <warmjit/std/__hip>
/* The real hip_runtime.h includes these headers too. cuda_runtime.h does not, so a CUDA source may
 * define the same names itself, and under --hipify the headers are left out. */
#ifndef WARMJIT_DEVICE_HIPIFY_CUDA_H
#include <warmjit/std/algorithm>
#include <warmjit/std/cstdio>
#include <warmjit/std/cstdlib>
#include <warmjit/std/cstring>
#include <warmjit/std/limits>
#include <warmjit/std/new>
#endif

/* Headers that are shared between host and device code use these macros and types. */
#ifndef HIP_VERSION
#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000 + HIP_VERSION_PATCH)
#endif
#ifndef HIP_KERNEL_NAME
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#endif
#ifndef HIP_SYMBOL
#define HIP_SYMBOL(name) name
#endif
#ifndef hipThreadIdx_x
#define hipThreadIdx_x (threadIdx.x)
#define hipThreadIdx_y (threadIdx.y)
#define hipThreadIdx_z (threadIdx.z)
#define hipBlockIdx_x (blockIdx.x)
#define hipBlockIdx_y (blockIdx.y)
#define hipBlockIdx_z (blockIdx.z)
#define hipBlockDim_x (blockDim.x)
#define hipBlockDim_y (blockDim.y)
#define hipBlockDim_z (blockDim.z)
#define hipGridDim_x (gridDim.x)
#define hipGridDim_y (gridDim.y)
#define hipGridDim_z (gridDim.z)
#endif
typedef struct ihipStream_t *hipStream_t;
typedef struct ihipEvent_t *hipEvent_t;
enum hipError_t { hipSuccess };

/* ==== initializer_list ==== */
#include <warmjit/std/cstddef>
namespace std
{
/* The compiler fills in the two members. */
template <class _T> class initializer_list
{
    const _T *first = nullptr;
    size_t __count = 0;

  public:
    using value_type = _T;
    using iterator = const _T *;
    using const_iterator = const _T *;
    // clang-format off
    constexpr initializer_list() noexcept {}
    constexpr size_t size() const noexcept { return __count; }
    constexpr const _T *begin() const noexcept { return first; }
    constexpr const _T *end() const noexcept { return first + __count; }
    // clang-format on
};
} // namespace std

/* ==== new ==== */
#include <warmjit/std/cstddef>
namespace std
{
enum class align_val_t : size_t {};
}

inline __device__ void *operator new(size_t, void *__place) noexcept
{
    return __place;
}

inline __device__ void *operator new[](size_t, void *__place) noexcept
{
    return __place;
}
