"""Tests WARMJIT_SIGNING_KEY and WARMJIT_TRUSTED_KEYS, with keys that `openssl` has made."""

import ctypes
import hashlib
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import msgpack
import pytest
from earlier_releases import ZSTD, through
from harness import ROOT, run, until, write
from scene import TRITON_PROGRAM, converse, unpacked
from test_object_store import arguments, outcome
from wire import frame

UNSIGNED = "is not signed, and WARMJIT_TRUSTED_KEYS is set"
FORGED = "does not match its signature"
STRANGER = "is signed by a key that is not in WARMJIT_TRUSTED_KEYS"


@dataclass
class Key:
    private: Path
    public: Path


def make_key(place, name, algorithm="ed25519"):
    key = Key(place / f"{name}.pem", place / f"{name}.pub")
    run("openssl", "genpkey", "-algorithm", algorithm, "-out", key.private)
    run("openssl", "pkey", "-in", key.private, "-pubout", "-out", key.public)
    return key


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("keys"), "ours")


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("keys"), "theirs")


@pytest.fixture
def store(warmjit, tmp_path):
    warmjit.set(REMOTE=f"file://{tmp_path}/store", REMOTE_TIMEOUT="20s")
    return tmp_path / "store"


def trusting(key):
    return {"WARMJIT_TRUSTED_KEYS": str(key.public)}


def signing(key):
    return {"WARMJIT_SIGNING_KEY": str(key.private)}


def files_in(store):
    return [path for path in store.glob("1/*/*/*") if len(path.name) == 64]


def read_entry(path):
    """Returns the manifest, and the contents as a list, of an entry in a shared directory."""
    manifest, contents, _ = msgpack.unpackb(through(ZSTD.ZSTD_decompress, path.read_bytes()))
    return manifest, msgpack.unpackb(contents)


def write_entry(path, manifest, contents):
    """Stores an entry with a right checksum, as anyone who may write to the store can."""
    contents = msgpack.packb(contents)
    name = hashlib.sha256(manifest).hexdigest()
    seal = hashlib.sha256(bytes.fromhex(path.parent.name + name) + contents).digest()
    packed = msgpack.packb([manifest, contents, seal])
    path.unlink()
    path.with_name(name).write_bytes(through(ZSTD.ZSTD_compress, packed, ctypes.c_int(1)))


def test_a_signed_entry_hits_and_openssl_agrees_with_the_signature(
    warmjit, node, store, ours, theirs, tmp_path
):
    outcome(warmjit, env=signing(ours))
    reader = node(TRUSTED_KEYS=f"{theirs.public}:{ours.public}")
    assert outcome(reader) == "hit"
    reader.stop()
    assert outcome(reader, env={"WARMJIT_REMOTE": "none"}) == "hit"
    (path,) = files_in(store)
    _, contents = read_entry(path)
    assert reader.json("ls")[0]["signer"] == contents[5][:32].hex()
    seal = hashlib.sha256(bytes.fromhex(path.parent.name + path.name) + contents[0]).digest()
    (tmp_path / "text").write_bytes(b"warmjit entry 1\0" + seal)
    (tmp_path / "proof").write_bytes(contents[5][32:])
    files = ("-inkey", ours.public, "-in", "text", "-sigfile", "proof")
    run("openssl", "pkeyutl", "-verify", "-pubin", "-rawin", *files, cwd=tmp_path)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ("a byte of the code", FORGED),
        ("a byte of the signature", FORGED),
        ("the manifest", FORGED),
        ("another key's entry", FORGED),
        ("a stripped signature", UNSIGNED),
        ("the wrong key", STRANGER),
    ],
)
def test_a_changed_entry_is_refused(warmjit, node, store, ours, theirs, change, why):
    command = arguments(warmjit, 1, "-o", "-")
    signer = theirs if change == "the wrong key" else ours
    right = warmjit.run(*command, env=signing(signer)).stdout
    (path,) = files_in(store)
    manifest, contents = read_entry(path)
    if change == "a byte of the code":
        contents[0] = contents[0].replace(b"\x7fELF", b"\x7fELG")
    elif change == "a byte of the signature":
        contents[5] = contents[5][:70] + bytes([contents[5][70] ^ 1]) + contents[5][71:]
    elif change == "the manifest":
        manifest = msgpack.packb([*msgpack.unpackb(manifest), "more"])
    elif change == "another key's entry":
        outcome(warmjit, 2, env=signing(ours))
        _, contents = read_entry(*set(files_in(store)) - {path})
    elif change == "a stripped signature":
        del contents[5]
    write_entry(path, manifest, contents)

    reader = node(REMOTE_READ_ONLY=1)
    assert reader.run(*command, env=trusting(ours)).stdout == right
    assert reader.reason() == f"a shared entry (origin: remote) {why}"
    stats = reader.stats()
    assert (stats["compiles"], stats["remote_entries"]) == (1, 0) and stats["untrusted_entries"]
    assert outcome(reader, env=trusting(ours)) == "hit"
    # Without the setting the same entry is served, so only the signature can have stopped it.
    reader.run("clear")
    assert outcome(reader) == "hit"
    reader.stop()
    assert outcome(reader, env=trusting(ours) | {"WARMJIT_REMOTE": "none"}) == "miss"
    assert reader.reason() == f"the cached entry (origin: remote) {why}"


def test_an_unsigned_entry_in_memory_gives_way_to_a_signed_copy(warmjit, node, store, ours):
    plan = write(warmjit.directory / "plan", " ".join(arguments(warmjit)))
    warmjit.run("warm", plan)
    reader = node()
    assert outcome(reader) == "hit"
    warmjit.run("warm", plan, env=signing(ours))
    assert outcome(reader, env=trusting(ours)) == "hit"
    assert (reader.stats()["remote_entries"], reader.stats()["compiles"]) == (2, 0)


def test_a_fetched_entry_is_never_signed_anew(warmjit, node, store, ours, theirs, tmp_path):
    outcome(warmjit, 1)
    outcome(warmjit, 2, env=signing(theirs))
    middle = node(SIGNING_KEY=ours.private)
    assert [outcome(middle, value) for value in (1, 2, 3)] == ["hit", "hit", "miss"]
    plan = write(tmp_path / "plan", "k{1..3}.cu --arch sm_80")
    middle.run("warm", plan, env={"WARMJIT_REMOTE": f"file://{tmp_path}/second"})
    assert "not compiled here: 1;" in middle.run("export", "all.wjb").stderr
    places = {"REMOTE": f"file://{tmp_path}/second", "BUNDLES": tmp_path / "all.wjb"}
    reader = node(REMOTE="none", REMOTE_READ_ONLY=1)
    for place, where in places.items():
        for key, expected in ((ours, ["miss", "miss", "hit"]), (theirs, ["miss", "hit", "miss"])):
            env = trusting(key) | {f"WARMJIT_{place}": str(where)}
            assert [outcome(reader, value, env=env) for value in (1, 2, 3)] == expected
            reader.run("clear")


def test_a_job_that_cannot_sign_strips_no_signature_from_the_store(
    warmjit, node, store, ours, theirs
):
    outcome(warmjit, env=signing(theirs))
    assert outcome(node(), env=trusting(ours)) == "miss"
    assert outcome(node(), env=trusting(theirs)) == "hit"


def test_bundles_and_imports(warmjit, node, ours, tmp_path):
    outcome(warmjit)
    warmjit.run("export", "plain.wjb")
    assert warmjit.json("export", "signed.wjb", env=signing(ours))["unsigned"] == 0
    reader = node()
    assert reader.json("import", "plain.wjb", env=trusting(ours))["refused"] == 1
    assert reader.json("ls") == []
    reader.run("import", "plain.wjb")
    assert outcome(reader) == "hit"
    assert reader.json("import", "signed.wjb")["added"] == 1
    assert reader.json("import", "plain.wjb")["present"] == 1
    assert outcome(reader, env=trusting(ours)) == "hit"
    assert outcome(node(BUNDLES="plain.wjb:signed.wjb"), env=trusting(ours)) == "hit"
    # With no usable cache directory, a private daemon serves the bundles.
    homeless = trusting(ours) | {"WARMJIT_DIR": "/dev/null/cache", "WARMJIT_STRICT": "0"}
    for name, is_served in (("plain.wjb", False), ("signed.wjb", True)):
        env = homeless | {"WARMJIT_BUNDLES": str(tmp_path / name)}
        assert (warmjit.json(*arguments(warmjit), env=env)["cache"] == "hit") == is_served


def test_an_entry_of_unknown_origin_is_neither_served_nor_signed(warmjit, ours):
    outcome(warmjit)
    warmjit.stop()
    forget = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])"
    run(sys.executable, "-c", forget, warmjit.cache / "cache.db", "DELETE FROM origins")
    assert warmjit.json("export", "old.wjb", env=signing(ours))["unsigned"] == 1
    assert [outcome(warmjit), outcome(warmjit, env=trusting(ours))] == ["hit", "miss"]
    assert warmjit.reason() == f"the cached entry (origin: unknown) {UNSIGNED}"


def test_the_units_of_a_link_are_checked_too(warmjit, node, store, ours):
    command = ("link", arguments(warmjit)[1], "--arch", "sm_80", "-o", "out")
    warmjit.run(*command)
    reader = node(TRUSTED_KEYS=ours.public, SIGNING_KEY=ours.private)
    reader.run(*command)
    assert (reader.stats()["compiles"], reader.stats()["remote_entries"]) == (2, 0)
    last = node(TRUSTED_KEYS=ours.public)
    last.run(*command)
    assert (last.stats()["compiles"], last.stats()["remote_entries"]) == (0, 2)


def test_a_node_that_waited_for_an_unsigned_compile_compiles_too(warmjit, gate, node, store, ours):
    command = arguments(warmjit, 1, "--json", gate.option)
    waiter = node(TRUSTED_KEYS=ours.public)
    with warmjit.spawn(*command):
        held = gate.next()
        with waiter.spawn(*command) as second:
            until(lambda: waiter.stats()["remote_waits"])
            gate.open()
            held.release()
            assert json.loads(second.communicate()[0])["cache"] == "miss"
    assert waiter.reason() == f"a shared entry (origin: remote) {UNSIGNED}"


def test_two_daemons_of_a_node_replace_an_unsigned_entry_once(warmjit, gate, node, store, ours):
    command = arguments(warmjit, 1, "--json", gate.option)
    with warmjit.spawn(*command):
        gate.next().release()
        gate.next(">").release()
    reader = node(REMOTE_READ_ONLY=1)
    jobs = [{"SLURM_JOB_ID": number} for number in "12"]
    for job in jobs:
        assert json.loads(reader.run(*command, env=job).stdout)["cache"] == "hit"
    with reader.spawn(*command, env=jobs[0] | trusting(ours)) as first:
        held = gate.next()
        with reader.spawn(*command, env=jobs[1] | trusting(ours)) as second:
            until(lambda: reader.json("stats", env=jobs[1])["node_waits"])
            gate.open()
            held.release()
            answers = [json.loads(each.communicate()[0])["cache"] for each in (first, second)]
    assert answers == ["miss", "joined"]


def start_server(instance, *options, program=TRITON_PROGRAM):
    """Runs a program that compiles a Triton kernel."""
    if not (ROOT / ".deps/triton").exists():
        pytest.skip("Triton has not been fetched")
    env = {"PYTHONPATH": str(ROOT / ".deps/triton"), "TRITON_CACHE_DIR": f"{instance.cache}.t"}
    return instance.run("run", *options, sys.executable, "-c", program, env=env).stdout


def test_warming_with_a_new_key_strips_no_signature_from_triton(warmjit, node, store, ours, theirs):
    start_server(node(SIGNING_KEY=theirs.private), "--record", "recording")
    warmjit.run("warm", "recording", env=signing(ours) | trusting(ours))
    warmjit.stop()
    assert "as stored" in start_server(node(TRUSTED_KEYS=theirs.public, REMOTE_READ_ONLY=1))


# WARMJIT_VERIFY gives a pause between a hit and the moment at which the hit is sent again.
RESENDING_PROGRAM = """import subprocess
from triton.runtime.cache import get_cache_manager
from warmjit_triton.shim import Progress, Request
key = get_cache_manager("ab" * 32).key
hit = Request("k", key, triton_has_it=False)
assert hit.wait() is Progress.TO_VERIFY
subprocess.run([{warmjit!r}, "clear"], check=True)
claim = Request("k", key, triton_has_it=False)
assert claim.wait() is Progress.TO_COMPILE
hit.verify(hit.files())
"""


def test_a_hit_that_is_sent_again_for_a_recording_is_not_signed(warmjit, ours):
    """The files arrive while the daemon is waiting for another request's compile."""
    start_server(warmjit)
    warmjit.set(SIGNING_KEY=ours.private, VERIFY=1)
    program = RESENDING_PROGRAM.format(warmjit=str(warmjit.program))
    start_server(warmjit, "--record", "recording", program=program)
    assert [entry["origin"] for entry in warmjit.json("ls")] == ["replayed"]
    assert warmjit.json("export", "t.wjb")["unsigned"] == 1


def test_a_signer_that_joins_a_compile_signs_it(warmjit, gate, node, store, ours):
    command = arguments(warmjit, 1, "--json", gate.option)
    with warmjit.spawn(*command) as keyless:
        held = gate.next()
        with warmjit.spawn(*command, env=signing(ours)) as signer:
            until(lambda: warmjit.status()["pending"] == 2)
            gate.open()
            held.release()
            assert json.loads(signer.communicate()[0])["cache"] == "joined"
        keyless.communicate()
    warmjit.stop()
    assert json.loads(node(TRUSTED_KEYS=ours.public).run(*command).stdout)["cache"] == "hit"


def test_triton_through_an_object_store(warmjit, node, mock_store, ours, tmp_path):
    pod = node(TRUSTED_KEYS=ours.public, REMOTE_READ_ONLY=1)
    replayer = node(SIGNING_KEY=ours.private, TRUSTED_KEYS=ours.public, REMOTE="none")
    warmjit.set(SIGNING_KEY=ours.private)
    assert "as stored" not in start_server(warmjit, "--record", "recording")
    assert "as stored" in start_server(pod)
    # No compiler runs for the files in a recording, so they are not this user's to sign.
    assert replayer.json("export", "t.wjb", "--for", "recording")["unsigned"] == 1
    assert [entry["origin"] for entry in replayer.json("ls")] == ["replayed"]
    warmjit.stop()
    run("openssl", "pkey", "-in", ours.private, "-outform", "DER", "-out", tmp_path / "d")
    secret = (tmp_path / "d").read_bytes()[-32:]
    written = [*warmjit.cache.rglob("*"), *(tmp_path / "recording").rglob("*")]
    assert not any(secret in path.read_bytes() for path in written if path.is_file())


@pytest.mark.first_use
def test_a_request_with_keys_has_a_type_that_older_daemons_hand_back(warmjit, ours):
    warmjit.env |= trusting(ours)
    types = []

    def respond(hello, request):
        kind, number, _ = unpacked(request)
        types.append(kind)
        welcome = frame("welcome", unpacked(hello)[1], {"protocol": 1, "release": "0.1.0"})
        return welcome + frame("error", number, {"kind": "handback", "message": b"unknown"})

    converse(warmjit, arguments(warmjit), respond)
    assert types == ["compile_with_keys"]


def test_a_bad_key_file_is_named_and_nothing_is_served(warmjit, node, store, ours, tmp_path):
    outcome(warmjit)
    other = make_key(tmp_path, "other", "x25519")
    reader = node()
    for name, value, words in (
        ("TRUSTED_KEYS", f"{ours.public}:missing.pub", "cannot read missing.pub"),
        ("TRUSTED_KEYS", ":", "expected a list of files"),
        ("TRUSTED_KEYS", ours.private, "holds other than public keys"),
        ("TRUSTED_KEYS", other.public, "is not Ed25519"),
        ("TRUSTED_KEYS", write(tmp_path / "empty", ""), "holds no key in PEM"),
        ("SIGNING_KEY", ours.private.read_text(), "cannot read the file"),
        ("TRUSTED_KEYS", ours.private.read_text(), "cannot read the file"),
        ("SIGNING_KEY", ours.public, "holds other than a private key"),
        ("SIGNING_KEY", other.private, "is not Ed25519"),
    ):
        said = reader.run(*arguments(reader), env={f"WARMJIT_{name}": str(value)}, status=2).stderr
        assert words in said and f"WARMJIT_{name}" in said
        assert ours.private.read_text().split()[3] not in said
    both = f"# Two keys\r\n{make_key(tmp_path, 'new').public.read_text()}{ours.public.read_text()}"
    outcome(warmjit, 2, env=signing(ours))
    reader.set(TRUSTED_KEYS=write(tmp_path / "both.pub", both.replace("\n", "\r\n")))
    assert outcome(reader, 2) == "hit"
