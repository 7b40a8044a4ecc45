"""Compiles a cuda-tile kernel that adds two vectors, which runs tileiras."""

import io
import os

os.environ["CUDA_TILE_CACHE_DIR"] = os.getcwd()
from cuda import tile
from cuda.tile import compilation
from digests import show


@tile.kernel
def add(left, right, total):
    place = (tile.bid(0),)
    tile.store(total, place, tile.load(left, place, (128,)) + tile.load(right, place, (128,)))


vector = compilation.ArrayConstraint(
    tile.float32,
    1,
    index_dtype=tile.int32,
    stride_lower_bound_incl=0,
    alias_groups=(),
    may_alias_internally=False,
)
convention = compilation.CallingConvention.cutile_python_v1()
signature = compilation.KernelSignature([vector] * 3, convention)
cubin = io.BytesIO()
compilation.export_kernel(add, [signature], cubin, gpu_code="sm_100", output_format="cubin")
show(cubin.getvalue())
