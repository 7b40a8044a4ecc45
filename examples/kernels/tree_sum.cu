// Sums each block's values by a tree reduction. Launch with a block size that is a power of two,
// and with a double of shared memory for each thread.
extern "C" __global__ void tree_sum(const double *in, double *partial, int n)
{
    extern __shared__ double sums[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    sums[threadIdx.x] = i < n ? in[i] : 0;
    for (unsigned stride = blockDim.x / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (threadIdx.x < stride)
            sums[threadIdx.x] += sums[threadIdx.x + stride];
    }
    if (threadIdx.x == 0)
        partial[blockIdx.x] = sums[0];
}
