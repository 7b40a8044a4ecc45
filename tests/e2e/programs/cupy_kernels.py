"""Makes the real CuPy compile its kernels with no GPU, and prints a digest of each cubin.

CuPy's Cython modules take each other's C functions from capsules at import time. This program first
replaces the capsules of the runtime and driver modules, so that device memory is host memory and
launches do nothing. CuPy's code generation, its own cache and its calls to NVRTC are untouched.
"""

import ctypes
import hashlib
import os
import sys
import tempfile
from ctypes import c_int, c_size_t, c_ssize_t, c_void_p, py_object

own_cache = tempfile.TemporaryDirectory()
cache = os.environ.get("KEEP_CUPY_CACHE_IN", own_cache.name)
os.environ |= {"CUPY_CACHE_DIR": cache, "CUPY_ACCELERATORS": "cub"}
backend = os.environ.get("TUNED_BACKEND", "nvrtc")
if backend == "nvrtc":
    os.environ["NVCC"] = "/bin/false"
from cupy_backends.cuda.api import driver, runtime  # noqa: E402

python, libc, kept = ctypes.pythonapi, ctypes.CDLL(None), []
python.PyCapsule_GetName.restype = libc.calloc.restype = c_void_p
python.PyCapsule_GetName.argtypes = [py_object]
python.PyCapsule_New.restype = py_object
python.PyCapsule_New.argtypes = [c_void_p] * 3


def stand_in(module, names, result, behaviour, *parameters):
    for name in names.split():
        capsule = module.__pyx_capi__[name]
        function = ctypes.PYFUNCTYPE(result, *parameters)(behaviour)
        kept.append((capsule, function))
        address = ctypes.cast(function, c_void_p)
        module.__pyx_capi__[name] = python.PyCapsule_New(
            address, python.PyCapsule_GetName(capsule), None
        )
        setattr(module, name, lambda *arguments: behaviour(*arguments[: len(parameters)]))


def load(image):
    print(hashlib.sha256(image).hexdigest())
    return 1


AN_A100 = {1: 1024, 8: 49152, 10: 32, 16: 108, 75: 8, 76: 0}
AN_A100[76] = int(os.environ.get("MINOR_CAPABILITY", "0"))  # 6 makes the target sm_86
DOING_NOTHING = """_ensure_context setDevice free freeHost memcpy memcpyAsync memset memsetAsync
eventRecord eventDestroy eventSynchronize streamSynchronize deviceSynchronize"""
stand_in(runtime, "getDevice streamIsCapturing", c_int, lambda: 0)
stand_in(runtime, "getDeviceCount", c_int, lambda: 1)
stand_in(runtime, "driverGetVersion", c_int, lambda: 13000)
stand_in(runtime, "deviceGetAttribute", c_int, lambda key: AN_A100.get(key, 0), c_int)
stand_in(runtime, "getDeviceProperties", py_object, lambda: {"warpSize": 32, "name": b"none"})
stand_in(
    runtime, "malloc hostAlloc", c_ssize_t, lambda size: libc.calloc(c_size_t(size), 1), c_size_t
)
stand_in(runtime, "eventCreate eventCreateWithFlags", c_ssize_t, lambda: 1)
stand_in(runtime, "eventQuery", py_object, lambda: 0)
stand_in(runtime, DOING_NOTHING, py_object, lambda: None)
stand_in(driver, "moduleLoadData", c_ssize_t, load, py_object)
stand_in(driver, "moduleGetFunction", c_ssize_t, lambda: 1)
stand_in(driver, "funcGetAttribute", c_int, lambda: 1024)
stand_in(driver, "moduleUnload launchKernel", py_object, lambda: None)

import cupy  # noqa: E402


def compile_tuned(directory):
    tuned = '#include "tuning.h"\nextern "C" __global__ void tuned(int *p) { *p = TUNING; }'
    cupy.RawKernel(tuned, "tuned", options=(f"-I{directory}",), backend=backend).compile()
    sys.exit()


if sys.argv[1:2] == ["--fft-callback"]:
    cupy.fft.config.set_cufft_callbacks(cb_load=f"{sys.argv[2]}\n// d_loadCallbackPtr")
if sys.argv[1:2] == ["--only-tuned"]:
    compile_tuned(sys.argv[2])
cupy._core.set_routine_accelerators([])  # the accelerators are precompiled, and need a driver
x = cupy.empty((64, 1024), "float32")
x + x
cupy.exp(cupy.empty(8, "complex128"))
cupy.empty(8, "float16") * 2
cupy.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)", "squared_difference")(x, x)
cupy.fuse(kernel_name="fused")(lambda a, b: cupy.sin(a) + b * 2)(x, x)
x.sum(axis=0)
x.sum(axis=1)  # with CUB
if os.environ.get("HEAVY_KERNELS"):  # for the benchmark
    from cupyx.scipy import ndimage

    x.argmax(axis=1)
    ndimage.median_filter(x, size=3)
cupy.empty(4096, "float32").cumsum()
scale = "template <class T> __global__ void scale(T *x, T a) { x[threadIdx.x] *= a; }"
cupy.RawModule(code=scale, name_expressions=["scale<float>"]).get_function("scale<float>")
if len(sys.argv) > 1:  # a directory with a header of the user's
    compile_tuned(sys.argv[1])
try:
    cupy.RawKernel("__global__ void k() { nope; }", "k").compile()
except cupy.cuda.compiler.CompileException as error:
    path, _, message = str(error).splitlines()[0].partition("(")
    print(os.path.dirname(os.path.dirname(path)), os.path.basename(path), message)
