"""The reference: hiprtc called directly.

Its C++ runtime may be newer than Python's, so this file is also the program that makes the call.
"""

import ctypes
import os
import pickle
import re
import subprocess
import sys

from nvrtc import Answer, c_strings, fetch


def without_chance(log):
    return re.sub(rb"/tmp/comgr-\w+", b"/tmp/comgr", log)


def compile_directly(library, request, launcher=(), env=None):
    question = pickle.dumps((str(library), request))
    options = {"input": question, "cwd": request.cwd, "env": env or {}, "stdout": subprocess.PIPE}
    command = [*launcher, os.path.realpath(sys.executable), __file__]
    return pickle.loads(subprocess.run(command, check=True, **options).stdout)


def answer(path, request):
    library, program = ctypes.CDLL(path), ctypes.c_void_p()

    def get(what):
        return fetch(library, f"hiprtcGet{what}", program)

    def lowered(expression):
        name = ctypes.c_char_p()
        library.hiprtcGetLoweredName(program, expression.encode(), ctypes.byref(name))
        return name.value

    texts, names = (c_strings([header[i] for header in request.headers]) for i in (1, 0))
    source, name = request.source.encode(), request.name.encode()
    library.hiprtcCreateProgram(ctypes.byref(program), source, name, len(names), texts, names)
    for expression in request.expressions:
        library.hiprtcAddNameExpression(program, expression.encode())
    status = library.hiprtcCompileProgram(program, len(request.options), c_strings(request.options))
    result = Answer(status, without_chance(get("ProgramLog")), [], {})
    if status == 0:
        outputs = {"hsaco": get("Code"), "bitcode": get("Bitcode")}
        result.outputs = {kind: data for kind, data in outputs.items() if data}
        result.lowered = [lowered(expression) for expression in request.expressions]
    return result


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(answer(*pickle.load(sys.stdin.buffer))))
