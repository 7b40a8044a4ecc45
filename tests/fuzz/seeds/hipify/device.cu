typedef char int8_t; typedef unsigned long uint64_t;
__global__ void __launch_bounds__(256, 2) k(int *p) { /* lanes */
    unsigned mask = __ballot_sync(0xffffffff, threadIdx.x % 32);
    *p = __shfl_down_sync(~0u, *p, 16) + __popc(mask) + (threadIdx.x >> 5);
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(*p));
}
