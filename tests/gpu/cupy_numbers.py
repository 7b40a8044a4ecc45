"""Checks CuPy on a real GPU against NumPy. run.sh runs this under the shim; 77 means no GPU."""

import sys

import cupy
import numpy

try:
    cupy.cuda.runtime.getDeviceCount()
except cupy.cuda.runtime.CUDARuntimeError as error:
    print(f"SKIPPED: CuPy under the shim ({error})")
    sys.exit(77)

host = numpy.random.default_rng(1).random((64, 1024))
for compute in (
    lambda xp, x: x + 2 * x,
    lambda xp, x: xp.exp(1j * x),
    lambda xp, x: x.sum(axis=0),
    lambda xp, x: x.sum(axis=1),
    lambda xp, x: x.argmax(axis=1),
    lambda xp, x: x.ravel().cumsum(),
):
    numpy.testing.assert_allclose(compute(cupy, cupy.asarray(host)).get(), compute(numpy, host))
print("CuPy agrees with NumPy")
