// Adds weight + i + 100j + 10000k to each cell of the box that lies in the array.
#pragma once

#define ARRAY(name) unsigned *name, const int *name##_lo, const int *name##_hi

extern "C" __device__ void DEVICE_LAUNCHABLE(stamp(const int *lo, const int *hi, ARRAY(cells),
                                                   const int &weight));
