// A 1-D stencil with its weights in constant memory and its halo in shared memory.
constexpr int RADIUS = 4, WIDTH = 256;
__constant__ float weights[2 * RADIUS + 1];

extern "C" __global__ void __launch_bounds__(WIDTH) convolve(const float *in, float *out, int n)
{
    __shared__ float window[WIDTH + 2 * RADIUS];
    int first = blockIdx.x * WIDTH;
    for (int i = threadIdx.x; i < WIDTH + 2 * RADIUS; i += WIDTH)
        window[i] = in[min(max(first + i - RADIUS, 0), n - 1)];
    __syncthreads();
    float sum = 0;
#pragma unroll
    for (int k = 0; k <= 2 * RADIUS; k++)
        sum += weights[k] * window[threadIdx.x + k];
    if (first + threadIdx.x < n)
        out[first + threadIdx.x] = sum;
}
