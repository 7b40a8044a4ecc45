"""Compiles a TileLang kernel that doubles an array tile by tile."""

import os
from unittest import mock

os.environ["TILELANG_CACHE_DIR"] = os.getcwd()
import tilelang
import tilelang.language as T
from digests import show_instructions
from tilelang.contrib import nvcc


@T.prim_func
def double(source: T.Tensor((256, 64), "float32"), result: T.Tensor((256, 64), "float32")):
    with T.Kernel(4, threads=128) as block:
        tile = T.alloc_shared((64, 64), "float32")
        T.copy(source[block * 64, 0], tile)
        for row, column in T.Parallel(64, 64):
            result[block * 64 + row, column] = 2 * tile[row, column]


def compile_and_show(*arguments, compile_cuda=nvcc.compile_cuda, **options):
    image = compile_cuda(*arguments, **options)
    show_instructions(image)
    return image


target = tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_90a"})
with mock.patch.object(nvcc, "compile_cuda", compile_and_show), target:
    tilelang.lower(double, target=target, enable_device_compile=True)
