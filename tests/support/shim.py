"""Runs a program with the shim and without the shim."""

import re
import subprocess
import sys
from collections import Counter

COMPILE_ONE = """
import ctypes, sys
library, program = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
exec(sys.argv[2])
library.nvrtcCreateProgram(ctypes.byref(program), b"__global__ void k() {}", None, 0, None, None)
options = (ctypes.c_char_p * 2)(*map(str.encode, sys.argv[3:]))
print(library.nvrtcCompileProgram(program, len(sys.argv) - 3, options))
"""


def plainly(warmjit, *command, env=None):
    options = {"cwd": warmjit.directory, "env": warmjit.env | (env or {}), "text": True}
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout


def shimmed(warmjit, *command, **options):
    """Runs `command` under `warmjit run`. Returns the run, and the counts from the summary."""
    run = warmjit.run("run", "--summary", "--", *command, **options)
    counts = re.findall(r"(\d+) (hits|joins|compiles|bypasses)", run.stderr)
    return run, Counter({name: int(count) for count, name in counts})


def compile_one(library, *options, before=""):
    return (sys.executable, "-c", COMPILE_ONE, library, before, *options)
