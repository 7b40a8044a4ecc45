/* What the kernels and launches that `warmjit wrap` generates are made of. See
 * docs/reference/source-tools.md.
 *
 * The generated code brings its own copy. Include this only to compile the same source unwrapped:
 * for a CPU, the marks then vanish, and a launch is one call over the whole box, or one for each
 * cell.
 *
 * It is read under the caller's macros, such as `#define nx 64`, so even local names have
 * a prefix. */
#ifndef WARMJIT_DEVICE_LAUNCH_H
#define WARMJIT_DEVICE_LAUNCH_H

#if !defined(__CUDACC__) && !defined(__HIP__)

#define DEVICE_LAUNCHABLE(...) __VA_ARGS__
#define DEVICE_LAUNCH(...) WJ_CALL_(__VA_ARGS__, )

#if defined(__cplusplus) && __cplusplus >= 201103L
#define WJ_CALL_(wj_f, ...) wj_for_cpu(wj_f)

/* A function that begins with three ints is for one cell, unless it is given all its arguments. */
template <class wj_R, class... wj_P> struct wj_cpu_launcher {
    wj_R (*wj_f)(int, int, int, wj_P...);

    wj_R operator()(int wj_a, int wj_b, int wj_c, wj_P... wj_args) const
    {
        return wj_f(wj_a, wj_b, wj_c, wj_args...);
    }

    void operator()(const int *lo, const int *hi, wj_P... wj_args) const
    {
        for (long long wj_k = lo[2]; wj_k <= hi[2]; wj_k++)
            for (long long wj_j = lo[1]; wj_j <= hi[1]; wj_j++)
                for (long long wj_i = lo[0]; wj_i <= hi[0]; wj_i++)
                    wj_f((int)wj_i, (int)wj_j, (int)wj_k, wj_args...);
    }
};

template <class wj_R, class... wj_P>
wj_cpu_launcher<wj_R, wj_P...> wj_for_cpu(wj_R (*wj_f)(int, int, int, wj_P...))
{
    return {wj_f};
}

template <class wj_R, class... wj_P> auto wj_for_cpu(wj_R (*wj_f)(wj_P...)) -> decltype(wj_f)
{
    return wj_f;
}
#else
#define WJ_CALL_(wj_f, ...) wj_f
#endif

#else

#if defined(__HIP__) && !defined(__HIPCC_RTC__)
#include <hip/hip_runtime.h>
#endif

#ifndef DEVICE_LAUNCHABLE
#define DEVICE_LAUNCHABLE(...) __device__ __VA_ARGS__
#endif

/* A corner of a box, by value. To cuLaunchKernel(), a pointer to three ints is one. */
struct wj_corner {
    int wj_at[3];

    __host__ __device__ wj_corner(const int *wj_from)
    {
        for (int wj_axis = 0; wj_axis < 3; wj_axis++)
            wj_at[wj_axis] = wj_from[wj_axis];
    }
};

/* How many cells an inclusive box has along one axis: up to 2^32. */
__host__ __device__ inline unsigned long long wj_extent(wj_corner lo, wj_corner hi, int wj_axis)
{
    long long wj_total = (long long)hi.wj_at[wj_axis] - lo.wj_at[wj_axis] + 1;
    return wj_total > 0 ? (unsigned long long)wj_total : 0;
}

/* This thread's share of a box, in a grid of any shape. Adjacent threads get neighbours in x. */
struct wj_cells {
    typedef unsigned long long wj_count;

    wj_corner wj_origin;
    wj_count wj_nx, wj_ny, wj_nz, wj_index, wj_stride;
    int lo[3], hi[3]; /* the cell, as a box of its own */

    __device__ wj_cells(wj_corner wj_first, wj_corner wj_last)
        : wj_origin(wj_first), wj_nx(wj_extent(wj_first, wj_last, 0)),
          wj_ny(wj_extent(wj_first, wj_last, 1)), wj_nz(wj_extent(wj_first, wj_last, 2))
    {
        wj_count wj_threads = (wj_count)blockDim.x * blockDim.y * blockDim.z;
        wj_count wj_block =
            ((wj_count)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
        wj_count wj_thread =
            ((wj_count)threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
        wj_index = wj_block * wj_threads + wj_thread;
        wj_stride = wj_threads * gridDim.x * gridDim.y * gridDim.z;
    }

    /* The extents are never multiplied, since their product can overflow. */
    __device__ bool wj_next()
    {
        if (!wj_nx || !wj_ny)
            return false;
        wj_count wj_row = wj_index / wj_nx;
        wj_count wj_plane = wj_row / wj_ny;
        if (wj_plane >= wj_nz)
            return false;
        lo[0] = hi[0] = (int)(wj_origin.wj_at[0] + (long long)(wj_index - wj_row * wj_nx));
        lo[1] = hi[1] = (int)(wj_origin.wj_at[1] + (long long)(wj_row - wj_plane * wj_ny));
        lo[2] = hi[2] = (int)(wj_origin.wj_at[2] + (long long)wj_plane);
        wj_index += wj_stride;
        return true;
    }
};

#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)

#define WJ_DECLARE_LAUNCH(wj_f)
#define WJ_DEFINE_LAUNCH(wj_f, wj_kernel, lo, hi)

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
#define WJ_LAUNCH_(wj_f, wj_queue, ...) wj_launcher_##wj_f().wj_on(wj_queue)

/* A launcher is declared above the source, where no type of the user's is known yet, and defined
 * below it. `lo` and `hi` are the places of those parameters. */
#define WJ_DECLARE_LAUNCH(wj_f)                                            \
    struct wj_launcher_##wj_f {                                            \
        wj_stream wj_queue;                                                \
        wj_launcher_##wj_f wj_on(wj_stream wj_chosen) const                \
        {                                                                  \
            return {wj_chosen};                                            \
        }                                                                  \
        template <class... wj_A> void operator()(wj_A &&...wj_args) const; \
    };
#define WJ_DEFINE_LAUNCH(wj_f, wj_kernel, lo, hi)                                         \
    template <class... wj_A> void wj_launcher_##wj_f::operator()(wj_A &&...wj_args) const \
    {                                                                                     \
        wj_launch<lo, hi>(wj_kernel, wj_queue, wj_args...);                               \
    }

template <class wj_T> struct wj_as_declared {
    typedef wj_T wj_type;
};

inline const wj_corner *wj_if_corner(const wj_corner &wj_found)
{
    return &wj_found;
}

template <class wj_T> const wj_corner *wj_if_corner(const wj_T &)
{
    return nullptr;
}

/* One thread for each cell, up to a grid that fills any GPU. An empty box launches nothing. */
template <int lo, int hi, class... wj_P>
void wj_launch(void (*wj_kernel)(wj_P...), wj_stream wj_queue,
               typename wj_as_declared<wj_P>::wj_type... wj_args)
{
    const unsigned wj_threads = 256, wj_most_blocks = 1 << 20;
    const wj_corner *wj_corners[] = {wj_if_corner(wj_args)...};
    double wj_total = 1;
    for (int wj_axis = 0; wj_axis < 3; wj_axis++)
        wj_total *= (double)wj_extent(*wj_corners[lo], *wj_corners[hi], wj_axis);
    double wj_needed = (wj_total + wj_threads - 1) / wj_threads;
    unsigned wj_blocks = wj_needed < wj_most_blocks ? (unsigned)wj_needed : wj_most_blocks;
    if (wj_blocks)
        wj_kernel<<<wj_blocks, wj_threads, 0, wj_queue>>>(wj_args...);
}

#endif
#endif
#endif
