"""Tests the Python package's API.

test_package.py runs this program outside the checkout, in a fresh environment that holds warmjit's
wheel and NVIDIA's libraries.
"""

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

# Sources and link inputs may be paths, bytes or text.
Path("src").mkdir()
Path("src/v.h").write_text("#define V 7002\n")
CLEAN = '#include "v.h"\n__global__ void k(int *p, const char **s) { *p = V; *s = __FILE__; }\n'
expected = warmjit.compile(CLEAN, arch="compute_90", name="src/k.cu").code
assert b"7002" in expected
for saved in (CLEAN.encode(), CLEAN.encode("utf-8-sig"), CLEAN.replace("\n", "\r\n").encode()):
    Path("src/k.cu").write_bytes(saved)
    assert warmjit.compile(Path("src/k.cu"), arch="compute_90").code == expected
    assert warmjit.compile(saved, arch="compute_90", name="src/k.cu").code == expected
assert "*p = 7002" in warmjit.expand(Path("src/k.cu"))
in_memory = {"headers": {"v.h": Path("src/v.h")}, "defines": {"W": b"1"}}
assert b"7002" in warmjit.compile(CLEAN, arch="compute_90", **in_memory).code
for saved, words in (
    (CLEAN.encode("utf-16"), "src/k.cu is in UTF-16"),
    (CLEAN.encode("utf-16-le"), "src/k.cu holds a NUL"),
    (CLEAN.replace("\n", "\r").encode(), "CR alone"),
):
    Path("src/k.cu").write_bytes(saved)
    assert words in str(raised(warmjit.UsageError, warmjit.compile, Path("src/k.cu"), arch="sm_90"))
assert "no.cu" in str(raised(warmjit.UsageError, warmjit.compile, Path("no.cu"), arch="sm_90"))
for argument, wrong in (("arch", 90), ("name", 1), ("options", [1]), ("include_paths", Path())):
    error = raised(TypeError, warmjit.compile, "", **{"arch": "sm_90", argument: wrong})
    assert argument in str(error)
assert "source" in str(raised(TypeError, warmjit.compile, None, arch="sm_90"))

linked = warmjit.link([expected], arch="sm_90").code
for given in (expected.decode(), expected.decode().rstrip("\0"), bytearray(expected)):
    assert warmjit.link([given], arch="sm_90").code == linked
assert "input 1" in str(raised(warmjit.UsageError, warmjit.link, [CLEAN], arch="sm_90"))
assert "input 2" in str(raised(TypeError, warmjit.link, [expected, 5], arch="sm_90"))
assert "lto=True" in raised(warmjit.Error, warmjit.link, [function], arch="sm_90").message

# The source tools. NVRTC's libraries are symbolic links here, which lead to the toolkit's headers.
LIMITS = "#include <cstdint>\n__global__ void k(int *p) { *p = INT16_MAX; }"
error = raised(warmjit.CompileError, warmjit.compile, LIMITS, arch="sm_90")
assert "std_headers=True" in error.message and "--std-headers" not in str(error)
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
    # Put ROCm where AMD's wheel would install it.
    (Path(warmjit.__file__).parents[1] / "_rocm_sdk_core").symlink_to(rocm)
    amd = warmjit.compile(
        f"#include <cuda_fp16.h>\n{MARKED}", arch="gfx90a", hipify=True, wrap=True
    )
    assert (amd.kind, amd.log) == ("hsaco", "") and b"cuda_fill.kd" in amd.code

# The main thread can loop many times during a compile only if the compiling thread releases the
# GIL.
waiting = threading.Thread(target=warmjit.compile, args=["// newer"], kwargs={"arch": "sm_90"})
turns = 0
waiting.start()
while waiting.is_alive():
    turns += 1
    time.sleep(0)
assert turns > 20
print("all well")
