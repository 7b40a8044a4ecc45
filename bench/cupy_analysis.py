"""A CuPy job in the manner of a microscopy analysis, for the benchmark's group `memory`.

The job goes through phases, each with its own mix of types and headers, and compiles well over a
hundred kernels. It needs no GPU: the tests' CuPy program runs first, and replaces the driver.
"""

import os
import runpy
import sys
import warnings
from pathlib import Path

warnings.simplefilter("ignore")
stand_ins = runpy.run_path(str(Path(__file__).parent.parent / "tests/e2e/programs/cupy_kernels.py"))

import cupy  # noqa: E402
import numpy  # noqa: E402
from cupyx.scipy import ndimage, special  # noqa: E402

REAL = ("float32", "float64")


def to_device(values, dtype=None, **_):
    """Stands in for a copy from the host, which needs a driver. No kernel runs to read `values`."""
    if isinstance(values, cupy.ndarray):
        return values.astype(dtype or values.dtype, copy=False)
    on_host = numpy.asarray(values, dtype)
    return cupy.empty(on_host.shape, on_host.dtype)


cupy.array = cupy.asarray = to_device


def frame(dtype):
    return cupy.empty((128, 512), dtype)


def correct_exposure():
    for sensor in ("uint8", "uint16", "int32"):
        counts = frame(sensor).astype("float32")
        cupy.maximum(counts - frame("float32"), 0) / cupy.hypot(counts, 1)
        (frame(sensor) >> 2) & 15
    for dtype in REAL:
        for function in (cupy.log10, cupy.cbrt, cupy.floor, cupy.sinh, cupy.isfinite, cupy.sign):
            function(frame(dtype))


def retrieve_phase():
    for dtype in ("complex64", "complex128"):
        wave = frame(dtype)
        cupy.abs(cupy.sqrt(wave) / wave)
        cupy.log(wave - wave.real)


def summarise():
    for dtype in REAL:
        for statistic in (cupy.min, cupy.prod, cupy.std, cupy.argmax, cupy.nanmax):
            statistic(frame(dtype), axis=0)
    frame("float64").sum(axis=1)  # these four use CUB
    frame("float32").min(axis=1)
    frame("int32").max(axis=1)
    frame("float32").argmin(axis=1)
    cupy.empty(8192, "int32").cumsum()


def denoise():
    for dtype in ("float32", "uint8"):
        ndimage.gaussian_filter(frame(dtype), 2)
        ndimage.laplace(frame(dtype))
        ndimage.minimum_filter(frame(dtype), 3)
    ndimage.percentile_filter(frame("float32"), 25, size=3)


def register():
    ndimage.shift(frame("float32"), 1.5, order=1)
    ndimage.zoom(frame("float64"), 0.5, order=0)
    ndimage.binary_dilation(frame("bool"))


def fit_models():
    for dtype in REAL:
        for function in (special.erfc, special.j1, special.logit, special.gamma, special.ndtr):
            function(frame(dtype))
    for power in range(2, 26):
        body = f"residual = pow(seen - model, (T){power})"
        residual = cupy.ElementwiseKernel("T seen, T model", "T residual", body, f"loss{power}")
        residual(frame("float32"), frame("float32"))


def report():
    frame("float64").max(axis=1)  # returns to CUB after a long while
    cupy.rint(frame("float32") * 255).astype("uint8")


for phase in (correct_exposure, retrieve_phase, summarise, denoise, register, fit_models, report):
    phase()

# An ordinary exit would free the stand-ins for the driver before CuPy's last calls to them.
stand_ins["own_cache"].cleanup()
sys.stdout.flush()
os._exit(0)
