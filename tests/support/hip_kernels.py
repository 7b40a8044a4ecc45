"""Compiles one HIP source again and again, and checks each answer against the compiler's own."""

import shutil

from harness import write
from programs import Programs

HIPCC = ("hipcc", "--offload-arch=gfx90a")
FILES = ("-Iearly", "-Iinclude", "-x", "hip", "k.hip", "-o", "out/k.o")
WITHOUT_ROCM = ("-nogpuinc", "-nogpulib")
# What Clang needs of HIP's headers to compile a kernel for the host too. The assertion takes long
# enough for a resumed compile to count as a gain.
RUNTIME = """#pragma once
constexpr int leaves(int depth) { return depth ? leaves(depth - 1) + leaves(depth - 1) : 1; }
static_assert(leaves(14) > 0, "");
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
struct dim3 { unsigned x, y, z; };
int hipConfigureCall(dim3, dim3, unsigned long, void *);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
"""


class HipKernels(Programs):
    def __init__(self, warmjit, place):
        warmjit.set(JOBS=2, SNAPSHOT_CHECK=1000)
        super().__init__(warmjit, place)
        write(place / "include/runtime.h", RUNTIME)

    def compile(self, source, *command):
        """Returns the snapshot counters that have gone up."""
        (self.place / "k.hip").write_bytes(source.encode())
        before = self.warmjit.stats()
        outcome = self.check(*command, *FILES, status=None)
        # Clang removes the depfile if a header is missing, and warmjit leaves that to the compiler.
        removes_depfile = "-MD" in command and b"file not found" in self.last.log
        assert outcome == ("miss, bypass" if removes_depfile else "miss"), (command, outcome)
        after = self.warmjit.stats()
        names = ("builds", "gains", "redone")
        return {name for name in names if after[f"snapshot_{name}"] > before[f"snapshot_{name}"]}

    def pass_self_test(self, *command):
        """The first compile starts the self-test, and leaves no snapshot."""
        assert not self.compile("int first;\n", *command, *WITHOUT_ROCM, "--cuda-device-only")
        self.warmjit.await_tests()


def clang_of_hipcc():
    """Returns the command that starts Debian's Clang for HIP without the script, which is slow."""
    return (shutil.which("clang++-15"), *HIPCC[1:])
