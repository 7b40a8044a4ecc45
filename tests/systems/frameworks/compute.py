"""Builds a reduction with cuda.compute."""

import numpy
from cuda import compute
from digests import show_instructions

arrays = {name: compute.ProxyArray(numpy.int32) for name in ("d_in", "d_out")}
start = numpy.zeros(1, numpy.int32)
largest = compute.make_reduce_into(
    **arrays, op=compute.OpKind.MAXIMUM, h_init=start, compute_capability=90
)
saved = bytes(largest.serialize())
show_instructions(saved[saved.index(b"\x7fELF") :])
