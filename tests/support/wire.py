"""A client of the daemon's protocol, written from docs/reference/protocol.md alone."""

import os
import socket
import struct

import msgpack
from nvrtc import OUTPUTS, Answer

PATIENCE = 120


class RefusedError(Exception):
    def __init__(self, body):
        super().__init__(body["message"].decode())
        self.kind = body["kind"]


def socket_path(cache):
    digest = 0xCBF29CE484222325
    for byte in os.fsencode(os.path.realpath(cache)):
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    return f"/tmp/warmjit-{os.geteuid()}/{digest:016x}.sock"


def frame(kind, number, body):
    payload = msgpack.packb([kind, number, body])
    return struct.pack(">I", len(payload)) + payload


# Most tests count compiles exactly, so predictions are off unless a test or this variable asks.
AHEAD = os.environ.get("WARMJIT_TEST_AHEAD") == "1"


def compiler_of(library):
    return "hiprtc" if "libhiprtc" in str(library) else "nvrtc"


def compile_body(request, library):
    return {
        "compiler": compiler_of(library),
        "library": os.fsencode(library),
        "cwd": os.fsencode(os.path.realpath(request.cwd)),
        "pwd": os.fsencode(request.cwd),
        "name": request.name and os.fsencode(request.name),
        "source": os.fsencode(request.source),
        "header_names": [name for name, _ in request.headers],
        "header_texts": [text for _, text in request.headers],
        "options": [os.fsencode(option) for option in request.options],
        "name_expressions": list(request.expressions),
        "outputs": [*OUTPUTS, "hsaco", "bitcode"],
        "no_ahead": not AHEAD,
    }


class Connection:
    def __init__(self, path, greet=True, connect=socket.socket.connect):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        connect(self.socket, path)
        self._stream = self.socket.makefile("rb")
        self._last = 0
        if greet:
            self.socket.sendall(frame("hello", 0, {"protocol": 1}))
            assert self.read()[0] == "welcome"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._stream.close()
        self.socket.close()

    def read(self):
        """The next frame, or None at the end of the stream."""
        try:
            header = self._stream.read(4)
        except ConnectionResetError:
            return None
        if not header:
            return None
        return msgpack.unpackb(self._stream.read(*struct.unpack(">I", header)))

    def send(self, kind, body):
        self._last += 1
        self.socket.sendall(frame(kind, self._last, body))
        return self._last

    def reply(self):
        while (message := self.read())[0] == "alive":
            pass
        if message[0] == "error":
            raise RefusedError(message[2])
        return message[2]

    def ask(self, kind, body=None):
        self.send(kind, body or {})
        return self.reply()

    def answer(self):
        body = self.reply()
        return Answer(body["status"], body["log"], body["lowered"], body["outputs"], body["cache"])
