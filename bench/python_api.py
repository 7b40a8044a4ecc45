"""Times the warmjit module, and prints a line for each row: the work, the module's time, the
baseline and the baseline's time, with tabs between them. Times are medians, in nanoseconds.

A hit is compared with the C library's own call, on a request that has been built already. A miss
is compared with NVRTC called through ctypes. The two sides take turns.
"""

import ctypes
import itertools
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import replace

import warmjit
from warmjit._api import _request_for
from warmjit._library import c

ARCH = "sm_90"
HIT_ROUNDS = 301
MISS_ROUNDS = 9
FOREVER = -1

nvrtc = ctypes.CDLL(os.environ["WARMJIT_NVRTC"])
c.wj_compile.restype, c.wj_compile.argtypes = ctypes.c_void_p, (ctypes.c_void_p, ctypes.c_int)


def small_source() -> warmjit.Source:
    text = "template <class T> __global__ void scale(T *x) { x[threadIdx.x] *= FACTOR; }\n"
    return warmjit.Source(text, "k.cu", defines={"FACTOR": 2}, name_expressions=["scale<float>"])


def large_source() -> warmjit.Source:
    """As a code generator might write: 2 MB in 200 headers, with 500 macros and 50 kernels."""
    headers = {
        f"part{part}.h": "".join(
            f"struct Part{part}Item{item} {{ float values[SIZE{item}]; int first, last; }};\n"
            for item in range(150)
        )
        for part in range(200)
    }
    text = "".join(f'#include "{name}"\n' for name in headers)
    text += "template <int N> __global__ void add(Part0Item0 *x) { x->first += N; }\n"
    return warmjit.Source(
        text,
        "k.cu",
        defines={f"SIZE{item}": item + 1 for item in range(500)},
        headers=headers,
        name_expressions=[f"add<{number}>" for number in range(50)],
    )


def through_module(source: warmjit.Source, outcome: str) -> bytes:
    arguments = {name: value for name, value in vars(source).items() if name != "text"}
    result = warmjit.compile(source.text, arch=ARCH, **arguments)
    assert result.cache == outcome
    return result.code


def strings(items: list[str]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * len(items))(*map(str.encode, items))


def through_nvrtc(source: warmjit.Source) -> bytes:
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    names, texts = list(source.headers), list(map(str, source.headers.values()))
    headers = (len(names), strings(texts), strings(names))
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), str(source.text).encode(), b"k.cu", *headers)
    for expression in source.name_expressions:
        nvrtc.nvrtcAddNameExpression(program, expression.encode())
    options = [f"-arch={ARCH}", *(f"-D{name}={value}" for name, value in source.defines.items())]
    assert nvrtc.nvrtcCompileProgram(program, len(options), strings(options)) == 0
    nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size))
    cubin = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetCUBIN(program, cubin)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return cubin.raw


def print_row(
    work: str,
    measured: Callable[[], object],
    versus: str,
    baseline: Callable[[], object],
    rounds: int,
) -> None:
    times: tuple[list[int], list[int]] = ([], [])
    for _ in range(rounds):
        for call, samples in zip((measured, baseline), times, strict=True):
            start = time.perf_counter_ns()
            call()
            samples.append(time.perf_counter_ns() - start)
    ours, theirs = map(statistics.median_low, times)
    print(work, ours, versus, theirs, sep="\t")


def print_hit_row(work: str, call: Callable[[], object], request: int) -> None:
    def call_library() -> None:
        result = c.wj_compile(request, FOREVER)
        assert c.wj_result_status(result) == c.wj_result_cache(result) == 0
        c.wj_result_free(result)

    c.wj_request_set_arch(request, ARCH.encode())
    print_row(work, call, "wj_compile() of a built request", call_library, HIT_ROUNDS)


def measure_compiles(size: str, source: warmjit.Source) -> None:
    through_module(source, "miss")
    with _request_for(source) as request:
        print_hit_row(f"compile(), {size}, a hit", lambda: through_module(source, "hit"), request)

    def new_kernel(number: int) -> warmjit.Source:
        return replace(source, text=f"{source.text!s}__device__ int number = {number};\n")

    ours, theirs = (map(new_kernel, itertools.count()) for _ in range(2))
    served: list[bytes] = []
    direct: list[bytes] = []
    print_row(
        f"compile(), {size}, a new kernel",
        lambda: served.append(through_module(next(ours), "miss")),
        "NVRTC through ctypes",
        lambda: direct.append(through_nvrtc(next(theirs))),
        MISS_ROUNDS,
    )
    assert served == direct


def measure_link(count: int) -> None:
    inputs = [
        warmjit.compile(
            f"__global__ void k{number}(int *p) {{ *p = 1; }}", arch=ARCH, options=["-rdc=true"]
        )
        for number in range(count)
    ]
    warmjit.link(inputs, arch=ARCH)
    request = c.wj_request_new_link()
    for number, item in enumerate(inputs, 1):
        c.wj_request_add_input(request, f"input {number}".encode(), item.code, len(item.code))
    print_hit_row(
        f"link() of {count} cubins, a hit", lambda: warmjit.link(inputs, arch=ARCH), request
    )
    c.wj_request_free(request)


measure_compiles("small", small_source())
measure_compiles("2 MB in 200 headers", large_source())
measure_link(2)
measure_link(100)
