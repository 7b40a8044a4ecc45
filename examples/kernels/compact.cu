// Stream compaction: copies the positive values to `out`, with a single atomic add for each warp.
extern "C" __global__ void compact(const int *in, int *out, int *count, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % warpSize, start = 0;
    bool keep = i < n && in[i] > 0;
    unsigned long long kept = __ballot_sync(0xffffffff, keep);
    if (lane == 0)
        start = atomicAdd(count, __popcll(kept));
    start = __shfl_sync(0xffffffff, start, 0);
    if (keep)
        out[start + __popcll(kept & ((1ull << lane) - 1))] = in[i];
}
