"""Compiles and links with cuda.core, and prints a digest of each result."""

import hashlib

from cuda.core import Linker, LinkerOptions, Program, ProgramOptions

SOURCES = [
    'extern "C" __device__ int f(); extern "C" __global__ void k(int *p) { *p = f(); }',
    'extern "C" __device__ int f() { return 12345; }',
]

for kind, lto in (("cubin", False), ("ltoir", True)):
    options = ProgramOptions(arch="sm_80", relocatable_device_code=True, link_time_optimization=lto)
    units = [Program(source, "c++", options).compile(kind) for source in SOURCES]
    linker = Linker(*units, options=LinkerOptions(arch="sm_80", link_time_optimization=lto))
    for made in (*units, linker.link("cubin")):
        print(hashlib.sha256(made.code).hexdigest())
