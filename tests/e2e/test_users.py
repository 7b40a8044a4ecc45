"""Tests that the daemon refuses another user's client, and a client another user's daemon.

The tests run as root, and act as the other user themselves.
"""

import contextlib
import os
import socket
from pathlib import Path

import pytest
from harness import NOBODY, kernel, needs_mounts, needs_root, run, write
from wire import Connection, socket_path

pytestmark = [needs_root, pytest.mark.first_use]
COMPILE = ("compile", "k.cu", "--arch", "sm_80")


@pytest.fixture(autouse=True)
def source(tmp_path):
    write(tmp_path / "k.cu", kernel(1).source)


@contextlib.contextmanager
def as_nobody():
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


def test_the_daemon_refuses_another_user_who_can_reach_its_socket(warmjit):
    warmjit.run("start")
    path = socket_path(warmjit.cache)
    os.chmod(path, 0o777)
    # A descriptor gets past the socket's directory, which would have stopped the other user.
    reachable = os.open(path, os.O_PATH)
    with as_nobody():
        connection = Connection(f"/proc/self/fd/{reachable}", greet=False)
    os.close(reachable)
    with connection:
        kind, _, body = connection.read()
        assert (kind, body["kind"], connection.read()) == ("error", "refused", None)


def test_a_client_refuses_a_socket_that_another_user_serves(warmjit):
    warmjit.run("env", "--unit")
    path = socket_path(warmjit.cache)
    with socket.socket(socket.AF_UNIX) as impostor:
        impostor.bind(path)
        try:
            with as_nobody():
                impostor.listen()
            done = warmjit.run(*COMPILE, "--json", env={"WARMJIT_STRICT": "0"})
            assert '"bypass"' in done.stdout and "served by another user" in done.stderr
            with impostor.accept()[0] as connection:
                assert connection.recv(1) == b""  # the client sent nothing
        finally:
            Path(path).unlink()


def test_a_cache_that_another_user_owns_is_refused(warmjit):
    warmjit.cache.mkdir(mode=0o700)
    os.chown(warmjit.cache, NOBODY, NOBODY)
    done = warmjit.run(*COMPILE, "--json", env={"WARMJIT_STRICT": "0"})
    assert '"bypass"' in done.stdout and "belongs to another user" in done.stderr
    assert not list(warmjit.cache.iterdir())
    os.chown(warmjit.cache, 0, 0)


@needs_mounts
@pytest.mark.parametrize(
    ("options", "cause"),
    [(f"mode=700,uid={NOBODY}", "belongs to another user"), ("mode=770", "open to other users")],
)
def test_an_unsafe_directory_of_sockets_is_refused(warmjit, options, cause):
    warmjit.run("env", "--unit")
    runtime = Path(socket_path(warmjit.cache)).parent
    script = f'mount -t tmpfs -o {options} none {runtime}; "$0" "$@" 2>&1; ls -A {runtime}'
    command = ("unshare", "-m", "sh", "-ec", script, warmjit.program, *COMPILE, "--json")
    said = run(*command, cwd=warmjit.directory, env=warmjit.env | {"WARMJIT_STRICT": "0"})
    assert cause in said and '"bypass"' in said and said.endswith("}\n")


@needs_mounts
def test_a_client_with_its_own_mounts_gets_its_own_headers(warmjit, tmp_path):
    write(tmp_path / "k.cu", kernel("V", '#include "h.h"').source)
    write(tmp_path / "h.h", "#define V 7001\n")
    write(tmp_path / "other.h", "#define V 7002\n")
    arguments = ("compile", "k.cu", "--arch", "compute_80", "-o", "-")
    assert "7001" in warmjit.run(*arguments).stdout
    command = ("unshare", "-m", "sh", "-ec", 'mount --bind other.h h.h; "$0" "$@"', warmjit.program)
    env = warmjit.env | {"WARMJIT_STRICT": "0"}
    assert "7002" in run(*command, *arguments, cwd=tmp_path, env=env)
