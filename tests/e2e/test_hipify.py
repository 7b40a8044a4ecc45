"""Tests `warmjit hipify`, and --hipify with the real compilers.

tests/unit/test_hipify.c has the rewriter's individual cases.
"""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from changes import CHANGES
from elf import EM_AMDGPU, EM_CUDA, Elf
from harness import ROOT, Warmjit, kernel, sibling, write
from nvrtc import Request
from wire import compile_body

GFX90A = ("--offload-arch=gfx90a",)
KERNELS = sorted((ROOT / "examples/kernels").glob("*.cu"))
PROGRAM = ROOT / "examples/hipify.cu"
ON_DEVICE = "#ifdef __CUDA_ARCH__\n#define {} {}\n#endif\n"

GAPS = """#include <cstdint>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <type_traits>
#include "memory.h"
#include "empty.h"
typedef long int64_t;
#define INT_MAX 0x7fffffff
#define BOUNDS 64, 99
static_assert(std::is_same_v<T, __nv_bfloat16> && sizeof(uint8_t) == 1 && N == 1);
#if !defined(__CUDACC_RTC__) || defined(GONE)
#error
#endif
float unmarked(float x) { return x * IN_MEMORY; }
__device__ void __nanosleep(unsigned) {}
template <class U>
__global__ void __launch_bounds__(BOUNDS) k(const __grid_constant__ U u, float *x)
{
    int i = warpSize * x[0], same;
    assert(x != NULL && x[1] < INFINITY && i < INT_MAX);
    auto active = __activemask();
    if (__all_sync(0xffffffff, i) && __any_sync(active, i > 5))
        __trap();
    __syncwarp();
    __nanosleep<>(i);
    auto peers = __match_any_sync(~0u, i) | __match_all_sync(~0u, i, &same);
    x[2] = __reduce_max_sync(peers, i) + __dp4a(make_char4(1, 2, 3, i), make_char4(1, 1, 1, 1), 0);
    x[3] = unmarked(x[3]);
    x[4] = __half2float(__shfl_sync(0xffffffff, __float2half(x[4]), 0));
    x[5] = __shfl_down_sync(0xffffffff, u * u, 1);
    x[6] = __dp4a(0x01ff0380, 0x7f7f7f02, 5000) + 0.5f;
    x[7] = __dp4a(0x01ff0380u, 0x7f7f7f02u, 5000u) + 0.5f;
    x[8] = __bfloat162float(__float2bfloat16(1002.0f)) + __bfloat162float(1006.0f) + 0.5f;
}
"""


class Hipifying(Warmjit):
    """A Warmjit that adds the hipify tool to every request."""

    def send(self, request, library=None, **fields):
        connection = self.connect()
        body = compile_body(request, library or self.library) | {"tools": ["hipify"]}
        connection.send("compile", body | fields)
        return connection


@pytest.fixture(scope="module")
def hip(build, tmp_path_factory, hiprtc, installed):
    place = tmp_path_factory.mktemp("hipify")
    instance = Hipifying(build, place, hiprtc, NVRTC=installed.path, JOBS=2)
    yield instance
    instance.close()


def code_of(answer):
    assert answer.status == 0, answer.log.decode()
    return Elf.parse(answer.outputs["hsaco"])


def test_the_command_needs_no_daemon_and_settles_at_once(warmjit, tmp_path):
    first = warmjit.run("hipify", PROGRAM)
    assert "CHECK(hipGetDeviceProperties(&properties, 0));" in first.stdout
    assert not first.stderr and first.stdout.count("\n") == PROGRAM.read_text().count("\n")
    # The remaining "cuda" is in a string.
    assert re.findall(r"\w*cuda\w*", first.stdout) == ["cuda"]
    warmjit.run("hipify", "-", "-o", "k.hip", stdin=first.stdout.encode())
    assert (tmp_path / "k.hip").read_text() == first.stdout
    warmjit.run("status", status=3)


def test_the_command_names_the_file_and_line_of_a_fault(warmjit, tmp_path):
    write(tmp_path / "open.cu", "void f() {\n  g(1;\n}\n")
    failed = warmjit.run("hipify", "open.cu", "-o", "out", status=1)
    assert failed.stderr.startswith("open.cu:2: error: unbalanced")
    assert not (tmp_path / "out").exists()
    write(tmp_path / "warp.cu", "\n#define WARP_SIZE 32\n")
    assert warmjit.run("hipify", "warp.cu").stderr.startswith("warp.cu:2: warning:")
    assert not warmjit.run("hipify", "warp.cu", "--arch", "gfx1100").stderr
    assert "AMD target" in warmjit.run("hipify", "warp.cu", "--arch", "sm_90", status=2).stderr
    assert "one FILE" in warmjit.run("hipify", "warp.cu", "open.cu", status=2).stderr
    assert "cannot read absent.cu" in warmjit.run("hipify", "absent.cu", status=2).stderr
    assert "cannot write" in warmjit.run("hipify", "warp.cu", "-o", "no/out", status=2).stderr


def test_each_translated_function_is_one_that_hip_exports(warmjit, toolkit, hiprtc):
    headers = "".join(
        (toolkit / "include" / name).read_text()
        for name in ("cuda_runtime_api.h", "cuda.h", "nvrtc.h")
    )
    names = sorted(set(re.findall(r"(?:CUDARTAPI|CUDAAPI|^nvrtcResult) (\w+)\(", headers, re.M)))
    translated = warmjit.run("hipify", "-", stdin=";".join(names).encode()).stdout.split(";")
    libraries = [hiprtc, hiprtc.with_name("libamdhip64.so")]
    exports = subprocess.check_output(["nm", "-D", "--defined-only", *libraries], text=True)
    functions = {name for name in translated if name.startswith("hip")}
    assert len(functions) > 250 and not functions - set(re.findall(r" (hip\w+)", exports))


def test_the_rewritten_view_is_what_the_command_prints(hip, installed):
    source = PROGRAM.read_text() + "typedef long int64_t;\n"
    expected = hip.run("hipify", "-", stdin=source.encode()).stdout.encode()
    for library, options in ((hip.library, GFX90A), (installed.path, ("-arch=sm_90",))):
        with hip.send(
            Request(source, options), library, view="rewritten", outputs=["text"]
        ) as asked:
            assert asked.answer().outputs == {"text": expected}


def test_one_set_of_kernels_compiles_for_both_vendors(hip):
    def compile_for(source, target):
        output = hip.directory / f"{source.stem}.{target}"
        arguments = (source, "--arch", target, "--hipify", "--std-headers", "-o", output)
        assert not hip.run("compile", *arguments, "--", "--use_fast_math").stderr
        elf = Elf.parse(output.read_bytes())
        assert source.stem in elf.defined
        return elf.machine

    assert len(KERNELS) >= 15
    with ThreadPoolExecutor(2) as pool:
        for target, machine in (("sm_90", EM_CUDA), ("gfx90a", EM_AMDGPU)):
            assert set(pool.map(compile_for, KERNELS, [target] * len(KERNELS))) == {machine}


def test_the_example_runs(hip, tmp_path):
    env = hip.env | {"PATH": f"{hip.program.parent}:{os.environ['PATH']}"}
    shown = subprocess.check_output([ROOT / "examples/hipify.sh", tmp_path], env=env, text=True)
    assert "hipLaunchKernelGGL(HIP_KERNEL_NAME(scale<float, 2>), dim3(4)" in shown
    assert Elf.parse((tmp_path / "softmax.hsaco").read_bytes()).machine == EM_AMDGPU


def test_what_hiprtc_lacks_is_supplied(hip):
    options = (
        *("-arch=sm_80", *GFX90A, "-default-device", "--std", "c++17", "-DT=__nv_bfloat16"),
        *("-D N", "-DGONE", "--undefine-macro=GONE", "-Dint32_t=int", "--maxrregcount=32"),
    )
    headers = (("memory.h", ON_DEVICE.format("IN_MEMORY", "777.0f")), ("empty.h", ""))
    answer = hip.compile(Request(GAPS, options, headers=headers, expressions=("k<__nv_bfloat16>",)))
    elf = code_of(answer)
    assert answer.lowered[0].decode() in elf.defined and elf.holds(777.0)
    assert re.fullmatch(rb"k.cu: note: --maxrregcount=32 .* left out\n", answer.log)
    signed, unsigned = (
        127 + byte * 127 + 3 * 127 + low * 2 for byte, low in ((-1, -128), (255, 128))
    )
    assert elf.holds(5000.5 + signed) and elf.holds(5000.5 + unsigned)
    # 1002 and 1006 are both ties in bfloat16, which round to even.
    assert elf.holds(1000 + 1008 + 0.5)


def test_vectors_work_with_what_hip_has_for_its_own(hip):
    """The vector operators serve a source that omits its own operators under HIP."""
    source = """__global__ void k(float4 *v, __half *h, cudaTextureObject_t t,
    cudaSurfaceObject_t s)
    {
        uchar4 texel = tex2D<uchar4>(t, 1.f, 2.f);
        v[0] = tex2DGrad<float4>(t, 1.f, 2.f, make_float2(1, 0), make_float2(0, 1));
        surf2Dwrite(texel, s, 0, 0);
        surf2Dread(v + 1, s, 4, 4);
        v[2] = __ldg(v + 3);
        float2 sum = -make_float2(1, 500) * 2 + make_float2(0, 4000);
        v[4].x = (sum += sum).y + (sum == sum);
        atomicAdd(h, atomicAdd(h + 1, h[2]));
        atomicAdd((__half2 *)h, __float22half2_rn(sum));
    }"""
    answer = hip.compile(Request(source, GFX90A))
    assert code_of(answer).holds(6001.0) and not answer.log


def test_bfloat16_has_atomic_adds_and_a_sources_own_comparison_wins(hip):
    source = """#include <cuda_bf16.h>
    __device__ float __hgt(__nv_bfloat16, __nv_bfloat16) { return 6002; }
    __global__ void k(__nv_bfloat16 *one, __nv_bfloat162 *pair, float *x) {
        *one = atomicAdd(one + 1, one[2]);
        *pair = atomicAdd_block(pair + 1, pair[2]);
        *x = __hgt(one[3], one[4]);
    }"""
    answer = hip.compile(Request(source, GFX90A))
    assert code_of(answer).holds(6002.0) and not answer.log


def test_nvrtcs_common_options_leave_it_its_snapshots(hip):
    options = (*GFX90A, "--use_fast_math", "--std", "c++17", "-default-device", "--fmad=false")
    assert hip.warm_snapshot(Request("__global__ void k() {}\n", options)).status == 0


def test_an_atomic_add_changes_its_own_half_alone(tmp_path):
    """Runs warmjit's bfloat16 atomicAdd on the host, with one simulated race on both halves."""
    folder = ROOT / "include/warmjit/device/std"
    pattern = r"template[^\n]*__wj_atomic_add_16.*?\n}"
    function = re.search(pattern, (folder / "hiprtc.h").read_text(), re.DOTALL)[0]
    write(tmp_path / "warmjit/std/__atomic_add_16", function)
    program = f"""#include <cstddef>
    #define __device__
    struct float2 {{ float x, y; }};
    int races = 1;
    unsigned atomicCAS(unsigned *p, unsigned old, unsigned next) {{
        *p += races-- > 0 ? 0x10001 : 0;
        return __sync_val_compare_and_swap(p, old, next);
    }}
    #include "{folder}/hip_bfloat16.h"
    int main() {{
        __hip_bfloat162 p(128, 64); // the race adds 1 and 0.5
        bool singly = atomicAdd(&p.y, 5) == 64.5f && atomicAdd(&p.x, -130) == 129
            && p.x == -1 && p.y == 69.5f;
        __hip_bfloat162 old = atomicAdd(&p, {{4, 256}}); // 325.5 is rounded
        return !(singly && old.x == -1 && old.y == 69.5f && p.x == 3 && p.y == 326);
    }}"""
    source = write(tmp_path / "a.cc", program)
    subprocess.run(["c++", "-w", f"-I{tmp_path}", source, "-o", tmp_path / "a"], check=True)
    subprocess.run([tmp_path / "a"], check=True)


def test_intrinsics_give_cudas_values(hip):
    """hiprtc defines each of these intrinsics too, but with a different result."""
    values = {
        "(2 - __popc(0xffu)) * 0.5f": -3,
        "(2 - __popcll(0xffull)) * 0.5f": -3,
        "__hadd(-7, -2)": -5,
        "__rhadd(INT_MAX, INT_MAX - 1) - INT_MAX": 0,
        "__uhadd(~0u, ~0u) >> 30": 3,
        "__urhadd(~0u, ~0u - 1) >> 30": 3,
        "__umul24(0x8000, 0x10000) >> 31": 1,
        "__funnelshift_lc(5, 9, 32)": 5,
        "__saturatef(NAN)": 0,
        "min(-1, 7u)": 7,
        "max((unsigned char)7, 3) / 2": 3,
        "max(3ull, (1ll << 60) + 1) - (1ll << 60)": 1,
        "__half2int_rn(__float2half(2.75f))": 3,
        "__half2ll_rd(__float2half(-2.5f))": -3,
        "__half2uint_ru(__float2half(2.25f))": 3,
        "__half2short_rz(__float2half(40000.0f)) - 32700": 67,
        "__half2ushort_rn(__float2half(-4.0f))": 0,
        "__hne(__float2half(NAN), __float2half(1.0f))": 0,
    }
    marks = {text: 1000.25 + 100 * i for i, text in enumerate(values)}
    stores = "".join(f"x[{int(mark)}] = ({text}) + {mark}f;\n" for text, mark in marks.items())
    elf = code_of(hip.compile(Request(f"__global__ void k(float *x) {{\n{stores}}}", GFX90A)))
    assert [text for text, value in values.items() if not elf.holds(marks[text] + value)] == []


def test_intrinsics_round_as_their_names_say_under_any_option(hip):
    def instructions(statements, *options):
        source = f"__global__ void k(float *x, double *d, __half *h, int i) {{ {statements} }}"
        return code_of(hip.compile(Request(source, (*GFX90A, *options)))).text

    named = """x[0] = __fmul_rn(x[1], x[2]) + x[3]; d[0] = __dadd_rn(d[1] * d[2], d[3]);
        x[4] = __fdiv_rn(x[5], x[6]); x[7] = __fsqrt_rn(x[8]); *h = __int2half_rz(i);"""
    plain = """x[0] = x[1] * x[2] + x[3]; d[0] = d[1] * d[2] + d[3];
        x[4] = x[5] / x[6]; x[7] = sqrt(1.0 * x[8]); *h = __float2half_rz(__int2float_rz(i));"""
    loose = ("--prec-div=false", "--prec-sqrt=false")
    assert instructions(named, *loose) == instructions(plain, "--fmad=false")


def test_options_reach_the_code(hip, tmp_path):
    source = 'extern "C" __global__ void k(float *x) { x[0] = x[1] * x[2] + x[3] / x[4]; }\n'

    def bitcode(*options):
        answer = hip.compile(
            Request(source, (*GFX90A, "-cuid=k", "-rdc=true", *options), cwd=tmp_path)
        )
        assert not answer.log
        return answer.outputs["bitcode"]

    plain = bitcode()
    lines = bitcode("-lineinfo")
    # The code must not name the working directory, which is not in the key.
    assert len(lines) > len(plain) and tmp_path.name.encode() not in lines
    for option in ("--fmad=false", "--use_fast_math"):
        assert bitcode(option) != plain
    assert bitcode("--fmad=true", "--restrict", "--prec-div=false") == plain
    for option in ("--optix-ir", "--fmad=maybe"):
        answer = hip.compile(Request(source, (*GFX90A, option)))
        assert answer.status == 5 and answer.log.startswith(f"k.cu: error: {option} ".encode())


def test_diagnostics_point_at_the_callers_own_lines(hip, tmp_path):
    ptx = '__device__ void f(int x) { asm("mov.u32 %0, %%laneid;" : "=r"(x)); cuda\\\nFree; }\n'
    write(tmp_path / "src/beside.h", f"#pragma once\n#if __CUDA_ARCH__ >= 700\n#endif\n{ptx}bad\n")
    write(tmp_path / "src/unused.h", "#if __CUDA_ARCH__ >= 700\n#endif\n")
    prefix = '#include "beside.h"\n#include "../src/beside.h"\n#if 0\n#include "unused.h"\n#endif\n'
    request = kernel("__shfl_sync(1, 2, 3)", prefix, options=GFX90A, name="src/k.cu", cwd=tmp_path)
    answer = hip.compile(request)
    said = re.findall(r"(\w+\.\w+:\d+)(?::\d+)?: (?:warning|error): (\S+)", answer.log.decode())
    ours = [("k.cu:7", "__shfl_sync"), ("beside.h:2", "__CUDA_ARCH__"), ("beside.h:4", "asm")]
    assert answer.status == 6 and said[:3] == ours and ("beside.h:6", "unknown") in said
    assert b"unused.h" not in answer.log and b"redefinition" not in answer.log

    unbalanced = hip.compile(kernel("(1", options=GFX90A))
    assert unbalanced.status == 6 and unbalanced.log.startswith(b"k.cu:2: error: unbalanced")
    assert not hip.compile(kernel("__shfl_sync(1, 2, 3)", options=("-arch=gfx1100",))).log


def test_an_edit_to_a_translated_header_is_seen(hip, tmp_path):
    source = '#define NAME "v.h"\n#include NAME\n__global__ void k(float *x) { *x *= V + W; }\n'
    request = Request(source, (*GFX90A, "-Iinc", "--pre-include=w.h"), cwd=tmp_path)
    write(tmp_path / "inc/v.h", ON_DEVICE.format("V", "1000.0f"))
    write(tmp_path / "inc/w.h", "#define W 1.0f\n")
    assert code_of(hip.warm_snapshot(request)).holds(1001.0)
    request = sibling(request, "second")
    assert hip.compile(request).cache == "hit"

    write(tmp_path / "inc/v.h", ON_DEVICE.format("V", "2000.0f"))
    assert code_of(hip.compile_resumed(request)).holds(2001.0)
    write(tmp_path / "inc/w.h", ON_DEVICE.format("W", "2.0f"))  # w.h is in the snapshot
    assert code_of(hip.compile(request)).holds(2002.0)
    assert hip.compile(request).cache == "hit"

    # The manifest hashes the original header, so even an edit that leaves the translation unchanged
    # is a miss.
    write(tmp_path / "inc/v.h", "#ifdef __HIP_DEVICE_COMPILE__\n#define V 2000.0f\n#endif\n")
    assert hip.compile(request).cache == "miss"


def test_a_snapshot_keeps_its_headers_translations_and_what_was_said_of_them(hip, tmp_path):
    said = "#pragma once\n#if 0\ncublasCreate(&h);\n#endif\n"
    write(tmp_path / "inc/v.h", said + ON_DEVICE.format("V", "1000.0f") + "struct Once {};\n")
    source = '#include "v.h"\n__global__ void k(float *x) { *x *= V; }\n#include "../inc/v.h"\n'
    request = Request(source, (*GFX90A, "-cuid=one", "-Iinc", "--pre-include=v.h"), cwd=tmp_path)
    hip.await_self_test()
    first = hip.compile(request)
    assert first.status == 0 and first.log.count(b"cublasCreate") == 1
    assert hip.compile_resumed(sibling(request, "again")) == first


def test_a_header_that_comes_to_shadow_another_is_seen(hip, tmp_path):
    steps = CHANGES["shadowed_by_an_earlier_directory"](tmp_path)
    source = "#include <top.h>\n__global__ void k(float *x) { *x *= 7000.0f + V; }\n"
    request = Request(source, (*GFX90A, "--include-path=early", "-I", "late"), cwd=tmp_path)
    for value in (7001.0, 7002.0):
        next(steps, None)
        assert code_of(hip.compile(request)).holds(value)


def test_headers_are_translated_without_a_daemon_and_only_on_request(hip, tmp_path):
    write(tmp_path / "v.h", ON_DEVICE.format("V", "555.0f"))
    write(tmp_path / "k.cu", '#include "v.h"\n__global__ void k(float *x) { *x *= V; }\n')
    command = ("compile", "k.cu", "--arch", "gfx90a", "-o", "k.hsaco")
    hip.run(*command, "--hipify", cwd=tmp_path, env={"WARMJIT_DISABLE": "1"})
    assert Elf.parse((tmp_path / "k.hsaco").read_bytes()).holds(555.0)
    assert "undeclared identifier 'V'" in hip.run(*command, cwd=tmp_path, status=1).stderr


def test_bitcode_gets_no_snapshot_under_nvrtcs_spelling_either(hip):
    before = hip.stats()["snapshot_uses"]
    for value in range(3):
        assert hip.compile(kernel(value, options=(*GFX90A, "-dc"))).outputs["bitcode"]
    assert hip.stats()["snapshot_uses"] == before
