// Multiplies by the twiddle factors, between the two passes of a four-step FFT.
#include <cuComplex.h>
#include <math_constants.h>

#include "common.cuh"

extern "C" __global__ void twiddle(cuFloatComplex *data, int rows, int columns)
{
    GRID_STRIDE(i, rows * columns) {
        float sine, cosine;
        sincosf(-2 * CUDART_PI_F * (i / columns) * (i % columns) / (rows * columns), &sine, &cosine);
        data[i] = cuCmulf(data[i], make_cuFloatComplex(cosine, sine));
    }
}
