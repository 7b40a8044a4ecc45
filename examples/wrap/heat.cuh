// Declares a step of the heat equation, in the style of block-structured codes. The function works
// on a box of cells from `lo` to `hi`. Each array comes with the corners of the larger box that the
// array covers.
#pragma once

typedef double real;

#define ARRAY(name) real *name, const int *name##_lo, const int *name##_hi
#define AT(name, i, j, k)                                                                    \
    name[(i) - name##_lo[0] +                                                                \
         (name##_hi[0] - name##_lo[0] + 1) *                                                 \
             ((j) - name##_lo[1] + (name##_hi[1] - name##_lo[1] + 1) * ((k) - name##_lo[2]))]

// diffuse() has C linkage, so that the definition could also be written in Fortran, with bind(C).
extern "C" __device__ void DEVICE_LAUNCHABLE(diffuse(const int *lo, const int *hi,
                                                     const ARRAY(old), ARRAY(next), real rate));
