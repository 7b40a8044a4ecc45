"""Compiles four configurations of a kernel with Kernel Tuner, through NVRTC and a mock driver."""

from types import SimpleNamespace
from unittest import mock

from digests import show
from kernel_tuner import util
from kernel_tuner.backends import nvcuda

SOURCE = """#include <cuda_fp16.h>
__global__ void widen(const __half *in, float *out) {
    int first = (blockIdx.x * block_size_x + threadIdx.x) * run;
    for (int i = first; i < first + run; i++) out[i] = in[i];
}"""
SUCCESS = nvcuda.driver.CUresult.CUDA_SUCCESS


def load_module(ptx):
    show(ptx.tobytes())
    return SUCCESS, None


driver = mock.patch.multiple(
    nvcuda.driver,
    cuModuleLoadData=load_module,
    cuModuleGetFunction=lambda *_: (SUCCESS, None),
    cuFuncGetAttribute=lambda *_: (SUCCESS, 0),
)
with driver:
    for threads, run in [(32, 1), (32, 4), (256, 1), (256, 4)]:
        parameters = {"block_size_x": threads, "run": run}
        grid, block = (8, 1, 1), (threads, 1, 1)
        name, source = util.prepare_kernel_string(
            "widen", SOURCE, parameters, grid, block, util.default_block_size_names, "NVCUDA", None
        )
        backend = SimpleNamespace(compiler_options=[], cc="90")
        nvcuda.CudaFunctions.compile(backend, SimpleNamespace(name=name, kernel_string=source))
