"""Makes Inductor compile a Triton kernel for a mock GPU, and stops before the kernel is loaded."""

import contextlib
import os
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

os.environ |= {"TORCHINDUCTOR_CACHE_DIR": os.getcwd(), "TORCHINDUCTOR_COMPILE_THREADS": "1"}
import torch
import triton
from digests import show
from torch._dynamo import device_interface
from torch._inductor import scheduler
from torch._inductor.exc import InductorError
from torch._inductor.runtime import triton_helpers
from torch._inductor.runtime.triton_heuristics import CachingAutotuner
from torch._subclasses import FakeTensorMode
from triton.backends.compiler import GPUTarget

AN_H100 = SimpleNamespace(
    name="none",
    major=9,
    minor=0,
    multi_processor_count=132,
    max_threads_per_multi_processor=2048,
    regs_per_multiprocessor=65536,
    warp_size=32,
)
torch.cuda.get_device_properties = lambda *_: AN_H100
device_interface.CudaInterface.get_device_properties = staticmethod(lambda *_: AN_H100)
device_interface.CudaInterface.Worker.get_device_properties = staticmethod(lambda *_: AN_H100)
scheduler.has_triton = lambda: True
triton_helpers.set_driver_to_gpu = mock.Mock()
triton.runtime.driver.set_active(mock.Mock(get_current_target=lambda: GPUTarget("cuda", 90, 32)))
CachingAutotuner._make_launchers = mock.Mock(side_effect=InterruptedError)

with FakeTensorMode(), contextlib.suppress(InductorError):
    torch.compile(lambda x: (x * 2).sin())(torch.empty(4096, device="cuda"))
for path in sorted(Path().glob("triton/*/*/*.cubin")):
    show(path.read_bytes())
