"""Calls hiprtc directly, for the reference answers that tests compare warmjit's with.

hiprtc's C++ runtime may be newer than Python's, so the call runs in a new process, with this file
as the program.
"""

import ctypes
import fcntl
import os
import pickle
import re
import shutil
import subprocess
import sys
from dataclasses import replace

from nvrtc import Answer, c_strings, fetch


def without_chance(log):
    return re.sub(rb"/tmp/comgr-\w+", b"/tmp/comgr", log)


def compile_directly(library, request, launcher=(), env=None):
    question = pickle.dumps((str(library), request))
    options = {"input": question, "cwd": request.cwd, "env": env or {}, "stdout": subprocess.PIPE}
    command = [*launcher, os.path.realpath(sys.executable), __file__]
    return pickle.loads(subprocess.run(command, check=True, **options).stdout)


class Hiprtc:
    """Calls hiprtc in the same "random" directory as warmjit used, so that all bytes match.

    `chosen_random` is the library that is built from chosen_random.c.
    """

    def __init__(self, library, chosen_random):
        self._library = library
        self._server = subprocess.Popen(
            [os.path.realpath(sys.executable), __file__, library],
            env={"LD_PRELOAD": str(chosen_random)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def close(self):
        self._server.communicate()

    def compile(self, request, digits):
        # Lock, since two tests cannot use the same directory at once.
        with open(self._library, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if digits:  # a killed test may have left the directory behind
                shutil.rmtree(f"/tmp/comgr-{digits}", ignore_errors=True)
            pickle.dump((request, digits), self._server.stdin)
            self._server.stdin.flush()
            return pickle.load(self._server.stdout)

    def check(self, request, served):
        """Asserts that `served` is hiprtc's own answer. The request must have a -cuid."""
        shown = b" ".join([served.log, *served.outputs.values()])
        directory = re.search(rb"comgr-([0-9a-f]{6})/in(put|clude)", shown)
        direct = self.compile(request, directory[1].decode() if directory else "")
        served = replace(served, log=without_chance(served.log))
        if len(served.lowered) > 1:  # hiprtc orders two or more name expressions at random
            served, direct = replace(served, outputs={}), replace(direct, outputs={})
        assert served.log.decode(errors="replace") == direct.log.decode(errors="replace")
        assert served == direct


def serve(path):
    """Answers pickled requests from standard input, each in a new child of the loaded hiprtc."""
    program = ctypes.c_void_p()
    ctypes.CDLL(path).hiprtcCreateProgram(ctypes.byref(program), b"//", b"load", 0, None, None)
    while sys.stdin.buffer.peek():
        request, digits = pickle.load(sys.stdin.buffer)
        if os.fork() == 0:
            os.chdir(request.cwd)
            os.environ.update(FIRST_DRAWS=digits, PWD=str(request.cwd))
            pickle.dump(answer(path, request), sys.stdout.buffer)
            sys.stdout.flush()
            os._exit(0)
        assert os.wait()[1] == 0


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
    if sys.argv[1:]:
        serve(sys.argv[1])
    else:
        sys.stdout.buffer.write(pickle.dumps(answer(*pickle.load(sys.stdin.buffer))))
