"""Compiles and links a Numba kernel, with a mock device of compute capability 9.0."""

import sys
from types import SimpleNamespace
from unittest import mock

from digests import show
from numba import cuda
from numba.cuda import dispatcher
from numba.cuda.cudadrv import devices

device = SimpleNamespace(id=0, compute_capability=(9, 0))
devices.get_context = cuda.current_context = mock.Mock(return_value=SimpleNamespace(device=device))
for name, module in sys.modules.copy().items():
    if name.startswith("numba.cuda") and "get_current_device" in vars(module):
        module.get_current_device = mock.Mock(return_value=device)
dispatcher._Kernel.bind = mock.Mock()


@cuda.jit("void(float64[::1])", lto=True)
def halve(values):
    values[cuda.grid(1)] /= 2


for kernel in halve.overloads.values():
    show(kernel._codelibrary.get_cubin().code)
