"""Calls NVRTC directly, for the reference answers that tests compare warmjit's with."""

import contextlib
import ctypes
import os
import pickle
from dataclasses import dataclass, field
from pathlib import Path

OUTPUTS = {"cubin": "CUBIN", "ptx": "PTX", "ltoir": "LTOIR", "optixir": "OptiXIR"}


@dataclass(frozen=True)
class Request:
    source: str
    options: tuple = ("-arch=sm_80",)
    name: str | None = "k.cu"
    headers: tuple = ()  # (name, text) pairs
    expressions: tuple = ()
    cwd: Path = Path("/")


@dataclass
class Answer:
    status: int
    log: bytes
    lowered: list
    outputs: dict
    cache: str = field(default="", compare=False)

    def __post_init__(self):
        lines = self.log.splitlines(keepends=True)
        self.log = b"".join(line for line in lines if b"Compile time = " not in line)


def c_strings(items):
    return (ctypes.c_char_p * len(items))(*map(os.fsencode, items))


def fetch(library, getter, handle):
    """Returns the bytes from a pair of functions such as nvrtcGetPTXSize and nvrtcGetPTX."""
    size = ctypes.c_size_t()
    if getattr(library, f"{getter}Size")(handle, ctypes.byref(size)) or not size.value:
        return b""
    data = ctypes.create_string_buffer(size.value)
    getattr(library, getter)(handle, data)
    return data.raw


@contextlib.contextmanager
def standing_in(directory):
    before = os.environ.get("PWD", "")
    with contextlib.chdir(directory):
        os.environ["PWD"] = str(directory)
        try:
            yield
        finally:
            os.environ["PWD"] = before


class Nvrtc:
    def __init__(self, directory):
        self.path = min(directory.glob("libnvrtc.so.*"))
        self.builtins = min(directory.glob("libnvrtc-builtins.so.*"))
        self._builtins = ctypes.CDLL(str(self.builtins))
        self._library = ctypes.CDLL(str(self.path))
        major, minor = ctypes.c_int(), ctypes.c_int()
        self._library.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
        self.version = (major.value, minor.value)

    def _fetch(self, program, what):
        if self.version < (12, 0):
            what = {"LTOIR": "NVVM", "OptiXIR": None}.get(what, what)
        return fetch(self._library, f"nvrtcGet{what}", program) if what else b""

    def _lowered(self, program, expression):
        name = ctypes.c_char_p()
        self._library.nvrtcGetLoweredName(program, expression.encode(), ctypes.byref(name))
        return name.value

    def compile(self, request):
        """Returns NVRTC's answer.

        Releases before 12.8 number calls through the life of a process, so each compile gets a new
        process.
        """
        if self.version >= (12, 8):
            return self._compile(request)
        reader, writer = os.pipe()
        if not (child := os.fork()):
            try:
                with open(writer, "wb") as pipe:
                    pickle.dump(self._compile(request), pipe)
            finally:
                os._exit(0)
        os.close(writer)
        with open(reader, "rb") as pipe:
            answer = pickle.load(pipe)
        os.waitpid(child, 0)
        return answer

    def _compile(self, request):
        program = ctypes.c_void_p()
        self._library.nvrtcCreateProgram(
            ctypes.byref(program),
            os.fsencode(request.source),
            request.name and os.fsencode(request.name),
            len(request.headers),
            c_strings([text for _, text in request.headers]),
            c_strings([name for name, _ in request.headers]),
        )
        for expression in request.expressions:
            self._library.nvrtcAddNameExpression(program, expression.encode())
        with standing_in(request.cwd):
            status = self._library.nvrtcCompileProgram(
                program, len(request.options), c_strings(request.options)
            )
        answer = Answer(status, self._fetch(program, "ProgramLog")[:-1], [], {})
        if status == 0:
            answer.lowered = [self._lowered(program, item) for item in request.expressions]
            outputs = {kind: self._fetch(program, what) for kind, what in OUTPUTS.items()}
            answer.outputs = {kind: data for kind, data in outputs.items() if len(data) > 1}
        self._library.nvrtcDestroyProgram(ctypes.byref(program))
        return answer
