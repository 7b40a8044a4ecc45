"""Compiles a CUB kernel at run time with cuda.core, and knows nothing of warmjit.

The program needs `pip install 'cuda-core[cu13]'` and a toolkit in CUDA_HOME, but no GPU.
"""

import os

from cuda.core import Program, ProgramOptions

SOURCE = """
#include <cub/block/block_reduce.cuh>
extern "C" __global__ void sum(float *x)
{
    *x = cub::BlockReduce<float, 128>().Sum(x[threadIdx.x]);
}
"""

include = os.environ["CUDA_HOME"] + "/include"
options = ProgramOptions(arch="sm_90", include_path=[include, include + "/cccl"])
Program(SOURCE, "c++", options).compile("cubin")
