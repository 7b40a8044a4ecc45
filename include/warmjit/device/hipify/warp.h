/* CUDA's warp functions for --hipify. Here a warp is a whole AMD wavefront of warpSize lanes.
 *
 * HIP's versions reject a 32-bit mask. They also trap if the mask names an inactive lane, as a mask
 * of all lanes does in a block of 32 threads. A wavefront runs in lockstep, so the functions here
 * need the mask only to choose which lanes count towards the result. */
#ifndef WARMJIT_DEVICE_HIPIFY_WARP_H
#define WARMJIT_DEVICE_HIPIFY_WARP_H

typedef unsigned long long __wj_lanes;

/* Returns the active lanes that `mask` selects. 0xffffffff selects every lane. Any other 32-bit
 * mask applies to the half of the wavefront that the calling lane is in. */
__device__ inline __wj_lanes __wj_named_by(__wj_lanes mask)
{
    return __ballot(1) & (mask == 0xffffffff ? ~0ull
                          : mask >> 32       ? mask
                                             : mask << (__lane_id() & 32));
}

__device__ inline __wj_lanes __wj_ballot_sync(__wj_lanes mask, int predicate)
{
    return __ballot(predicate) & __wj_named_by(mask);
}

__device__ inline int __wj_any_sync(__wj_lanes mask, int predicate)
{
    return __wj_ballot_sync(mask, predicate) != 0;
}

__device__ inline int __wj_all_sync(__wj_lanes mask, int predicate)
{
    return !__wj_any_sync(mask, !predicate);
}

__device__ inline int __wj_uni_sync(__wj_lanes mask, int predicate)
{
    return __wj_all_sync(mask, predicate) | __wj_all_sync(mask, !predicate);
}

template <class T> __device__ inline __wj_lanes __wj_match_any_sync(__wj_lanes mask, T value)
{
    return __match_any(value) & __wj_named_by(mask);
}

template <class T>
__device__ inline __wj_lanes __wj_match_all_sync(__wj_lanes mask, T value, int *all)
{
    __wj_lanes named = __wj_named_by(mask);
    *all = __wj_match_any_sync(mask, value) == named;
    return *all ? named : 0;
}

#define __WJ_SHUFFLE(name)                                                                      \
    template <class T>                                                                          \
    __device__ inline T __wj_##name##_sync(__wj_lanes, T value, int lane, int width = warpSize) \
    {                                                                                           \
        return __##name(value, lane, width);                                                    \
    }
__WJ_SHUFFLE(shfl)
__WJ_SHUFFLE(shfl_up)
__WJ_SHUFFLE(shfl_down)
__WJ_SHUFFLE(shfl_xor)

/* Defines a warp reduction. Every calling lane reads every active lane, even outside the mask, so
 * that no lane has left the loop while another lane still needs its value. */
#define __WJ_REDUCE(name, combined)                                                          \
    template <class T> __device__ inline T __wj_reduce_##name##_sync(__wj_lanes mask, T own) \
    {                                                                                        \
        __wj_lanes others = __wj_named_by(mask) & ~(1ull << __lane_id());                    \
        T a = own;                                                                           \
        for (__wj_lanes rest = __ballot(1); rest; rest &= rest - 1) {                        \
            int lane = __builtin_ctzll(rest);                                                \
            T b = __shfl(own, lane);                                                         \
            a = others >> lane & 1 ? (combined) : a;                                         \
        }                                                                                    \
        return a;                                                                            \
    }
__WJ_REDUCE(add, T(unsigned(a) + unsigned(b)))
__WJ_REDUCE(min, b < a ? b : a)
__WJ_REDUCE(max, a < b ? b : a)
__WJ_REDUCE(and, (a & b))
__WJ_REDUCE(or, a | b)
__WJ_REDUCE(xor, a ^ b)

/* A wavefront runs in lockstep, so there is no lane to wait for. But memory accesses must not be
 * moved across the call. */
template <class = void> __device__ inline void __syncwarp(__wj_lanes = ~0ull)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

#define __ballot_sync __wj_ballot_sync
#define __any_sync __wj_any_sync
#define __all_sync __wj_all_sync
#define __uni_sync __wj_uni_sync
#define __match_any_sync __wj_match_any_sync
#define __match_all_sync __wj_match_all_sync
#define __shfl_sync __wj_shfl_sync
#define __shfl_up_sync __wj_shfl_up_sync
#define __shfl_down_sync __wj_shfl_down_sync
#define __shfl_xor_sync __wj_shfl_xor_sync
#define __reduce_add_sync __wj_reduce_add_sync
#define __reduce_min_sync __wj_reduce_min_sync
#define __reduce_max_sync __wj_reduce_max_sync
#define __reduce_and_sync __wj_reduce_and_sync
#define __reduce_or_sync __wj_reduce_or_sync
#define __reduce_xor_sync __wj_reduce_xor_sync

#endif
