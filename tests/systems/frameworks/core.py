"""Compiles two units with cuda.core, and links them with LTO."""

from cuda.core import Linker, LinkerOptions, Program, ProgramOptions
from digests import show

CALLER = "__device__ int area(int); __global__ void k(int *p) { *p = area(*p); }"
CALLEE = "__device__ int area(int side) { return side * side; }"

options = ProgramOptions(arch="sm_90", link_time_optimization=True)
units = [Program(source, "c++", options).compile("ltoir") for source in (CALLER, CALLEE)]
for kind in ("cubin", "ptx"):
    linking = LinkerOptions(arch="sm_90", link_time_optimization=True, ptx=kind == "ptx" or None)
    show(Linker(*units, options=linking).link(kind).code)
