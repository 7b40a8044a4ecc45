// Defines diffuse(), which heat.cuh marks as launchable. From that mark, --wrap generates the
// kernel cuda_diffuse at run time:
//
//     warmjit compile heat.cu --wrap --arch sm_90 -o heat.cubin
#include "heat.cuh"

extern "C" __device__ void diffuse(const int *lo, const int *hi, const ARRAY(old), ARRAY(next),
                                   real rate)
{
    for (int k = lo[2]; k <= hi[2]; k++)
        for (int j = lo[1]; j <= hi[1]; j++)
            for (int i = lo[0]; i <= hi[0]; i++) {
                real around = AT(old, i - 1, j, k) + AT(old, i + 1, j, k) + AT(old, i, j - 1, k) +
                              AT(old, i, j + 1, k) + AT(old, i, j, k - 1) + AT(old, i, j, k + 1);
                AT(next, i, j, k) = AT(old, i, j, k) + rate * (around - 6 * AT(old, i, j, k));
            }
}
