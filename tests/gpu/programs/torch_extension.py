"""An inline PyTorch extension, which ninja builds with nvcc and the host compiler."""

import torch
from checks import check_and_show
from torch.utils.cpp_extension import load_inline

HOST = """#include <torch/library.h>
void negate(const at::Tensor &values);
TORCH_LIBRARY(example, library) { library.def("negate", &negate); }"""
DEVICE = """#include <ATen/core/Tensor.h>
__global__ void negate_each(float *values) { values[threadIdx.x] *= -1; }
void negate(const at::Tensor &values) { negate_each<<<1, 64>>>(values.data_ptr<float>()); }"""

load_inline("negate", HOST, DEVICE, is_python_module=False, no_implicit_headers=True)
values = torch.arange(64.0).cuda()
torch.ops.example.negate(values)
check_and_show(values.cpu(), -torch.arange(64.0))
