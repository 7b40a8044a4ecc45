"""CuPy's own kernels, against NumPy and SciPy."""

import cupy
import cupyx.scipy.ndimage
import cupyx.scipy.special
import numpy
import scipy.ndimage
import scipy.special
from checks import check_and_show

COMPUTATIONS = (
    lambda xp, sp, x: x + 2 * x,
    lambda xp, sp, x: xp.exp(1j * x),
    lambda xp, sp, x: xp.where(x > 0.5, xp.log1p(x), xp.arctan2(x, x + 1)),
    lambda xp, sp, x: x.astype("float16") * 2,
    lambda xp, sp, x: x.sum(axis=0),
    lambda xp, sp, x: x.sum(axis=1),
    lambda xp, sp, x: x.var(axis=0),
    lambda xp, sp, x: x.max(axis=1),
    lambda xp, sp, x: x.argmax(axis=1),
    lambda xp, sp, x: x.cumsum(axis=1),
    lambda xp, sp, x: xp.pad(x, 2, "reflect"),
    lambda xp, sp, x: abs(xp.fft.fft(x - 0.5)),
    lambda xp, sp, x: sp.special.erf(x),
    lambda xp, sp, x: sp.special.gammaln(x + 1),
    lambda xp, sp, x: sp.special.digamma(x + 1),
    lambda xp, sp, x: sp.ndimage.gaussian_filter(x, 1.5),
    lambda xp, sp, x: sp.ndimage.median_filter(x, 3),
    lambda xp, sp, x: sp.ndimage.shift(x, 0.5, order=1),
)

for dtype in ("float32", "float64"):
    host = numpy.random.default_rng(1).random((64, 1024), dtype)
    for compute in COMPUTATIONS:
        on_gpu = compute(cupy, cupyx.scipy, cupy.asarray(host))
        check_and_show(on_gpu.get(), compute(numpy, scipy, host), 1e-3)
