"""Functions compiled by JAX, against NumPy and SciPy."""

import os

# XLA's autotuner chooses by timing, and so a second run would sometimes need another kernel.
os.environ |= {
    "XLA_FLAGS": "--xla_gpu_autotune_level=0",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}
import jax
import numpy
import scipy.special
from checks import check_close

assert jax.default_backend() == "gpu"
host = numpy.random.default_rng(1).random((256, 256), "float32")
for compute in (
    lambda xp, sp, x: sp.special.softmax(x.cumsum(axis=1), axis=1),
    lambda xp, sp, x: xp.tanh(x @ x.T / 256).mean(axis=0),
    lambda xp, sp, x: xp.sort(sp.special.erf(x), axis=1),
):
    on_gpu = jax.jit(compute, static_argnums=(0, 1))(jax.numpy, jax.scipy, host)
    check_close(on_gpu, compute(numpy, scipy, host), 1e-2)
