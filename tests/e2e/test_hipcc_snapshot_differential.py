"""Random kernels that are resumed from snapshots get hipcc's own files, messages and status.

Each round picks a command and the start of a source, and then compiles several sources with that
start. `make soak` runs this at length: SOAK_PROGRAM_CASES is the number of compiles. SOAK_HIPCC
gives another command in place of hipcc, such as a newer Clang.
"""

import os
import random
import shutil
from collections import Counter

import pytest
from harness import write
from hip_kernels import HIPCC, WITHOUT_ROCM, HipKernels
from programs import SEED, case_count

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("hipcc"), reason="there is no hipcc"),
]

COMMAND = os.environ.get("SOAK_HIPCC", " ".join(HIPCC)).split()
ROUND = 6
MODES = ["-c", "-c", "-c", "--cuda-device-only", "-c -fgpu-rdc", "-c --offload-arch=gfx1030"]
OPTIONS = [
    "-O0",
    "-O1 -fPIC",
    "-ffast-math",
    "-Wall -Wextra",
    "-Wall -Wextra -pedantic -Wnewline-eof -Wdocumentation -Wshadow",
    "-Werror=empty-body -ferror-limit=2",
    "-fdiagnostics-color=always -Wall",
    "-MD -MF out/k.d",
    "-Rpass=inline",
    "-Rpass-analysis=kernel-resource-usage",
    "-include stddef.h -DNDEBUG",
    "-fno-exceptions -fvisibility=hidden",
]
# In each piece of text, @ stands for a number that is new in the source, and ~ for a random number.
HEADERS = [
    "#define W@ ~\n",
    "static __device__ int warns@(int x) { int unused; return x + __COUNTER__; }\n",
    "#warning in a header\n",
    "template <class T> __device__ T late@(T x) { T idle; return x / 0; }\n",
    'inline __device__ void nop@() { asm volatile("s_nop 1"); }\n',
    "inline const char *base@() { return __BASE_FILE__ __FILE__; }\n",
]
STARTS = [
    "// A comment.\n\n",
    "/* A longer\n * comment. */\n",
    "/*" + "x" * 5000 + "*/\n",
    "#pragma once\n",
    "#define TWICE@(x) \\\n    ((x) + (x))\r\n",
    "static int line@ = __LINE__;\n",
    '#pragma clang diagnostic push\n#pragma clang diagnostic ignored "-Wunused-variable"\n',
    "#if __has_include(<absent.h>)\n#include <absent.h>\n#endif\n",
    "#include <stddef.h> // for size_t\n",
    "#pragma pack(push, 2)\n",
    "/** \\param absent is not there */\nvoid documented@(int);\n",
    "namespace { __device__ int hidden@ = ~; }\n",
]
LAST_INCLUDES = [
    "#include <header.h>\n",
    '#include "include/header.h"\r\n',
    "#include <header.h> // the last\n",
    "#ifndef ABSENT\n#include <header.h>\n#endif\n",
    'extern "C++" {\n#include <header.h>\n}\n',
]
RESTS = [
    "static __device__ int s@ = ~;\nstatic __global__ void k@(int *p) { *p = s@++; }\n"
    "void *a@ = (void *)k@;\n",
    "template <int n> __global__ void t@(float *p) { for (int i = 0; i < n; i++) p[i] *= ~; }\n"
    "void *a@ = (void *)t@<~>;\n",
    "__global__ void k@(int *p) { *p = [&](int x) { return x * __LINE__; }(p[__COUNTER__]); }\n",
    "__global__ void k@(const char **p) { *p = __FILE__; p[1] = __PRETTY_FUNCTION__; }\r\n",
    '__global__ void k@(int *p) { asm volatile("s_nop 2"); int unused; if (*p);\n }\n',
    "__global__ void k@(int *p) {\n\tif (*p)\n\t\tp[1] = 1;\n\t\tp[2] = ~ / 0;\n}\n",
    "struct S@ { char c; long l; };\nlong size@ = sizeof(S@) + __builtin_COLUMN();\n",
    '#include <limits.h>\n#include "later.h"\nint limit@ = INT_MAX - LATER;\n',
    '#line ~ "other.hip"\nint renumbered@ = __LINE__;\n#warning here\n',
    "/*" + "y" * 4000 + "*/\n",
    "//" + "z" * 70000 + "\n",
    "\rint after_return@ = __LINE__; // é\n",
    "#pragma clang diagnostic pop\n",
    "#if 0\nnot ' compiled\n#endif\n",
]
FAULTS = [
    "int broken@ = undeclared;\n",
    '#include "absent.h"\n',
    '__global__ void k@() { asm volatile("no such instruction"); }\n',
    "struct dim3 {};\n",
    "void open@() {\n",
    "/* never closed",
    "#if 1\n",
    "int unended",
    'const char *text@ = "never closed',
]
ENDS = ["", "", "\n\n", "int last;", "// last", "int last; \\\n", "int last;\r", " \t"]


def join(generator, pieces, first):
    """Numbers the pieces from `first` on."""
    return "".join(
        piece.replace("@", str(number)).replace("~", str(generator.randint(1, 99)))
        for number, piece in enumerate(pieces, first)
    )


def random_rest(generator, start):
    pieces = generator.choices(RESTS, k=generator.randint(0, 4))
    if generator.random() < 0.15:
        pieces.insert(generator.randint(0, len(pieces)), generator.choice(FAULTS))
    value = generator.getrandbits(30)
    rest = f"__global__ void first(int *p) {{ *p = {value}; }}\n{join(generator, pieces, 200)}"
    end = generator.choice(ENDS)
    if generator.random() < 0.3:  # so that the source, or the rest, ends at the end of a page
        counted = generator.choice([start, ""]) + rest + end
        rest += " " * ((generator.randint(-1, 1) - len(counted.encode())) % 4096)
    return rest + end


def test_random_kernels(warmjit, sanitizer_runtime, tmp_path):
    generator = random.Random(f"hipcc snapshots {SEED}")
    kernels = HipKernels(warmjit, tmp_path / "work")
    kernels.pass_self_test(*COMMAND)
    seen = Counter()
    count = case_count(ROUND)
    for number in range(count):
        if number % ROUND == 0:
            words = ["-std=c++17", generator.choice(MODES), *generator.sample(OPTIONS, 2)]
            start = "#include <hip/hip_runtime.h>\n"
            if generator.random() < 0.85:
                words += WITHOUT_ROCM
                start = "#include <runtime.h>\n"
            start += join(generator, generator.choices(STARTS, k=3), 0)
            start += generator.choice(LAST_INCLUDES)
        if number % ROUND == 0 or generator.random() < 0.05:
            header = join(generator, generator.choices(HEADERS, k=3), 100)
            write(kernels.place / "include/header.h", header)
        write(kernels.place / "later.h", f"#define LATER {number}\n")
        source = start + random_rest(generator, start)
        seen.update(kernels.compile(source, *COMMAND, *" ".join(words).split()))
        seen["failed"] += kernels.last.status != 0
        seen["with messages"] += bool(kernels.last.log)
    print(f"\nno difference in {count} compiles: {dict(seen)}")
    assert seen["gains"] >= count / 3 and not seen["redone"]
