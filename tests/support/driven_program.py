"""A program whose requests the test makes, one at a time, for the tests of compiling ahead."""

import subprocess
import sys

from wire import Connection, compile_body

# The daemon knows a client by the process that connected its socket.
CONNECT = """
import _socket, os, sys
_socket.socket(fileno=int(sys.argv[1])).connect(sys.argv[2])
os.write(1, b"!")
os.read(0, 1)
"""


class Program:
    """A process of its own, which lives until the `with` ends. `fields` go into every request."""

    def __init__(self, warmjit, **fields):
        self._library = warmjit.library
        self._fields = {"no_ahead": False} | fields
        self._connection = Connection(warmjit.status()["socket"], connect=self._connect)

    def _connect(self, socket, path):
        command = [sys.executable, "-IS", "-c", CONNECT, str(socket.fileno()), path]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(command, pass_fds=[socket.fileno()], **pipes)
        assert self._process.stdout.read(1) == b"!"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._connection.close()
        self._process.communicate()

    def send(self, request):
        self._connection.send("compile", compile_body(request, self._library) | self._fields)

    def answer(self):
        return self._connection.answer()

    def compile(self, request):
        self.send(request)
        return self.answer()


def run_program(warmjit, requests, **fields):
    with Program(warmjit, **fields) as program:
        return [program.compile(request) for request in requests]
