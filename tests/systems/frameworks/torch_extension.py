"""Builds an inline PyTorch extension, which runs nvcc."""

import os

from digests import show_objects
from torch.utils.cpp_extension import load_inline

os.environ |= {"TORCH_EXTENSIONS_DIR": os.getcwd(), "TORCH_CUDA_ARCH_LIST": "9.0"}
SOURCE = """#include <ATen/core/TensorBase.h>
__global__ void negate(float *p) { p[threadIdx.x] *= -1; }
void launch(const at::TensorBase &t) { negate<<<1, 32>>>(t.data_ptr<float>()); }"""
load_inline("negate", "", SOURCE, is_python_module=False, no_implicit_headers=True)
show_objects("*.cuda.o")
