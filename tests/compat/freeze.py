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
from object_store import MockStore
from scene import (
    ASSEMBLE,
    CONVERSATIONS,
    HISTORY_REST,
    HISTORY_START,
    KERNELS,
    PLACE,
    RECORDED,
    ask_triton,
    converse,
    libraries,
    read_frame,
    run_with_ptxas,
    scene,
    unpacked,
)

BUILD = ROOT / "build"
# A launcher, so that no report holds this machine's name.
ON_NODE1 = ("unshare", "--uts", "sh", "-c", 'hostname node1 && exec "$@"', "sh")
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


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


def store_report_totals(warmjit, target):
    (target / "report.json").write_text(warmjit.run("report", "--json", target / "report").stdout)


def store_later_files(warmjit, target):
    """Stores what release 0.2 added: a shared directory, a report, and nvcc and Triton entries."""
    place = warmjit.directory
    (place / "shared").mkdir(mode=0o700)
    warmjit.run("clear")
    warmjit.set(REMOTE=f"file://{place}/shared", REPORT=target / "report")
    warmjit.launcher = ON_NODE1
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
    store_report_totals(warmjit, target)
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


def store_bucket(warmjit, target):
    """Stores each object of a bucket under its name."""
    own_env = dict(warmjit.env)
    with MockStore() as server:
        server.connect(warmjit)
        for command in KERNELS.values():
            warmjit.run(*command.split())
        warmjit.stop()
    warmjit.env = own_env
    for name, stored in server.objects.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_bytes(stored.body)


def store_history_and_report(warmjit, target):
    """Stores the history of this script's commands, and the report of a run that follows it."""
    ahead = {"WARMJIT_AHEAD": "1"}
    for command in HISTORY_START + HISTORY_REST:
        warmjit.run(*command.split(), env=ahead)
    warmjit.stop()
    shutil.copytree(warmjit.cache / "warmjit-history", target / "histories")
    (warmjit.cache / "cache.db").unlink()
    warmjit.launcher = ON_NODE1
    for command in HISTORY_START + HISTORY_REST:
        warmjit.run(*command.split(), env=ahead | {"WARMJIT_REPORT": str(target / "report")})
    warmjit.launcher = ()
    store_report_totals(warmjit, target)


def store_database(warmjit, target, signed):
    """Stores a database in which "plain" was compiled, and the rest came from a signed bundle."""
    warmjit.run(*KERNELS["plain"].split())
    warmjit.run("import", signed / "bundle.wjb")
    warmjit.stop()
    shutil.copyfile(warmjit.cache / "cache.db", target)


def store_notices(warmjit, target, wire):
    """Stores notices that end by condemning the result of "plain"."""
    with (wire / "plain.client").open("rb") as stream:
        _, request = read_frame(stream), read_frame(stream)
    body = unpacked(re.sub(PLACE, bytes(warmjit.directory), request))[2]
    warmjit.run(*KERNELS["plain"].split())
    receipt = warmjit.ask("compile", body | {"verifies": True})["receipt"]
    warmjit.ask("condemn", {"receipt": receipt})
    warmjit.stop()
    shutil.copyfile(warmjit.cache / "notices", target)


def emptied(warmjit):
    warmjit.stop()
    shutil.rmtree(warmjit.cache, ignore_errors=True)
    return warmjit


def store_third_release(warmjit, target):
    """Stores what release 0.3 added, besides signatures."""
    target.mkdir()
    warmjit.set(RECORD=target / "recording")
    run_with_ptxas(warmjit, ASSEMBLE, f"export {target}/ptxas.wjb")
    warmjit.set(RECORD="")
    store_bucket(emptied(warmjit), target / "bucket")
    store_history_and_report(emptied(warmjit), target)
    store_database(emptied(warmjit), target / "cache.db", target.parent / "signed")
    store_notices(emptied(warmjit), target / "notices", target.parent / "wire")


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

    Bundles are not decompressed, because they only repeat entries that are checked elsewhere, or
    that are made by run_with_ptxas().
    """
    texts = [path.read_bytes() for path in target.rglob("*") if path.is_file()]
    packed = [path.read_bytes() for path in target.glob("*/shared/*/*/*/*")]
    packed += [path.read_bytes() for path in target.glob("*/bucket/*/*/*/*")]
    for path in target.glob("*/histories/*"):
        packed.append(ZSTD_MAGIC + path.read_bytes().partition(ZSTD_MAGIC)[2])
    for path in target.rglob("cache.db"):
        with sqlite3.connect(f"file:{path}?immutable=1", uri=True) as database:
            rows = database.execute("SELECT data FROM results UNION SELECT data FROM manifests")
            packed += [blob for (blob,) in rows]
    texts += [subprocess.check_output(["zstd", "-d"], input=blob) for blob in packed]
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
            if not (target / "third").exists():
                store_third_release(warmjit, target / "third")
            add_names(warmjit, target / "names.txt")
            check_paths(target)
        finally:
            warmjit.close()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).mkdir(exist_ok=True)
    main(Path(sys.argv[1]).resolve())
