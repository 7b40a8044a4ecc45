/* What the kernels and launches that `warmjit wrap` generates are made of. See docs/wrap.md.
 *
 * The generated code brings its own copy. Include this only to compile the same source unwrapped:
 * for a CPU, the marks then vanish, and a launch is a plain call over the whole box. */
#ifndef WARMJIT_DEVICE_LAUNCH_H
#define WARMJIT_DEVICE_LAUNCH_H

#if !defined(__CUDACC__) && !defined(__HIP__)

#define DEVICE_LAUNCHABLE(...) __VA_ARGS__
#define DEVICE_LAUNCH(...) WJ_CALL_(__VA_ARGS__, )
#define WJ_CALL_(f, ...) f

#else

#if defined(__HIP__) && !defined(__HIPCC_RTC__)
#include <hip/hip_runtime.h>
#endif

#ifndef DEVICE_LAUNCHABLE
#define DEVICE_LAUNCHABLE(...) __device__ __VA_ARGS__
#endif

/* A corner of a box, by value. To cuLaunchKernel(), a pointer to three ints is one. */
struct wj_corner {
    int at[3];

    __host__ __device__ wj_corner(const int *from) : at{from[0], from[1], from[2]}
    {
    }
};

/* How many cells an inclusive box has along one axis: up to 2^32. */
__host__ __device__ inline unsigned long long wj_extent(wj_corner lo, wj_corner hi, int axis)
{
    long long cells = (long long)hi.at[axis] - lo.at[axis] + 1;
    return cells > 0 ? (unsigned long long)cells : 0;
}

/* This thread's share of a box, in a grid of any shape. Neighbouring threads get neighbours in x.
 */
struct wj_cells {
    typedef unsigned long long count;

    wj_corner origin;
    count nx, ny, nz, index, stride;
    int lo[3], hi[3]; /* the cell, as a box of its own */

    __device__ wj_cells(wj_corner first, wj_corner last)
        : origin(first), nx(wj_extent(first, last, 0)), ny(wj_extent(first, last, 1)),
          nz(wj_extent(first, last, 2))
    {
        count threads = (count)blockDim.x * blockDim.y * blockDim.z;
        count block = ((count)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
        count thread = ((count)threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
        index = block * threads + thread;
        stride = threads * gridDim.x * gridDim.y * gridDim.z;
    }

    /* The extents are never multiplied, since their product can overflow. */
    __device__ bool next()
    {
        if (!nx || !ny)
            return false;
        count row = index / nx;
        count plane = row / ny;
        if (plane >= nz)
            return false;
        lo[0] = hi[0] = (int)(origin.at[0] + (long long)(index - row * nx));
        lo[1] = hi[1] = (int)(origin.at[1] + (long long)(row - plane * ny));
        lo[2] = hi[2] = (int)(origin.at[2] + (long long)plane);
        index += stride;
        return true;
    }
};

#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)

#define WJ_DECLARE_LAUNCH(f)
#define WJ_DEFINE_LAUNCH(f, kernel, lo, hi)

#else

#ifdef __HIP__
typedef hipStream_t wj_stream;
#else
typedef cudaStream_t wj_stream;
#endif

#ifndef WJ_LAUNCH_STREAM
#define WJ_LAUNCH_STREAM 0
#endif

/* DEVICE_LAUNCH(f)(...) or DEVICE_LAUNCH(f, stream)(...). */
#ifndef DEVICE_LAUNCH
#define DEVICE_LAUNCH(...) WJ_LAUNCH_(__VA_ARGS__, WJ_LAUNCH_STREAM, )
#endif
#define WJ_LAUNCH_(f, stream, ...) wj_launcher_##f().on(stream)

/* A launcher is declared above the source, where no type of the user's is known yet, and defined
 * below it. `lo` and `hi` are the places of those parameters. */
#define WJ_DECLARE_LAUNCH(f)                                      \
    struct wj_launcher_##f {                                      \
        wj_stream stream;                                         \
        wj_launcher_##f on(wj_stream chosen) const                \
        {                                                         \
            return {chosen};                                      \
        }                                                         \
        template <class... A> void operator()(A &&...args) const; \
    };
#define WJ_DEFINE_LAUNCH(f, kernel, lo, hi)                                   \
    template <class... A> void wj_launcher_##f::operator()(A &&...args) const \
    {                                                                         \
        wj_launch<lo, hi>(kernel, stream, args...);                           \
    }

template <class T> struct wj_as_declared {
    typedef T type;
};

inline const wj_corner *wj_if_corner(const wj_corner &corner)
{
    return &corner;
}

template <class T> const wj_corner *wj_if_corner(const T &)
{
    return nullptr;
}

/* One thread for each cell, up to a grid that fills any GPU. An empty box launches nothing. */
template <int lo, int hi, class... P>
void wj_launch(void (*kernel)(P...), wj_stream stream, typename wj_as_declared<P>::type... args)
{
    const unsigned threads = 256, most_blocks = 1 << 20;
    const wj_corner *corners[] = {wj_if_corner(args)...};
    double cells = 1;
    for (int axis = 0; axis < 3; axis++)
        cells *= (double)wj_extent(*corners[lo], *corners[hi], axis);
    double needed = (cells + threads - 1) / threads;
    unsigned blocks = needed < most_blocks ? (unsigned)needed : most_blocks;
    if (blocks)
        kernel<<<blocks, threads, 0, stream>>>(args...);
}

#endif
#endif
#endif
