"""Loads the compiler in the first argument, and then runs each line of standard input.

Prints "loaded" first, and then the value of each line. The second argument runs before the load.
"""

import contextlib
import ctypes
import os
import signal
import sys

PR_SET_CHILD_SUBREAPER = 36
EVERY_CHILD = 0x40000000  # __WALL


def become_subreaper():
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def has_children():
    with contextlib.suppress(ChildProcessError):
        return bool(os.waitpid(-1, os.WNOHANG | EVERY_CHILD))
    return False


def compile_kernel(prefix="nvrtc", option=b"-arch=sm_80"):
    program = ctypes.c_void_p()
    source = b"__global__ void k() {}"
    library[f"{prefix}CreateProgram"](ctypes.byref(program), source, None, 0, None, None)
    return library[f"{prefix}CompileProgram"](program, 1, (ctypes.c_char_p * 1)(option))


signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
exec(sys.argv[2])
library = ctypes.CDLL(sys.argv[1])
hasattr(library, "PyInit_absent")  # the lookup that importing a module would make
print("loaded", flush=True)
for line in sys.stdin:
    print(eval(line), flush=True)
