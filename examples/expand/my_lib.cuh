// A library whose functions are named by token pasting, and exist only under -DMY_LIB_ENABLED.
#pragma once

#ifdef MY_LIB_ENABLED
#define MY_LIB_FUNCTION(name, type) __device__ inline type my_lib_##name##_##type(type x)

MY_LIB_FUNCTION(square, float) { return x * x; }
MY_LIB_FUNCTION(square, double) { return x * x; }
#endif
