"""Compiles a kernel template with PyTorch's NVRTC helper."""

from digests import show
from torch.cuda._utils import _nvrtc_compile

SOURCE = "template <int N> __global__ void shift(long *p) { p[threadIdx.x] <<= N; }"
show(_nvrtc_compile(SOURCE, "shift<3>", "90")[0])
