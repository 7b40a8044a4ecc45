"""Tests `warmjit wrap` and --wrap with the real compilers. test_wrap.c has the rewriter's cases."""

import itertools
import os
import re
import shutil
import subprocess

import pytest
from elf import Elf
from harness import ROOT, Warmjit, write

EXAMPLE = ROOT / "examples/wrap"
BOUNDS = "const int *lo, const int *hi"
INT_MIN, INT_MAX = -(2**31), 2**31 - 1

VISIT = f"""#include <cstdio>
extern "C" __device__ void DEVICE_LAUNCHABLE(visit({BOUNDS}, const int *x_lo, const int *x_hi))
{{
    printf("%d %d %d  %d %d %d  ", lo[0], lo[1], lo[2], hi[0], hi[1], hi[2]);
    printf("%d %d\\n", x_lo[1], x_hi[2]);
}}
"""
# A program that runs the wrapped kernel on the CPU. It reads a box, a grid, a block, and the
# numbers of the threads to run.
ON_THE_CPU = """#define __CUDACC__
#define __CUDACC_RTC__
#define __global__
#define __device__
#define __host__
struct Index { unsigned x, y, z; } threadIdx, blockIdx, blockDim, gridDim;
#include "wrapped.cu"
static Index locate(unsigned long long n, Index in)
{
    return {unsigned(n % in.x), unsigned(n / in.x % in.y), unsigned(n / in.x / in.y)};
}
int main()
{
    int lo[3], hi[3], x_lo[] = {1, 2, 3}, x_hi[] = {4, 5, 6};
    for (int *corner : (int *[]){lo, hi})
        scanf("%d %d %d", &corner[0], &corner[1], &corner[2]);
    for (Index *shape : (Index *[]){&gridDim, &blockDim})
        scanf("%u %u %u", &shape->x, &shape->y, &shape->z);
    unsigned threads = blockDim.x * blockDim.y * blockDim.z;
    for (unsigned long long n; scanf("%llu", &n) == 1;) {
        blockIdx = locate(n / threads, gridDim);
        threadIdx = locate(n % threads, blockDim);
        cuda_visit(lo, hi, x_lo, x_hi);
    }
}
"""


@pytest.fixture(scope="module")
def tools(build, tmp_path_factory, installed, linker):
    instance = Warmjit(build, tmp_path_factory.mktemp("wrap"), installed.path, NVJITLINK=linker)
    yield instance
    instance.close()


def built(tools, place, *arguments, **options):
    """Runs compile or link, and returns the cache outcome and the parsed code."""
    report = tools.json(*arguments, "-o", place / "out", **{"cwd": place} | options)
    assert report["log"] == ""
    return report["cache"], Elf.parse((place / "out").read_bytes())


@pytest.fixture(scope="module")
def run_threads(tools, tmp_path_factory):
    place = tmp_path_factory.mktemp("cpu")
    tools.run("wrap", "-", "-o", place / "wrapped.cu", stdin=VISIT.encode())
    checked = ("-fsanitize=undefined", "-fno-sanitize-recover")
    source = write(place / "main.cpp", ON_THE_CPU)
    subprocess.run(["c++", *checked, source, "-o", place / "main"], check=True)

    def run(lo, hi, grid, block, threads):
        numbers = " ".join(map(str, (*lo, *hi, *grid, *block, *threads)))
        lines = subprocess.check_output([place / "main"], input=numbers, text=True).splitlines()
        calls = [tuple(map(int, line.split())) for line in lines]
        assert all(call[:3] == call[3:6] and call[6:] == (2, 6) for call in calls)
        return [call[:3] for call in calls]

    return run


@pytest.mark.parametrize(
    ("lo", "hi", "count"),
    [
        ((0, 0, 0), (0, 0, 0), 1),
        ((0, 0, 0), (12, 6, 4), 455),
        ((-9, -3, -20), (-3, 4, -18), 168),
        ((5, 0, 0), (4, 9, 9), 0),
        ((0, 0, 5), (9, 9, 4), 0),
        ((9, 9, 0), (0, 0, 9), 0),  # two negative extents have a positive product
        ((INT_MAX, 0, 0), (INT_MIN, 0, 0), 0),
        ((INT_MAX - 2, INT_MIN, INT_MAX), (INT_MAX, INT_MIN + 1, INT_MAX), 6),
    ],
)
def test_each_cell_is_visited_once(run_threads, lo, hi, count):
    cells = list(itertools.product(*(range(a, b + 1) for a, b in zip(lo, hi, strict=True))))
    assert len(cells) == count
    for grid, block, threads in [
        ((1, 1, 1), (1, 1, 1), 1),
        ((3, 1, 1), (32, 1, 1), 96),
        ((2, 3, 2), (3, 2, 2), 144),
        ((9, 1, 1), (256, 1, 1), 2304),
    ]:
        assert sorted(run_threads(lo, hi, grid, block, range(threads))) == cells


@pytest.mark.parametrize(
    ("lo", "hi"),
    [((-5, 1, 0), (70000, 70000, 6)), ((INT_MIN, 0, 0), (INT_MAX, 2, 3))],
)
def test_counts_have_64_bits(run_threads, lo, hi):
    """Runs a few threads of a grid of over 2^32 threads, in a box of over 2^35 cells."""
    nx, ny, nz = (b - a + 1 for a, b in zip(lo, hi, strict=True))
    stride = 5_000_001 * 2 * 1024
    for thread in (0, 2**31 + 1, 2**32 + 7, stride - 1):
        indexes = range(thread, nx * ny * nz, stride)
        cells = [(lo[0] + n % nx, lo[1] + n // nx % ny, lo[2] + n // nx // ny) for n in indexes]
        assert len(cells) >= 3
        assert run_threads(lo, hi, (5_000_001, 2, 1), (1024, 1, 1), [thread]) == cells


def test_the_example_at_run_time(tools, arch, tmp_path):
    _, code = built(tools, tmp_path, "compile", "heat.cu", "--wrap", *arch, cwd=EXAMPLE)
    assert "cuda_diffuse" in code.defined
    text = tools.run("expand", "heat.cu", "--wrap", *arch, cwd=EXAMPLE).stdout
    assert "cuda_diffuse(wj_corner lo, wj_corner hi, const real *old, wj_corner old_lo," in text


def test_the_example_on_the_host(tools, nvcc, tmp_path, capfd):
    tools.run("wrap", "main.cu", "-o", tmp_path / "wrapped.cu", cwd=EXAMPLE)
    nvcc(tmp_path / "wrapped.cu", tmp_path / "main.o", "-c", f"-I{EXAMPLE}", "-Xcompiler=-Wall")
    assert b"cuda_diffuse" in (tmp_path / "main.o").read_bytes() and capfd.readouterr().err == ""


def test_launches_have_their_grid_and_stream(tools, nvcc, tmp_path, capfd):
    """Replaces the runtime's first call in a launch, to print the launch and cancel it."""
    header = f"""typedef float real;
namespace physics {{
#pragma gpu_target
__device__ inline void f(real *p, {BOUNDS}) {{ p[lo[0]] = 1; }}
}}
inline void step({BOUNDS}) {{ DEVICE_LAUNCH(f)(nullptr, lo, hi); }}
"""
    source = """#include <sys/types.h>
#include <cstdio>
#include "f.h"
extern "C" unsigned __wrap___cudaPushCallConfiguration(dim3 grid, dim3 block, size_t, void *stream)
{
    return printf("%u %u %zu\\n", grid.x, block.x, (size_t)stream);
}
int main()
{
    int lo[] = {-1, 0, 0};
    int one[] = {254, 0, 0}, two[] = {255, 0, 0}, none[] = {9, -1, 9};
    int vast[] = {1 << 30, 1 << 30, 99};
    cudaStream_t streams[] = {(cudaStream_t)11, (cudaStream_t)22};
    step(lo, one);
    DEVICE_LAUNCH(f, streams[0])(nullptr, lo, two);
    if (true)
#pragma gpu stream(streams[1])
        physics::f(nullptr, lo, vast);
#pragma gpu
    physics::f(nullptr, lo, none);
    return __LINE__;
}
"""
    write(tmp_path / "f.h", header)
    write(tmp_path / "main.cu", source)
    tools.run("wrap", "main.cu", "-o", "host.cu", cwd=tmp_path)
    write(tmp_path / "unit.cu", '#include "f.h"\n')
    tools.run("wrap", "unit.cu", "--kernels", "-o", "kernels.cu", cwd=tmp_path)
    options = ("-DWJ_SEPARATE_KERNELS", "-DWJ_LAUNCH_STREAM=(cudaStream_t)33")
    interpose = "-Xlinker=--wrap=__cudaPushCallConfiguration"
    nvcc(tmp_path / "host.cu", tmp_path / "main", tmp_path / "kernels.cu", *options, interpose)
    run = subprocess.run([tmp_path / "main"], capture_output=True, text=True)
    assert run.stdout.splitlines() == ["1 256 33", "2 256 11", f"{2**20} 256 22"]
    assert run.returncode == 21 and capfd.readouterr().err == ""


@pytest.mark.skipif(not shutil.which("clang++-14"), reason="there is no Clang to compile HIP with")
def test_host_code_for_hip(tools, hiprtc, tmp_path):
    """ROCm's headers are not at hand, so a few lines stand in for them."""
    runtime = """#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
struct dim3 { unsigned x, y, z; constexpr dim3(unsigned x = 1) : x(x), y(1), z(1) {} };
extern const __device__ dim3 threadIdx, blockIdx, blockDim, gridDim;
typedef struct ihipStream_t *hipStream_t;
extern "C" int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, hipStream_t = 0);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, hipStream_t);
"""
    source = f"""#include <hip/hip_runtime.h>
#include <stddef.h>
#pragma gpu_target
__device__ void f({BOUNDS}, float *p) {{ p[lo[0]] = 1; }}
void step({BOUNDS}, float *p, hipStream_t s)
{{
#pragma gpu stream(s)
    f(lo, hi, p);
}}
"""
    write(tmp_path / "hip/hip_runtime.h", f"#pragma once\n{runtime}")
    tools.set(HIPRTC=hiprtc)
    text = tools.run("wrap", "-", "--arch", "gfx90a", stdin=source.encode()).stdout
    command = "clang++-14 -xhip --offload-arch=gfx90a -nogpuinc -nogpulib -fhip-new-launch-api"
    command += " -Wall -Werror -I. -S -emit-llvm - -o -"
    for side, words in (("host", "call i32 @hipLaunchKernel"), ("device", "kernel void @cuda_f(")):
        arguments = [*command.split(), f"--cuda-{side}-only"]
        code = subprocess.check_output(arguments, input=text, text=True, cwd=tmp_path)
        assert re.search(words.replace("(", r"\(").replace(" i32 ", r" (noundef )?i32 "), code)


def test_the_same_source_runs_unwrapped_on_a_cpu(tmp_path):
    source = f"""#include <warmjit/device/launch.h>
static int DEVICE_LAUNCHABLE(f({BOUNDS})) {{ return *hi - *lo; }}
int main(void) {{ return DEVICE_LAUNCH(f, no_stream)(&(int){{2}}, &(int){{9}}); }}
"""
    command = ["cc", f"-I{ROOT}/include", write(tmp_path / "f.c", source), "-o", tmp_path / "f"]
    subprocess.run(command, check=True)
    assert subprocess.run([tmp_path / "f"]).returncode == 7


FOR_A_CELL = """#include <cstdio>
#include <warmjit/device/launch.h>
void DEVICE_LAUNCHABLE(visit(int i, const int j, int k, int lo, const double &hi)) noexcept
{
    printf("%d %d %d %d %g\\n", i, j, k, lo, hi);
}
"""


@pytest.mark.parametrize("way", ["wrapped", "plain"])
def test_a_function_for_one_cell_visits_each(tools, tmp_path, way):
    if way == "wrapped":
        tools.run("wrap", "-", "-o", tmp_path / "wrapped.cu", stdin=FOR_A_CELL.encode())
        start = ON_THE_CPU.partition("static Index")[0]
        launch = """blockDim = {2, 1, 1}, gridDim = {1, 1, 1};
            for (; threadIdx.x < 2; threadIdx.x++) cuda_visit(lo, hi, 7, 0.5);"""
    else:
        start, launch = FOR_A_CELL, "DEVICE_LAUNCH(visit, no_stream)(lo, hi, 7, 0.5);"
    box = f"int lo[] = {{-1, 4, {INT_MAX - 1}}}, hi[] = {{1, 4, {INT_MAX}}};"
    source = write(tmp_path / "main.cpp", f"{start}int main() {{ {box} {launch} }}")
    subprocess.run(["c++", f"-I{ROOT}/include", source, "-o", tmp_path / "main"], check=True)
    lines = subprocess.check_output([tmp_path / "main"], text=True).splitlines()
    assert sorted(lines) == [f"{i} 4 {k} 7 0.5" for i in (-1, 0, 1) for k in (INT_MAX - 1, INT_MAX)]


def test_a_function_for_one_cell_is_launched_from_the_host(tools, nvcc, tmp_path, capfd):
    launch = f"void step({BOUNDS}) {{ DEVICE_LAUNCH(visit)(lo, hi, 7, 0.5); }}\n"
    tools.run("wrap", "-", "-o", tmp_path / "k.cu", stdin=(FOR_A_CELL + launch).encode())
    nvcc(tmp_path / "k.cu", tmp_path / "k.o", "-c", f"-I{ROOT}/include")
    assert b"cuda_visit" in (tmp_path / "k.o").read_bytes() and capfd.readouterr().err == ""


def test_each_release_wraps_in_its_default_dialect(tools, nvrtc, tmp_path):
    write(tmp_path / "k.cu", marked("f", "777.0f"))
    env = {"WARMJIT_NVRTC": str(nvrtc.path)}
    code = built(tools, tmp_path, "compile", "k.cu", "--wrap", "--arch", "sm_80", env=env)[1]
    assert "cuda_f" in code.defined and code.holds(777.0)


@pytest.mark.parametrize("name", [b'a"b\\ c\n.cu', b"caf\xe9 \xff.cu", "é??/??=.cu".encode()])
def test_any_name_wraps_and_expands(tools, arch, tmp_path, name):
    name = os.fsdecode(name)
    write(tmp_path / name, marked("f", "777.0f"))
    assert built(tools, tmp_path, "compile", name, "--wrap", *arch)[1].holds(777.0)
    tools.run("expand", name, "--wrap", *arch, "-o", "expanded.cu", cwd=tmp_path)
    assert built(tools, tmp_path, "compile", "expanded.cu", *arch)[1].holds(777.0)


def test_the_function_may_be_in_a_linked_object(tools, arch, nvcc, tmp_path):
    prototype = f"scale({BOUNDS}, float *u)"
    write(tmp_path / "f.cu", f'extern "C" __device__ void {prototype} {{ u[*lo] *= 12345.0f; }}\n')
    write(tmp_path / "k.cu", f'extern "C" {{\nvoid DEVICE_LAUNCHABLE({prototype});\n}}\n')
    if "sm_90" in arch:
        nvcc(tmp_path / "f.cu", tmp_path / "f.o", "-dc", "-arch=sm_90")
    else:
        tools.run("compile", "f.cu", *arch, "--emit=bitcode", "-o", "f.o", cwd=tmp_path)
    tools.run("wrap", "k.cu", "--kernels", *arch, "-o", "unit.cu", cwd=tmp_path)
    for kernels in (("k.cu", "--wrap"), ("unit.cu",)):
        _, code = built(tools, tmp_path, "link", *kernels, "f.o", *arch)
        assert "cuda_scale" in code.defined and "scale" not in code.undefined
        assert code.holds(12345.0)
    assert "scale" in tools.run("link", "unit.cu", *arch, cwd=tmp_path, status=1).stderr


def marked(name, value):
    return f"#pragma gpu_target\n__device__ void {name}({BOUNDS}, float *u) {{ *u *= {value}; }}\n"


def test_a_header_edit_is_seen(tools, arch, tmp_path):
    write(tmp_path / "k.cu", "#include <f.h>\n")
    arguments = ("compile", "k.cu", "--wrap", *arch, "-Iearly", "-Ilate")
    for path, name in (("late/f.h", "first"), ("late/f.h", "edited"), ("early/f.h", "shadow")):
        write(tmp_path / path, marked(name, "777.0f"))
        cache, code = built(tools, tmp_path, *arguments)
        kernels = {symbol for symbol in code.defined if re.fullmatch("cuda_[a-z]+", symbol)}
        assert (cache, kernels) == ("miss", {f"cuda_{name}"}) and code.holds(777.0)
        assert built(tools, tmp_path, *arguments)[0] == "hit"
    assert f"cuda_{name}" in tools.run("wrap", *arguments[1:2], *arguments[3:], cwd=tmp_path).stdout


def test_a_snapshot_changes_nothing(tools, arch, tmp_path):
    write(tmp_path / "shared.h", marked("in_header", "3.0f"))
    arguments = ("compile", "k.cu", "--wrap", *arch, "-DRESUMED")
    for value in range(3):
        write(tmp_path / "k.cu", '#include "shared.h"\n' + marked("f", f"70{value}.0f"))
        uses = tools.stats()["snapshot_uses"] if value else 0
        _, code = built(tools, tmp_path, *arguments)
        tools.await_tests()
    assert tools.stats()["snapshot_uses"] == uses + 1
    assert {"cuda_f", "cuda_in_header"} <= code.defined and code.holds(702.0)
    assert built(tools, tmp_path, *arguments, env={"WARMJIT_DISABLE": "1"}) == ("bypass", code)


def test_with_standard_headers(tools, arch, tmp_path):
    source = f"""#include <cstdint>
#include <warmjit/device/launch.h>
#include <warmjit/device/target.h>
#if INT32_MAX > 0
WJ_HOST_DEVICE void DEVICE_LAUNCHABLE(f({BOUNDS}, std::int64_t *n)) {{ *n = *lo; }}
#endif
"""
    write(tmp_path / "k.cu", source)
    _, code = built(tools, tmp_path, "compile", "k.cu", "--wrap", "--std-headers", *arch)
    assert "cuda_f" in code.defined
    arguments = ("expand", "k.cu", "--std-headers", *arch)
    assert len(tools.run(*arguments, cwd=tmp_path).stdout) < 400


def test_the_callers_macros_leave_the_generated_code_alone(tools, arch, tmp_path):
    """Problem sizes and types are often macros with short, common names."""
    names = "nx ny nz count index stride origin at next threads block row plane axis cells T A P"
    macros = "".join(f"#define {name} 5\n" for name in names.split())
    write(tmp_path / "k.cu", macros + marked("f", "nx * 111.0f"))
    _, code = built(tools, tmp_path, "compile", "k.cu", "--wrap", *arch)
    assert "cuda_f" in code.defined and code.holds(555.0)


def test_no_name_in_the_launch_code_is_one_that_a_caller_might_define():
    text = (ROOT / "include/warmjit/device/launch.h").read_text()
    code = re.sub(r"/\*.*?\*/|#include.*?\n", "", text, flags=re.S)
    names = set(re.findall(r"\b(?!wj_|WJ_|WARMJIT_|DEVICE_|__)[A-Za-z]\w*", code))
    language = """auto bool class const decltype define defined double else endif false for if
    ifdef ifndef inline
        int long nullptr operator return struct template true typedef typename unsigned void"""
    cuda = "blockDim blockIdx gridDim threadIdx x y z cudaStream_t hipStream_t"
    assert names == {"lo", "hi", *language.split(), *cuda.split()}


def test_with_hipify(tools, hiprtc, tmp_path):
    header = marked("f", "__half2float(__float2half(2)) * 388.5f; __syncwarp()")
    old = "#if __CUDA_ARCH__ >= 800\n#endif\n"
    write(tmp_path / "f.cuh", f"#include <cuda_fp16.h>\n{old}{header}")
    write(tmp_path / "k.cu", '#include "f.cuh"\n')
    tools.set(HIPRTC=hiprtc)
    arguments = ("compile", "k.cu", "--hipify", "--wrap", "--arch", "gfx90a", "-o", "out")
    log = tools.run(*arguments, cwd=tmp_path).stderr
    code = Elf.parse((tmp_path / "out").read_bytes())
    assert "cuda_f.kd" in code.defined and code.holds(777.0)
    assert log.count("f.cuh:2: warning") == 1  # once, though the header was read twice


def test_faults_are_at_the_users_lines(tools, arch, tmp_path):
    write(tmp_path / "k.cu", '#include "f.h"\n\n__device__ int i = LATER;\n')
    for header, where in [
        ("\n\n#pragma gpu_target\n__device__ void f(int *p);", r"f.h:4: error: .* f has no bounds"),
        ("\n__device__ int g() { return (1; }", r"f.h:2: error: unbalanced brackets: this '\('"),
        (f"\n#pragma gpu_target\nvoid f({BOUNDS});\n#define LATER 1", r"f.h[(:]3\b.*error"),
        (marked("f", 1), r"k.cu[(:]3\b.*error.*LATER"),
    ]:
        write(tmp_path / "f.h", header)
        log = tools.run("compile", "k.cu", "--wrap", *arch, cwd=tmp_path, status=1).stderr
        assert re.search(where, log), log


def test_what_wrap_refuses(tools, tmp_path):
    write(tmp_path / "launch.h", "inline void step() {\n#pragma gpu\nf(0, 0); }\n")
    for source, words in [
        ("int main() {\nf(1));\n}", "k.cu:2: error: unbalanced brackets"),
        ('#include <vector>\n#include "gone.h"', "k.cu:2:10: fatal error: gone.h"),
        ('#include "launch.h"', "launch.h:2: error: #pragma gpu is rewritten only in the source"),
    ]:
        write(tmp_path / "k.cu", source)
        run = tools.run("wrap", "k.cu", cwd=tmp_path, status=1)
        assert words in run.stderr and run.stdout == ""
