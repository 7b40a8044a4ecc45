"""A Numba kernel, which nvJitLink links, against NumPy."""

import math

import numpy
from checks import check_and_show
from numba import cuda

numpy.row_stack = numpy.vstack  # numba-cuda 0.30 needs this name, which NumPy 2.5 removed


@cuda.jit
def damp(values):
    at = cuda.grid(1)
    values[at] = math.exp(-values[at]) * math.sin(values[at])


host = numpy.linspace(0, 4, 65536)
values = cuda.to_device(host)
damp[256, 256](values)
check_and_show(values.copy_to_host(), numpy.exp(-host) * numpy.sin(host))
