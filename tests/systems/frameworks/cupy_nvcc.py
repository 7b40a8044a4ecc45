"""Compiles two kernels with CuPy's nvcc backend."""

from cupy.cuda import compiler
from digests import show

for value in ("1", "2"):
    source = f'extern "C" __global__ void fill(int *p) {{ p[threadIdx.x] = {value}; }}'
    show(compiler.compile_using_nvcc(source, arch="90"))
