"""Daemons whose requests get the standard headers, for the tests of --std-headers."""

import pytest
from harness import Warmjit
from wire import compile_body

PTX, GFX90A = ("-arch=compute_80",), ("--offload-arch=gfx90a",)


def includes(names, folder=""):
    return "".join(f"#include <{folder}{name}>\n" for name in names)


class Supplied(Warmjit):
    """A Warmjit that adds the std-headers tool to every request."""

    def send(self, request, library=None):
        connection = self.connect()
        body = compile_body(request, library or self.library)
        connection.send("compile", body | {"tools": ["std-headers"]})
        return connection

    def ptx(self, request, library=None):
        answer = self.compile(request, library)
        assert (answer.status, answer.log) == (0, b""), answer.log.decode()
        return answer.outputs.get("ptx")


@pytest.fixture(scope="module")
def std(build, tmp_path_factory, installed):
    instance = Supplied(build, tmp_path_factory.mktemp("std"), installed.path, SNAPSHOT_SIZE=0)
    yield instance
    instance.close()


@pytest.fixture(scope="module")
def std_hip(build, tmp_path_factory, hiprtc):
    instance = Supplied(build, tmp_path_factory.mktemp("hip"), hiprtc)
    yield instance
    instance.close()
