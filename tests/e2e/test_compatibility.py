"""What each release promised or stored, in tests/compat/, must work with this build."""

import json
import os
import platform
import re
import shutil
from collections import Counter

import names
import nvjitlink
import pytest
from harness import ROOT, Warmjit, needs_mounts, run, until, write
from nvrtc import Request
from object_store import MockStore, Stored
from scene import (
    ASSEMBLE,
    CONVERSATIONS,
    ENTRIES,
    FILES,
    HISTORY_REST,
    HISTORY_START,
    KERNELS,
    LATER_ENTRIES,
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
from wire import frame

STORED = sorted(ROOT.glob("tests/compat/[0-9]*"), key=lambda path: int(path.name))
each_release = pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
same_compiler = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="the stored code is from the x86-64 build of NVRTC"
)


@pytest.fixture(scope="module")
def place():
    with scene() as made:
        yield made


@pytest.fixture(scope="module")
def daemon(build, place):
    instance = Warmjit(build, place, **libraries(place), SNAPSHOT_SIZE=0)
    yield instance
    instance.close()


@pytest.fixture
def empty(daemon):
    daemon.ask("clear")
    daemon.ask("stats", {"zero": True})
    return daemon


@pytest.fixture
def unstarted(build):
    """A Warmjit in a scene of its own, into whose cache directory a test can put files."""
    with scene() as place:
        instance = Warmjit(build, place, **libraries(place), SNAPSHOT_SIZE=0)
        instance.cache.mkdir(mode=0o700)
        yield instance
        instance.close()


@pytest.fixture(scope="module")
def direct(place, releases):
    """For each kernel, the code, log and lowered names from a direct call of the compiler."""

    def compile_directly(name, *options, **fields):
        request = Request(FILES[name], options, name, cwd=place, **fields)
        answer = releases("12.9").compile(request)
        assert answer.status == 0
        code = answer.outputs.get("cubin") or answer.outputs["ptx"][:-1]
        return code, answer.log.decode(), [name.decode() for name in answer.lowered]

    units = [place / "entry.cubin", place / "callee.cubin"]
    for unit in units:
        unit.write_bytes(compile_directly(f"{unit.stem}.cu", "-arch=sm_80", "-rdc=true")[0])
    log, linked = nvjitlink.link(libraries(place)["NVJITLINK"], ["-arch=sm_80"], units)
    memory = {"headers": (("m.h", FILES["memory.h"]),), "expressions": ("k<int>",)}
    return {
        "plain": compile_directly("plain.cu", "-arch=sm_80", "-DN=4"),
        "template": compile_directly("template.cu", "-arch=compute_80", **memory),
        "disk": compile_directly("disk.cu", "-arch=sm_80", "-Iearly", "-Ilate"),
        "link": (linked, log, []),
    }


def given(warmjit, report):
    """Returns the code, log and lowered names of a compile, and removes the output file."""
    code = (warmjit.directory / "out").read_bytes()
    (warmjit.directory / "out").unlink()
    return code, report["log"], list(report["lowered"].values())


def assert_hits(warmjit, direct, kernels=KERNELS, **options):
    for name in kernels:
        report = warmjit.json(*KERNELS[name].split(), "-o", "out", **options)
        assert (report["cache"], given(warmjit, report)) == ("hit", direct[name]), name


def listed(stored, kind):
    """Returns the names of a `kind`, such as "symbol", that the release in `stored` promised."""
    return re.findall(f"^{kind} (.*)", (stored / "names.txt").read_text(), re.MULTILINE)


# CHANGELOG.md gives the upgrade step for each of these names.
REMOVED_FIELDS = ("pch_bytes", "pch_size", "pch_builds", "pch_uses", "pch_redone")
REMOVED = {
    "variable WARMJIT_PCH_SIZE",
    "variable WARMJIT_TALLY",
    *(f"counter pch_{name}" for name in ("builds", "uses", "redone")),
    *(f"metric warmjit_pch_{name}_total counter" for name in ("builds", "uses", "redone")),
}


@each_release
def test_only_names_with_an_upgrade_step_have_gone(daemon, build, stored):
    released = (stored / "names.txt").read_text().splitlines()
    # Parameters may be renamed, so the compiler is the judge of prototypes.
    missing = set(released) - set(names.current(daemon, build))
    assert len(released) > 300
    assert {n for n in missing if not n.startswith("prototype")} == REMOVED & set(released)
    changelog = (ROOT / "CHANGELOG.md").read_text()
    assert all(f"`{name.split()[1]}`" in changelog for name in REMOVED)
    assert all(f"`{field}`" in changelog for field in REMOVED_FIELDS)


@each_release
def test_the_header_agrees_with_released_prototypes_and_constants(stored, tmp_path):
    prototypes = listed(stored, "prototype")
    assertions = [f'_Static_assert({claim}, "");' for claim in listed(stored, "constant")]
    uses = [
        f"enum {{ has_{n} = sizeof &{n} }};" for n in re.findall(r"(wj_\w+)\(", str(prototypes))
    ]
    lines = ["#include <warmjit/warmjit.h>", *uses, *prototypes, *assertions]
    source = write(tmp_path / "released.c", "\n".join(lines))
    run("cc", "-std=c11", "-Werror", "-fsyntax-only", f"-I{ROOT}/include", source)
    assert len(prototypes) == len(listed(stored, "symbol")) > 30


def test_nothing_is_exported_without_being_promised(build):
    """After adding to warmjit.h, run tests/compat/freeze.py."""
    assert sorted(names.symbols(build)) == listed(STORED[-1], "symbol")
    assert sorted(map(" == ".join, names.constants())) == listed(STORED[-1], "constant")


def frames_in(path):
    with path.open("rb") as stream:
        return read_frame(stream), read_frame(stream)


def has_shape(new, old):
    """Whether `new` has each field of `old`, with the same type. Extra fields are allowed."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(has_shape(new.get(k), v) for k, v in old.items())
    if isinstance(old, list):
        return len(new) >= len(old) and all(map(has_shape, new, old))
    return old is None or type(new) is type(old)


@same_compiler
@each_release
def test_the_daemon_answers_a_released_client(empty, place, stored):
    root = os.stat("/")
    view = [os.stat("/proc/self/ns/mnt").st_ino, root.st_dev, root.st_ino]
    for name in CONVERSATIONS:
        hello, request = frames_in(stored / f"wire/{name}.client")
        then = [unpacked(each) for each in frames_in(stored / f"wire/{name}.daemon")]
        kind, number, greeting = unpacked(hello)
        with empty.connect(greet=False) as client, client.socket.makefile("rb") as stream:
            client.socket.sendall(frame(kind, number, greeting | {"view": view}))
            client.socket.sendall(re.sub(PLACE, bytes(place), request))
            now = [unpacked(read_frame(stream)) for _ in then]
        assert [each[:2] for each in now] == [each[:2] for each in then], now
        for field in REMOVED_FIELDS:
            then[1][2].pop(field, None)
        assert has_shape(now, then), (name, now)
        assert now[0][2]["protocol"] == then[0][2]["protocol"]
        if then[1][0] == "result":
            del then[1][2]["compile_ns"]
            assert now[1][2].items() >= then[1][2].items(), name


def covers(new, old):
    """Whether `new` has each field of `old`, with the same value."""
    if isinstance(old, dict):
        return all(key in new and covers(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(covers, new, old))
    return new == old


@same_compiler
@each_release
@pytest.mark.parametrize("name", CONVERSATIONS)
def test_the_client_reads_a_released_daemon(daemon, direct, stored, name):
    welcome, reply = frames_in(stored / f"wire/{name}.daemon")
    released = unpacked(frames_in(stored / f"wire/{name}.client")[1])

    def respond(hello, request):
        greeting, agreed = unpacked(hello)[2], unpacked(welcome)[2]["protocol"]
        assert greeting.get("oldest_protocol", greeting["protocol"]) <= agreed
        assert unpacked(request)[:2] == released[:2]
        assert has_shape(unpacked(request), released)  # the old daemon would understand
        return welcome + reply

    output = ("-o", "out") if name in KERNELS else ()
    status, out, err = converse(daemon, [*CONVERSATIONS[name].split(), "--json", *output], respond)
    assert status == (name == "wrong"), err
    assert covers(json.loads(out), json.loads((stored / f"wire/{name}.json").read_text()))
    if output:
        assert given(daemon, json.loads(out)) == direct[name]


@same_compiler
@each_release
def test_a_stored_cache_opens_whole(unstarted, direct, stored):
    shutil.copyfile(stored / "cache.db", unstarted.cache / "cache.db")
    counters = {"entries": ENTRIES, "compiles": ENTRIES, "misses": ENTRIES}
    assert unstarted.stats().items() >= counters.items()
    assert len(unstarted.json("ls")) == len(unstarted.json("explain")) == ENTRIES
    assert unstarted.json("verify") == {"entries": ENTRIES, "damaged": 0, "rebuilt": False}
    assert_hits(unstarted, direct)
    assert unstarted.stats().items() >= (counters | {"hits": ENTRIES}).items()
    # Explaining a miss shows that the stored manifests and requests are understood too.
    write(unstarted.directory / "early/tuning.h", "#define TUNED 8\n")
    assert unstarted.json(*KERNELS["disk"].split())["cache"] == "miss"
    assert unstarted.reason() == "header early/tuning.h now exists"
    unstarted.run(*KERNELS["plain"].replace("N=4", "N=5").split())
    assert unstarted.reason() == "-DN=5 was -DN=4"


@same_compiler
@each_release
def test_a_stored_cache_keeps_its_origins_and_signers(unstarted, direct, stored):
    shutil.copyfile(stored / "third/cache.db", unstarted.cache / "cache.db")
    origins = Counter(
        (entry["origin"], bool(entry.get("signer"))) for entry in unstarted.json("ls")
    )
    assert origins == {("compiled", False): 1, ("imported", True): ENTRIES - 1}
    trusted = shutil.copyfile(stored / "signed/trusted.pem", unstarted.directory / "trusted.pem")
    assert_hits(unstarted, direct, env={"WARMJIT_TRUSTED_KEYS": str(trusted)})


@same_compiler
@each_release
def test_a_stored_notice_still_condemns_its_result(unstarted, direct, stored):
    shutil.copyfile(stored / "third/notices", unstarted.cache / "notices")
    unstarted.set(BUNDLES=stored / "signed/bundle.wjb")
    assert unstarted.json(*KERNELS["plain"].split())["cache"] == "miss"
    assert_hits(unstarted, direct)


@each_release
def test_a_stored_history_is_followed_to_its_end(unstarted, stored):
    histories = shutil.copytree(stored / "third/histories", unstarted.cache / "warmjit-history")
    run("chmod", "-R", "go=", histories)
    unstarted.set(AHEAD=1, JOBS=ENTRIES)
    for command in HISTORY_START:
        unstarted.run(*command.split())
    until(lambda: unstarted.stats()["entries"] == ENTRIES + 1)
    assert {unstarted.json(*command.split())["cache"] for command in HISTORY_REST} == {"hit"}


@same_compiler
@each_release
def test_a_stored_bundle_is_imported_whole(empty, direct, stored):
    assert empty.json("import", stored / "bundle.wjb")["added"] == ENTRIES
    assert_hits(empty, direct)
    assert empty.stats()["compiles"] == 0


@same_compiler
@each_release
def test_a_stored_bundle_is_read_in_place(empty, direct, stored):
    assert_hits(empty, direct, env={"WARMJIT_BUNDLES": str(stored / "bundle.wjb")})
    assert empty.stats().items() >= {"compiles": 0, "bundle_entries": ENTRIES}.items()


@each_release
def test_a_stored_recording_is_warmed_whole(empty, direct, stored):
    counts = {"compiled": len(RECORDED), "skipped": 0, "failed": 0}
    assert empty.json("warm", stored / "recording").items() >= counts.items()
    assert_hits(empty, direct, RECORDED)


@same_compiler
@each_release
def test_a_stored_shared_directory_is_read_whole(empty, direct, stored, tmp_path):
    shared = shutil.copytree(stored / "later/shared", tmp_path / "shared")
    run("chmod", "-R", "go-w", shared)
    assert_hits(empty, direct, env={"WARMJIT_REMOTE": f"file://{shared}"})
    assert empty.stats().items() >= {"compiles": 0, "remote_entries": ENTRIES}.items()


@same_compiler
@each_release
def test_a_stored_bucket_is_read_whole(unstarted, direct, stored):
    bucket = stored / "third/bucket"
    with MockStore() as server:
        for path in bucket.glob("*/*/*/*"):
            server.objects[str(path.relative_to(bucket))] = Stored(path.read_bytes(), server.now())
        server.connect(unstarted)
        assert_hits(unstarted, direct)
        assert unstarted.stats().items() >= {"compiles": 0, "remote_entries": ENTRIES}.items()


@same_compiler
@needs_mounts
@each_release
def test_a_stored_entry_and_recording_of_ptxas_have_todays_key(daemon, stored):
    """The entry itself is a hit only on a system with the same C library."""
    third = shutil.copytree(stored / "third", daemon.directory / f"third-{stored.name}")
    (now,) = run_with_ptxas(daemon, ASSEMBLE)
    for command in (f"import {third}/ptxas.wjb", f"warm {third}/recording"):
        (then,) = run_with_ptxas(daemon, command)
        assert all(then[field] == now[field] for field in ("key", "name", "compiler", "options"))


@same_compiler
@each_release
def test_a_stored_bundle_with_nvcc_and_triton_is_imported_whole(empty, direct, stored):
    assert empty.json("import", stored / "later/bundle.wjb")["added"] == LATER_ENTRIES
    assert empty.json("verify") == {"entries": LATER_ENTRIES, "damaged": 0, "rebuilt": False}
    assert_hits(empty, direct)


@same_compiler
@each_release
@pytest.mark.parametrize("source", ["REMOTE", "BUNDLES"])
def test_stored_signatures_are_still_trusted(empty, direct, stored, tmp_path, source):
    signed = shutil.copytree(stored / "signed", tmp_path / "signed")
    run("chmod", "-R", "go-w", signed)
    places = {"REMOTE": f"file://{signed}/shared", "BUNDLES": f"{signed}/bundle.wjb"}
    env = {f"WARMJIT_{source}": places[source], "WARMJIT_TRUSTED_KEYS": f"{signed}/trusted.pem"}
    assert_hits(empty, direct, env=env)
    assert empty.stats().items() >= {"compiles": 0, "untrusted_entries": 0}.items()


@each_release
def test_a_stored_entry_of_triton_opens_and_is_not_served(empty, stored):
    """Release 0.2 stored kernels under Triton's own key, so any such kernel may be stale."""
    if not (ROOT / ".deps/triton").exists():
        pytest.skip("Triton has not been fetched")
    empty.run("import", stored / "later/bundle.wjb")
    assert ask_triton(empty) == "Triton gets None\nThe entry has {'k.ptx': b'as stored'}\n"


@each_release
def test_a_stored_recording_of_nvcc_is_warmed(empty, stored):
    assert empty.json("warm", stored / "later/recording")["compiled"] == 1
    assert empty.json("warm", stored / "later/recording")["cached"] == 1


@each_release
@pytest.mark.parametrize("part", ["later", "third"])
def test_a_stored_report_adds_up_as_it_did(daemon, stored, part):
    then = json.loads((stored / part / "report.json").read_text())
    assert then["requests"] and covers(daemon.json("report", stored / part / "report"), then)
