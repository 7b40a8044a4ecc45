// Computes the accelerations of n bodies under softened gravity. A body's w is its mass.
extern "C" __global__ void nbody(const float4 *bodies, float3 *accelerations, int n)
{
    extern __shared__ float4 batch[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 self = bodies[min(i, n - 1)];
    float3 sum = make_float3(0, 0, 0);
    for (int start = 0; start < n; start += blockDim.x) {
        batch[threadIdx.x] = start + threadIdx.x < n ? bodies[start + threadIdx.x] : make_float4(0, 0, 0, 0);
        __syncthreads();
        for (int j = 0; j < blockDim.x; j++) {
            float dx = batch[j].x - self.x, dy = batch[j].y - self.y, dz = batch[j].z - self.z;
            float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 1e-4f);
            float pull = batch[j].w * inverse * inverse * inverse;
            sum = make_float3(sum.x + dx * pull, sum.y + dy * pull, sum.z + dz * pull);
        }
        __syncthreads();
    }
    if (i < n)
        accelerations[i] = sum;
}
