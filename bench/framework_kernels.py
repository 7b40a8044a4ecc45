"""Writes the sources and the nvcc options of a framework's kernels, without compiling them.

Usage: framework_kernels.py tilelang|deepgemm|torch COUNT DIRECTORY

DIRECTORY gets the sources 0.cu, 1.cu and so on, and the file `options`. That file has one option on
each line, and leaves out the source and -o.
"""

import importlib.util
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

intercepted = []


def stop_before(command, source):
    """Notes the compile that a framework is about to start, and stops the framework."""
    intercepted.append((Path(source).read_text(), options_of(command)))
    raise RuntimeError("the compile is not wanted")


def options_of(command):
    """Returns the words of `command` that follow nvcc, without the source and the output."""
    nvcc = next(i for i, word in enumerate(command) if Path(word).name == "nvcc")
    words = command[nvcc + 1 :]
    output = words.index("-o")
    del words[output : output + 2]
    return [word for word in words if not word.endswith(".cu")]


def intercept(build):
    """Calls `build`, which must reach stop_before(), and returns the source and the options."""
    try:
        build()
    except RuntimeError:
        if not intercepted:
            raise
    return intercepted.pop()


def tilelang_kernel(number):
    import tilelang
    import tilelang.language as T

    size = 1024 * (number + 1)
    rows, columns, depth = [(128, 128, 32), (128, 64, 64), (64, 128, 64)][number % 3]
    matrix = T.Tensor((size, size), "float16")

    @T.prim_func
    def product(left: matrix, right: matrix, result: matrix):
        with T.Kernel(size // columns, size // rows, threads=128) as (x, y):
            left_tile = T.alloc_shared((rows, depth), "float16")
            right_tile = T.alloc_shared((depth, columns), "float16")
            sums = T.alloc_fragment((rows, columns), "float32")
            T.clear(sums)
            for step in T.Pipelined(size // depth, num_stages=3):
                T.copy(left[y * rows, step * depth], left_tile)
                T.copy(right[step * depth, x * columns], right_tile)
                T.gemm(left_tile, right_tile, sums)
            T.copy(sums, result[y * rows, x * columns])

    def stop_at_compile(command, *arguments, start=subprocess.Popen, **options):
        sources = [word for word in command if str(word).endswith(".cu")]
        if sources:
            stop_before(command, sources[0])
        return start(command, *arguments, **options)

    def build():
        target = tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_90a"})
        with mock.patch.object(subprocess, "Popen", stop_at_compile), target:
            tilelang.lower(product, target=target, enable_device_compile=True)

    return intercept(build)


def deepgemm_directory():
    """Returns the include directory of FlashInfer's copy of DeepGEMM."""
    package = Path(importlib.util.find_spec("flashinfer").origin).parent
    return package / "data/csrc/nv_internal/tensorrt_llm"


def deepgemm_instantiation(number):
    shape = f"{1024 * (number + 1)}, 7168, 128, 128, 128, 1"
    return f"""
using namespace deep_gemm;
using Tiles = SchedulerSelector<GemmType::Normal, {shape}, 1>::type;
__global__ void instantiate() {{
  void *kernel = (void *)&fp8_gemm_kernel<{shape}, 5, 128, 128, 1, Tiles, NormalSchedulerInput>;
}}
"""


def deepgemm_kernel(number):
    """FlashInfer's copy of DeepGEMM generates its sources in C++ and only beside a Hopper GPU. So
    this function spells out the includes, the instantiation and the options of such a compile."""
    headers = ["string", "cuda.h", "cuda_bf16.h", "cuda_fp8.h"]
    headers += ["deep_gemm/nvrtc_cutlass.cuh", "deep_gemm/fp8_gemm_impl.cuh"]
    source = "".join(f"#include <{header}>\n" for header in headers)
    source += deepgemm_instantiation(number)
    options = [
        "-std=c++17",
        "--gpu-architecture=sm_90a",
        "--ptxas-options=-allow-expensive-optimizations=true",
        "--ptxas-options=--register-usage-level=10",
        "--diag-suppress=161,174,177,940",
        "-D__FORCE_INCLUDE_CUDA_FP16_HPP_FROM_FP16_H__=1",
        "-D__FORCE_INCLUDE_CUDA_BF16_HPP_FROM_BF16_H__=1",
        "-O3",
        "-cubin",
        "--expt-relaxed-constexpr",
        "--expt-extended-lambda",
        "--compiler-options=-fPIC,-O3,-Wno-deprecated-declarations,-Wno-abi",
    ]
    return source, [*options, f"-I{deepgemm_directory()}"]


def torch_kernel(number):
    from torch.utils import cpp_extension

    cuda = f"""
template <class T>
__global__ void scale_kernel(T *values) {{ values[threadIdx.x] *= {number + 2}; }}
torch::Tensor scale(torch::Tensor input) {{
    auto output = input.clone();
    AT_DISPATCH_FLOATING_TYPES(output.scalar_type(), "scale", [&] {{
        scale_kernel<<<1, output.numel()>>>(output.data_ptr<scalar_t>());
    }});
    return output;
}}
"""

    def stop_at_build(directory, *arguments, **options):
        ninja = ["ninja", "-t", "commands", "cuda.cuda.o"]
        command = subprocess.check_output(ninja, cwd=directory, text=True)
        stop_before(shlex.split(command), Path(directory, "cuda.cu"))

    def build():
        # Each edit is built by a new run of the program. Within one run, PyTorch would give each
        # version of the extension another name.
        cpp_extension.JIT_EXTENSION_VERSIONER.entries.clear()
        with mock.patch.object(cpp_extension, "_run_ninja_build", stop_at_build):
            cpp_extension.load_inline(
                "scale", "torch::Tensor scale(torch::Tensor);", cuda, functions=["scale"]
            )

    return intercept(build)


def main(framework, count, directory):
    makers = {"tilelang": tilelang_kernel, "deepgemm": deepgemm_kernel, "torch": torch_kernel}
    Path(directory).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as caches:
        os.environ |= {
            "TILELANG_CACHE_DIR": caches,
            "TORCH_EXTENSIONS_DIR": caches,
            "TORCH_CUDA_ARCH_LIST": "9.0",
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",  # for ninja
        }
        for number in range(int(count)):
            source, options = makers[framework](number)
            Path(directory, f"{number}.cu").write_text(source)
    Path(directory, "options").write_text("\n".join(options))


if __name__ == "__main__":
    main(*sys.argv[1:])
