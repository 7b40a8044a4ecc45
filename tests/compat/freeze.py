"""Stores this build's data and names, which tests/e2e/test_compatibility.py shows to later builds.

    PYTHONPATH=tests/support:tests/e2e .deps/venv/bin/python tests/compat/freeze.py tests/compat/N

New names are added to the directory's names.txt. Any other file is written only if it is missing: a
released file is never generated again.
"""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import names
from harness import ROOT, Warmjit, run
from nvcc import NVCC
from scene import (
    CONVERSATIONS,
    KERNELS,
    RECORDED,
    ask_triton,
    converse,
    libraries,
    read_frame,
    scene,
)

BUILD = ROOT / "build"


def add_names(warmjit, path):
    known = path.read_text().splitlines() if path.exists() else []
    path.write_text("".join(f"{n}\n" for n in sorted({*known, *names.current(warmjit, BUILD)})))


def store_files(warmjit, target):
    for name, command in KERNELS.items():
        record = {"WARMJIT_RECORD": str(target / "recording")} if name in RECORDED else {}
        warmjit.run(*command.split(), env=record)
    warmjit.run("export", "bundle.wjb")
    warmjit.stop()
    shutil.copy(warmjit.directory / "bundle.wjb", target)
    assert not list(warmjit.cache.glob("cache.db-*"))
    shutil.copyfile(warmjit.cache / "cache.db", target / "cache.db")


def store_later_files(warmjit, target):
    """Stores what release 0.2 added: a shared directory, a report, and nvcc and Triton entries."""
    place = warmjit.directory
    (place / "shared").mkdir(mode=0o700)
    warmjit.run("clear")
    warmjit.set(REMOTE=f"file://{place}/shared", REPORT=target / "report")
    warmjit.launcher = ("unshare", "--uts", "sh", "-c", 'hostname node1 && exec "$@"', "sh")
    for command in (*KERNELS.values(), KERNELS["plain"]):
        warmjit.run(*command.split())
    record = {"WARMJIT_RECORD": str(target / "recording"), "PATH": "/usr/bin"}
    # nvcc runs in a new directory, or warming its recording would need the source file.
    alone = Path(tempfile.mkdtemp(dir=place))
    shutil.copy(place / "plain.cu", alone)
    warmjit.run(NVCC, "-ptx", "-DN=4", "plain.cu", env=record, cwd=alone)
    ask_triton(warmjit)
    warmjit.launcher = ()
    warmjit.set(REMOTE="", REPORT="")
    warmjit.run("export", target / "bundle.wjb")
    (target / "report.json").write_text(warmjit.run("report", "--json", target / "report").stdout)
    warmjit.stop()
    shutil.copytree(place / "shared", target / "shared")


def store_signed_files(warmjit, target):
    """Stores what release 0.3 added: signed entries, in a bundle and in a shared directory."""
    place = warmjit.directory
    target.mkdir()
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", place / "signing.pem")
    run("openssl", "pkey", "-in", place / "signing.pem", "-pubout", "-out", target / "trusted.pem")
    (place / "signed").mkdir(mode=0o700)
    warmjit.run("clear")
    warmjit.set(REMOTE=f"file://{place}/signed", SIGNING_KEY=place / "signing.pem")
    for command in KERNELS.values():
        warmjit.run(*command.split())
    warmjit.run("export", target / "bundle.wjb")
    warmjit.set(REMOTE="none", SIGNING_KEY="")
    warmjit.stop()
    shutil.copytree(place / "signed", target / "shared")


def store_conversations(warmjit, target):
    """Relays between the real client and the real daemon, and stores the bytes that each sends."""
    target.mkdir()
    warmjit.run("clear")
    for name, command in CONVERSATIONS.items():

        def relay(hello, request, name=name):
            with warmjit.connect(greet=False) as daemon, daemon.socket.makefile("rb") as stream:
                daemon.socket.sendall(hello + request)
                answer = read_frame(stream) + read_frame(stream)
            (target / f"{name}.client").write_bytes(hello + request)
            (target / f"{name}.daemon").write_bytes(answer)
            return answer

        _, out, _ = converse(warmjit, [*command.split(), "--json"], relay)
        (target / f"{name}.json").write_bytes(out)


def check_paths(target):
    """Asserts that no stored file contains a path of this machine.

    Bundles are not decompressed, because they only repeat entries that are checked elsewhere.
    """
    texts = [path.read_bytes() for path in target.rglob("*") if path.is_file()]
    with sqlite3.connect(f"file:{target}/cache.db?immutable=1", uri=True) as database:
        for (blob,) in database.execute(
            "SELECT data FROM results UNION SELECT data FROM manifests"
        ):
            texts.append(subprocess.check_output(["zstd", "-d"], input=blob))
    for path in target.glob("*/shared/*/*/*/*"):
        texts.append(subprocess.check_output(["zstd", "-dc", path]))
    own = {ROOT, (ROOT / ".deps").resolve().parent, Path.home()}
    pattern = b"|".join(re.escape(os.fsencode(path)) for path in own)
    assert not any(re.search(pattern, text) for text in texts), "a stored file names this machine"


def main(target):
    with scene() as place:
        warmjit = Warmjit(BUILD, place, **libraries(place))
        warmjit.env = {k: v for k, v in warmjit.env.items() if k.startswith("WARMJIT_")}
        try:
            if not (target / "cache.db").exists():
                store_files(warmjit, target)
            if not (target / "wire").exists():
                store_conversations(warmjit, target / "wire")
            if not (target / "later").exists():
                store_later_files(warmjit, target / "later")
            if not (target / "signed").exists():
                store_signed_files(warmjit, target / "signed")
            add_names(warmjit, target / "names.txt")
            check_paths(target)
        finally:
            warmjit.close()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).mkdir(exist_ok=True)
    main(Path(sys.argv[1]).resolve())
