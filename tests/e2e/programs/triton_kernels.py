"""Compiles a Triton kernel for each block size given, with no GPU, and prints its cubin's digest.

With GATE set, each compile waits at that socket before it starts ptxas, and fails if it is then
sent an "f". The failure is kept, and the program waits for the end of its input.
"""

import hashlib
import os
import socket
import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def scale(values, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(values + at, 3 * tl.load(values + at, mask=at < count), mask=at < count)


def wait_at_gate(event, arguments):
    if event != "subprocess.Popen" or "--gpu-name" not in str(arguments[1]):
        return
    with socket.socket(socket.AF_UNIX) as gate:
        if gate.connect_ex(os.environ.get("GATE", "/absent")) == 0:
            gate.sendall(b"<\n")
            if gate.recv(1) == b"f":
                raise ValueError("as ordered")


sys.addaudithook(wait_at_gate)
for block in map(int, sys.argv[1:]):
    signature = {"values": "*fp32", "count": "i32", "BLOCK": "constexpr"}
    try:
        source = ASTSource(scale, signature, {"BLOCK": block})
        compiled = triton.compile(source, target=GPUTarget("cuda", 90, 32))
    except ValueError as failure:
        kept = failure
        sys.stdin.read()
    else:
        print(hashlib.sha256(compiled.asm["cubin"] + compiled.asm["ptx"].encode()).hexdigest())
