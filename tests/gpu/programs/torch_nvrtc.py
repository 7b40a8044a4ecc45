"""The operators that PyTorch compiles with NVRTC at their first use, and cuDNN's attention, for
which cuDNN calls NVRTC. Each is compared with the CPU's result."""

import torch
from checks import check_and_show, check_close
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

torch.manual_seed(1)
for dtype in (torch.float32, torch.float64):
    values = 1 + torch.rand(4096, dtype=dtype)
    for name in ("digamma", "i0", "i1e", "erfcx", "bessel_j0", "sinc", "entr"):
        function = getattr(torch.special, name)
        check_and_show(function(values.cuda()).cpu(), function(values), 1e-3)

inputs = torch.rand(3, 2, 4, 128, 64).half()
with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
    attention = scaled_dot_product_attention(*inputs.cuda())
check_close(attention.float().cpu(), scaled_dot_product_attention(*inputs.float()), 1e-2)
