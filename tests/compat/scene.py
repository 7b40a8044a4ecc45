"""The sources and commands from which freeze.py stored a release's data.

The compatibility tests repeat the same commands in a "scene": a temporary directory that holds the
sources and a pinned compiler.
"""

import contextlib
import json
import os
import select
import socket
import struct
import sys
import tempfile
from pathlib import Path

import msgpack
from conftest import OLD_LINKER, RELEASES
from harness import ROOT, run, write
from programs import OLD_PTXAS
from wire import PATIENCE, socket_path

# Stored frames contain the path of the scene's directory. Every such path matches this pattern, so
# a test can replace the stored path with its own.
PLACE = rb"/tmp/warmjit-scene-\w{8}"

FILES = {
    "plain.cu": "#warning kept with the entry\n__global__ void k(int *p) { *p = N; }\n",
    "template.cu": "#include <m.h>\ntemplate <class T> __global__ void k(T *p) { *p = M; }\n",
    "memory.h": "#define M 5\n",
    "disk.cu": "#include <tuning.h>\n__global__ void k(int *p) { *p = TUNED; }\n",
    "late/tuning.h": "#define TUNED 7\n",
    "entry.cu": "__device__ int f(int);\n__global__ void k(int *p) { *p = f(*p); }\n",
    "callee.cu": "__device__ int f(int x) { return 3 * x; }\n",
    "wrong.cu": "nonsense\n",
    "empty.ptx": ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }\n",
}
KERNELS = {
    "plain": "compile plain.cu --arch sm_80 -DN=4",
    "template": "compile template.cu --arch compute_80 --header m.h=memory.h --name-expr k<int>",
    "disk": "compile disk.cu --arch sm_80 -Iearly -Ilate",
    "link": "link entry.cu callee.cu --arch sm_80",
}
ENTRIES = 6  # a link also has an entry for each unit
# The kernels that are recorded. "disk" is left out: a recording holds no header from the disk, and
# the scene's directory is gone by the time that the recording is warmed.
RECORDED = ("plain", "template", "link")
LATER_ENTRIES = ENTRIES + 2  # one for nvcc and one for Triton
# A real kernel's key and files would contain paths, so this program uploads a made-up entry. The
# key has the form that release 0.2 sent.
TRITON_PROGRAM = """from triton.runtime.cache import get_cache_manager
from warmjit_triton.shim import Progress, Request
manager = get_cache_manager("ab" * 32)
print("Triton gets", manager.get_group("k.json"))
request = Request("k", manager.key, triton_has_it=False)
if request.wait() is Progress.FOUND:
    print("The entry has", request.files())
else:
    request.supply({"k.ptx": b"as stored"}, cpu_time=1)
"""
# The commands of the program whose history is stored. Only a compiler that the program has used
# gets predictions, so the program uses both compilers in HISTORY_START.
HISTORY_START = [KERNELS["plain"], "link callee.cu entry.cu --arch sm_80"]
HISTORY_REST = [KERNELS[name] for name in ("template", "disk", "link")]
PTXAS_PATH = Path("/var/local/ptxas")
ASSEMBLE = f"{PTXAS_PATH} -arch=sm_80 -O2 empty.ptx -o empty.cubin"
# The commands whose frames are stored. They run in this order, starting with an empty cache.
CONVERSATIONS = KERNELS | {
    "wrong": "compile wrong.cu --arch sm_80",
    "status": "status",
    "stats": "stats",
    "ls": "ls -n 2",
    "explain": "explain -n 2",
    "export": "export spoken.wjb",
    "gc": "gc --max-size 1G --older-than 1d",
    "clear": "clear",
    "import": "import spoken.wjb",
}


@contextlib.contextmanager
def scene():
    """Yields a temporary directory with the sources, and the pinned compiler and linker in lib/.

    The directory's path reveals nothing about the machine.
    """
    with tempfile.TemporaryDirectory(prefix="warmjit-scene-", dir="/tmp") as name:
        place = Path(name)
        for path, text in FILES.items():
            write(place / path, text)
        (place / "lib").mkdir()
        for library in (*RELEASES["12.9"].glob("libnvrtc*.so*"), OLD_LINKER):
            (place / "lib" / library.name).symlink_to(library)
        yield place


def libraries(place):
    return {"library": place / "lib/libnvrtc.so.12", "NVJITLINK": place / "lib" / OLD_LINKER.name}


def ask_triton(warmjit):
    own = tempfile.mkdtemp(dir=warmjit.directory)
    env = {"PYTHONPATH": str(ROOT / ".deps/triton"), "TRITON_CACHE_DIR": own}
    return warmjit.run("run", sys.executable, "-c", TRITON_PROGRAM, env=env).stdout


def run_with_ptxas(warmjit, *commands):
    """Runs `commands` of warmjit, with a daemon of their own. Returns what `ls` then lists.

    A program's path is part of its keys. So the commands run in a mount namespace, in which the
    pinned ptxas is at PTXAS_PATH on every machine.
    """
    script = f"""set -e
        mount -t tmpfs none {PTXAS_PATH.parent}
        cp "$1" {PTXAS_PATH}
        trap '"$0" stop >&2' EXIT
        for command in "${{@:2}}"; do "$0" $command >&2; done
        "$0" ls --json"""
    env = {k: v for k, v in warmjit.env.items() if k.startswith(("WARMJIT_", "ASAN_", "UBSAN_"))}
    env |= {"PATH": "/usr/bin:/bin", "WARMJIT_DIR": tempfile.mkdtemp(dir=warmjit.directory)}
    command = ("unshare", "-m", "bash", "-c", script, warmjit.program, OLD_PTXAS, *commands)
    return json.loads(run(*command, cwd=warmjit.directory, env=env))


def read_frame(stream):
    """The bytes of the next frame that is not a heartbeat."""
    while True:
        head = stream.read(4)
        whole = head + stream.read(*struct.unpack(">I", head))
        if unpacked(whole)[0] != "alive":
            return whole


def unpacked(frame):
    return msgpack.unpackb(frame[4:])


def converse(warmjit, command, respond):
    """Runs `command` against a socket that this function serves in place of the daemon.

    `respond` is called with the client's first two frames, and returns the bytes to send back.
    Returns the command's exit status, standard output and standard error.
    """
    cache = Path(tempfile.mkdtemp(dir=warmjit.directory))
    path = Path(socket_path(cache))
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with socket.create_server(os.fsencode(path), family=socket.AF_UNIX) as listener:
        try:
            with warmjit.spawn(*command, env={"WARMJIT_DIR": str(cache)}) as client:
                ready = select.select([listener, client.stderr], [], [], PATIENCE)[0]
                assert listener in ready, client.communicate(timeout=PATIENCE)
                with listener.accept()[0] as connection, connection.makefile("rb") as stream:
                    connection.sendall(respond(read_frame(stream), read_frame(stream)))
                    out, err = client.communicate(timeout=PATIENCE)
                return client.returncode, out, err
        finally:
            path.unlink()
