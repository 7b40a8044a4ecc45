"""A matrix product in Triton with autotuning, against the CPU's."""

import torch
import triton
import triton.language as tl
from checks import check_close

SIZE = 512
CONFIGURATIONS = [
    triton.Config({"TILE": tile, "DEPTH": depth}, num_warps=warps)
    for tile in (64, 128)
    for depth in (32, 64)
    for warps in (4, 8)
]


@triton.autotune(CONFIGURATIONS, key=[])
@triton.jit
def multiply(a, b, product, size, TILE: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, size, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        left = tl.load(a + rows * size + inner[None, :])
        total += tl.dot(left, tl.load(b + inner[:, None] * size + columns))
    tl.store(product + rows * size + columns, total)


torch.manual_seed(1)
a, b = torch.rand(2, SIZE, SIZE).half()
product = torch.empty(SIZE, SIZE, device="cuda")
multiply[lambda chosen: (SIZE // chosen["TILE"],) * 2](a.cuda(), b.cuda(), product, SIZE)
check_close(product.cpu(), a.float() @ b.float(), 1e-3)
