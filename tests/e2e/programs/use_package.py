"""Run in a fresh environment that holds the wheel and NVIDIA's, outside the checkout."""

import pickle
import threading
import time
import warnings
from pathlib import Path

import warmjit

TEMPLATE = '#include "h.h"\ntemplate <class T> __global__ void k(T *p) { *p = V + N; }'
ENTRY = "__device__ int f(); template <int> __global__ void k(int *p) { *p = f(); }"


def raised(kind, function, *arguments, **options):
    try:
        function(*arguments, **options)
    except kind as error:
        return error
    raise AssertionError(f"no {kind}")


common = {"headers": {"h.h": "#define V 7000"}, "defines": {"N": 5}, "name_expressions": ["k<int>"]}
first = warmjit.compile(TEMPLATE, arch="sm_90", **common)
assert (first.kind, first.cache, first.code[:4]) == ("cubin", "miss", b"\x7fELF")
assert first.lowered == {"k<int>": "_Z1kIiEvPT_"}
ptx = warmjit.compile(TEMPLATE, arch="sm_90", emit="ptx", **common)
assert (ptx.cache, b"7005" in ptx.code) == ("hit", True)

function = warmjit.compile("__device__ int f() { return 7777; }", arch="sm_90", emit="ltoir")
Path("f.ltoir").write_bytes(function.code)
entry = warmjit.Source(ENTRY, name_expressions=["k<1>"])
for given in (function, function.code, Path("f.ltoir")):
    linked = warmjit.link([entry, given], arch="sm_90", lto=True, emit="ptx")
    assert b"7777" in linked.code and linked.lowered["k<1>"].encode() in linked.code
assert warmjit.stats()["compiles"] == 5

error = raised(warmjit.CompileError, warmjit.compile, "nonsense", arch="sm_90", name="bad.cu")
assert "bad.cu(1): error" in error.log and error.log.strip() in str(error)
assert pickle.loads(pickle.dumps(error)).log == error.log
assert "_Z1fv" in raised(warmjit.CompileError, warmjit.link, [entry], arch="sm_90").log
raised(warmjit.UsageError, warmjit.compile, "", arch="sm_11")
raised(warmjit.UsageError, warmjit.compile, "a\0b", arch="sm_90")
raised(warmjit.UsageError, warmjit.compile, "", arch="compute_90", emit="cubin")
raised(warmjit.ToolchainError, warmjit.compile, "", arch="sm_90", library="/nowhere/libnvrtc.so")
raised(TypeError, warmjit.compile, "", arch="sm_90", options="-G")
raised(TimeoutError, warmjit.compile, "// new", arch="sm_90", timeout=0)

# The source tools. NVRTC's libraries are links here, which lead to the toolkit's headers.
LIMITS = "#include <cstdint>\n__global__ void k(int *p) { *p = INT16_MAX; }"
error = raised(warmjit.CompileError, warmjit.compile, LIMITS, arch="sm_90")
assert "--std-headers" in str(error) and "--std-headers" not in error.log
assert b"32767" in warmjit.compile(LIMITS, arch="compute_90", std_headers=True).code
unit = warmjit.Source(LIMITS, std_headers=True)
assert b"32767" in warmjit.link([unit], arch="sm_90", lto=True, emit="ptx").code

BRANCHES = '#include "h.h"\n#if __CUDA_ARCH__ < 900\nold\n#else\nint i = V;\n#endif\n'
given = {"arch": "sm_90", "name": "a:1.cu", "headers": {"h.h": "#ifdef X\n#endif\n#define V N"}}
assert "int i = 5;" in warmjit.expand(BRANCHES, defines={"N": 5}, **given)
assert set(warmjit.skipped(BRANCHES, **given)) == {
    warmjit.Region("h.h", 1, 2, "#ifdef X"),
    warmjit.Region("a:1.cu", 2, 4, "#if __CUDA_ARCH__ < 900"),
}
assert warmjit.skipped("int i;") == []
for everything in (False, True):
    text = warmjit.expand(LIMITS, std_headers=True, everything=everything)
    assert ("uint_least8_t" in text) == everything and "INT16_MAX" not in text
assert "stop" in raised(warmjit.CompileError, warmjit.expand, "#error stop").log
raised(TypeError, warmjit.expand, "", emit="ptx")

MARKED = """#include <cstdint>
#include <warmjit/device/target.h>
__device__ void DEVICE_LAUNCHABLE(fill(const int *lo, const int *hi, std::int16_t *u))
{ WJ_IF_ON_DEVICE((u[lo[0]] = 7001;)) }
"""
ptx = warmjit.compile(MARKED, arch="compute_90", wrap=True, std_headers=True).code
assert b".entry cuda_fill" in ptx and b"7001" in ptx
unit = warmjit.Source(MARKED, wrap=True, std_headers=True)
assert b".entry cuda_fill" in warmjit.link([unit], arch="sm_90", lto=True, emit="ptx").code
for kernels_only in (False, True):
    text = warmjit.wrap(MARKED, std_headers=True, kernels_only=kernels_only)
    assert "cuda_fill" in text and ("7001" in text) != kernels_only
unbounded = "\n__device__ void DEVICE_LAUNCHABLE(f(int i));"
assert "m.cu" in raised(warmjit.CompileError, warmjit.wrap, unbounded, name="m.cu").log

assert warmjit.hipify("cudaFree(p); // cudaFree é\n") == "hipFree(p); // cudaFree é\n"
with warnings.catch_warnings(record=True) as remarks:
    warnings.simplefilter("always")
    assert warmjit.hipify("cublasCreate(&h);", name="b.cu") == "cublasCreate(&h);"
assert [(remark.category, remark.filename) for remark in remarks] == [
    (warmjit.SourceWarning, __file__)
]
assert "b.cu" in str(remarks[0].message)
raised(warmjit.CompileError, warmjit.hipify, "f(;")
if (rocm := Path(__file__).parents[3] / ".deps/toolkits/rocm").exists():
    # Where AMD's wheel would put it.
    (Path(warmjit.__file__).parents[1] / "_rocm_sdk_core").symlink_to(rocm)
    amd = warmjit.compile(
        f"#include <cuda_fp16.h>\n{MARKED}", arch="gfx90a", hipify=True, wrap=True
    )
    assert (amd.kind, amd.log) == ("hsaco", "") and b"cuda_fill.kd" in amd.code

# This thread can take many turns during one wait only if the waiting one has let go of the GIL.
waiting = threading.Thread(target=warmjit.compile, args=["// newer"], kwargs={"arch": "sm_90"})
turns = 0
waiting.start()
while waiting.is_alive():
    turns += 1
    time.sleep(0)
assert turns > 20
print("all well")
