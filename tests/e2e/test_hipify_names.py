"""Tests `warmjit hipify` against the real headers.

CUDA's headers supply the names and calls to translate, and HIP's headers must accept the result.
"""

import re
import subprocess

import pytest
from harness import ROOT, run, write

HEADERS = "cuda_runtime.h cuda.h nvrtc.h cuda_profiler_api.h cuComplex.h math_constants.h"
HIP = ROOT / ".deps/hip-headers/usr/include"
PUBLIC = r"\b(?:make_cu|cuda|cu[A-Z]|CU|nvrtc|NVRTC_)\w+"
# Calls that only CUDA's C++ overloads allow, or that take a kernel.
CALLS = """cudaFuncSetCacheConfig(kernel, cudaFuncCachePreferL1)
cudaFuncSetCacheConfig(generic<int, 2>, cudaFuncCachePreferL1)
cudaFuncSetAttribute(&kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 1)
cudaFuncSetSharedMemConfig(kernel, cudaSharedMemBankSizeDefault)
cudaFuncGetAttributes(new cudaFuncAttributes, generic<int, 2>)
cudaGetFuncBySymbol(new cudaFunction_t, kernel)
cudaLaunchKernel(kernel, dim3(1), dim3(1), nullptr, 0, 0)
cudaLaunchKernel((void *)kernel, dim3(1), dim3(1), nullptr)
cudaLaunchCooperativeKernel(kernel, dim3(1), dim3(1), nullptr, 0, 0)
cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, kernel, 1, 0)
cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&number, kernel, 1, 0, 0)
cudaOccupancyMaxPotentialBlockSize(&number, &number, kernel)
cudaMalloc(&floats, 1)
cudaMallocHost(&floats, 1)
cudaMallocManaged(&floats, 1)
cudaMallocAsync(&floats, 1, cudaStream_t())
cudaMallocPitch(&floats, new size_t, 1, 1)
cudaHostAlloc(&floats, 1, cudaHostAllocDefault)
cudaHostGetDevicePointer(&floats, floats, 0)
cudaMemcpyToSymbol(number, floats, 1)
cudaMemcpyFromSymbol(floats, number, 1)
cudaMemcpyToSymbolAsync(number, floats, 1, 0, cudaMemcpyHostToDevice)
cudaGetSymbolAddress(new void *, number)
cudaGetSymbolSize(new size_t, number)
cudaEventCreate(new cudaEvent_t, cudaEventDisableTiming)
cudaEventRecord(cudaEvent_t())
cudaStreamWaitEvent(cudaStream_t(), cudaEvent_t())
cudaGraphInstantiate(new cudaGraphExec_t, cudaGraph_t())
cudaGraphInstantiate(new cudaGraphExec_t, cudaGraph_t(), 0)
cudaGraphInstantiate(new cudaGraphExec_t, cudaGraph_t(), nullptr, nullptr, 0)""".splitlines()
DECLARATIONS = """void kernel(int); template <class, int> void generic(int); int number;
    float *floats;
template <class T> T &any();"""


def preprocessed(toolkit, *options):
    includes = "".join(f"#include <{name}>\n" for name in HEADERS.split())
    command = ["c++", "-E", "-P", *options, f"-I{toolkit}/include", "-xc++", "-"]
    return subprocess.run(
        command, input=includes, capture_output=True, text=True, check=True
    ).stdout


def hipified(warmjit, lines):
    """Returns the translated lines, and the indices of the lines that drew a warning."""
    done = warmjit.run("hipify", "-", stdin="\n".join(lines).encode())
    warned = {int(number) - 1 for number in re.findall(r":(\d+): warning", done.stderr)}
    return done.stdout.split("\n"), warned


def test_every_public_name_is_translated_or_draws_a_warning(warmjit, toolkit):
    text = preprocessed(toolkit, "-dD")
    # Only declared names count. The names of parameters and members need no translation.
    declared = re.findall(rf"(?:^#define |^ *|(?:struct|enum|union) |}} *)({PUBLIC})", text, re.M)
    declared += re.findall(rf"({PUBLIC})\)?\(", text) + re.findall(
        rf"^typedef .*?({PUBLIC});", text, re.M
    )
    names = sorted(set(declared))
    lines, warned = hipified(warmjit, [f"({name});" for name in names])
    passed = [n for i, n in enumerate(names) if i not in warned and lines[i] == f"({n});"]
    assert len(names) > 3000 and passed == []


def check_for_hip(source, *headers):
    if not HIP.exists():
        pytest.skip("HIP's headers have not been fetched")
    options = "-xhip --cuda-host-only -nogpuinc -nogpulib -fsyntax-only -w -D__HIP_PLATFORM_AMD__"
    options += " -D__builtin_amdgcn_ballot_w64(x)=0"  # a builtin that Clang 14 lacks
    run("clang++-14", *options.split(), f"-I{HIP}", *(f"--include={h}" for h in headers), source)


def test_the_example_compiles_for_hip(warmjit, tmp_path):
    warmjit.run("hipify", ROOT / "examples/hipify.cu", "-o", tmp_path / "k.hip")
    check_for_hip(tmp_path / "k.hip", "__clang_hip_runtime_wrapper.h")


def calls_of_prototypes(toolkit):
    """Yields calls of each CUDA function, with an argument of each parameter's declared type."""
    text = re.sub(r"__attribute__\(\(.*?\)\)+", "", preprocessed(toolkit, "-dD"))
    aliases = {
        new: old for old, new in re.findall(r"^#define (cu\w+) [^\d\n]*?(cu\w+_v\d)", text, re.M)
    }
    found = re.findall(
        r"^(?:extern +)?(?:cudaError_t|CUresult|nvrtcResult) +(\w+)\(([^()]*)\);", text, re.M
    )
    for name, parameters in found:
        types = [
            re.sub(r"\w+ *(\[\])? *(=.*)?$", lambda m: "*" * bool(m[1]), each.strip())
            for each in parameters.split(",")
        ]
        typed = [f"any<{re.sub(r'(enum|struct|union) ', '', each)}>()" for each in types if each]
        # A type that HIP lacks draws its own warning, which hides the call. So also try null
        # pointers.
        nulled = ["nullptr" if "*" in each and "void" not in each else each for each in typed]
        for arguments in (typed, nulled):
            yield f"{aliases.get(name, name)}({', '.join(arguments)})"


def test_a_translated_call_compiles_for_hip_or_draws_a_warning(warmjit, toolkit, tmp_path):
    calls = [*CALLS, *calls_of_prototypes(toolkit)]
    lines, warned = hipified(
        warmjit, [f"void f{i}() {{ {call}; }}" for i, call in enumerate(calls)]
    )
    quiet = [line for index, line in enumerate(lines) if index not in warned]
    assert len(quiet) > 300 and not warned & set(range(12))
    source = write(tmp_path / "calls.cc", "\n".join([DECLARATIONS, *quiet]))
    check_for_hip(source, "hip/hip_runtime_api.h", "hip/hiprtc.h")
