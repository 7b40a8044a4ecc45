"""Usage: tile_kernels.py DIRECTORY. Writes the bytecode of a few cuda-tile kernels, with no GPU."""

import sys

import cuda.tile as ct
from cuda.tile.compilation import ArrayConstraint, CallingConvention, KernelSignature, export_kernel


@ct.kernel
def scale(values, size: ct.Constant[int]):
    tile = ct.load(values, (ct.bid(0),), (size,))
    ct.store(values, (ct.bid(0),), tile * size)


array = ArrayConstraint(
    ct.float32,
    1,
    index_dtype=ct.int32,
    stride_lower_bound_incl=0,
    alias_groups=(),
    may_alias_internally=False,
)
for size in (16, 32, 64):
    signature = KernelSignature([array, size], CallingConvention.cutile_python_v1())
    export_kernel(
        scale,
        [signature],
        f"{sys.argv[1]}/{size}.bytecode",
        gpu_code="sm_100",
        output_format="tileir_bytecode",
        bytecode_version="13.3",
    )
