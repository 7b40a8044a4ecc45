"""Tests where histories are kept, who can read them, and how they reach a new node."""

import contextlib
import os
import shutil
import stat
from pathlib import Path

import pytest
from driven_program import Program, run_program
from harness import NOBODY, kernel, needs_root, run, shared_library, until, write
from network_home import NetworkHome
from stores import SharedDirectory

HISTORIES = "warmjit-history"


@pytest.fixture(autouse=True)
def two_slots(warmjit):
    warmjit.set(AHEAD=1, JOBS=2)


def kernels(count=3, arch=80, first=0):
    return [kernel(first + i, options=(f"-arch=compute_{arch}",)) for i in range(count)]


def histories(parent):
    return sorted((parent / HISTORIES).glob("*"))


def make_store(path, mode=0o700):
    path.mkdir()
    path.chmod(mode)
    return SharedDirectory(path)


def run_and_stop(warmjit, requests, **fields):
    answers = run_program(warmjit, requests, **fields)
    warmjit.stop()
    return answers


def test_a_history_is_private_and_holds_no_variable(warmjit):
    run_and_stop(warmjit, kernels(), environment=["NVRTC_TOKEN=hush-hush"])
    (history,) = histories(warmjit.cache)
    assert stat.S_IMODE(history.parent.stat().st_mode) == 0o700
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
    compressed = history.read_bytes().partition(b"\x28\xb5\x2f\xfd")
    (warmjit.directory / "body.zst").write_bytes(b"".join(compressed[1:]))
    body = run("zstdcat", warmjit.directory / "body.zst", errors="replace")
    assert "*p = 2" in body and "hush-hush" not in body


def test_each_run_of_a_program_replaces_one_file(warmjit):
    for arch in (80, 80, 90):
        run_and_stop(warmjit, kernels(2, arch))
    assert len(histories(warmjit.cache)) == 1


def test_a_program_that_is_killed_with_its_daemon_leaves_a_history(warmjit):
    with Program(warmjit) as program:
        for request in kernels(2):
            program.compile(request)
        until(lambda: any(path.suffix == ".part" for path in histories(warmjit.cache)))
        os.kill(warmjit.status()["pid"], 9)
    warmjit.run("start")
    with Program(warmjit) as program:
        program.compile(kernels(1, 90)[0])
        until(lambda: warmjit.stats()["ahead_compiles"] == 1)


def test_the_oldest_histories_make_way(warmjit):
    (warmjit.cache / HISTORIES).mkdir(mode=0o700)
    for age in range(70):
        path = warmjit.cache / HISTORIES / f"{age:016x}.0"
        with path.open("wb") as file:
            file.truncate(3 << 20 if age < 8 else 1)
        os.utime(path, (0, 1000 - age))
    run_and_stop(warmjit, kernels(2))
    kept = histories(warmjit.cache)
    assert [path.name for path in kept if path.suffix == ".0"] == [f"{i:016x}.0" for i in range(5)]
    for path in kept:
        os.truncate(path, 1)
    for age in range(70):
        (warmjit.cache / HISTORIES / f"{age:016x}.1").touch()
    run_and_stop(warmjit, kernels(2, first=5))
    assert len(histories(warmjit.cache)) == 64


def test_a_damaged_history_is_replaced(warmjit):
    run_and_stop(warmjit, kernels(2))
    (history,) = histories(warmjit.cache)
    intact = history.read_bytes()
    history.write_bytes(intact[:-5] + bytes([intact[-5] ^ 1]) + intact[-4:])
    assert [answer.cache for answer in run_and_stop(warmjit, kernels(2, 90))] == ["miss", "miss"]
    with Program(warmjit) as program:
        program.compile(kernels(1, 86)[0])
        until(lambda: warmjit.stats()["ahead_compiles"] == 1)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda history: history.chmod(0o620),
        lambda history: history.parent.chmod(0o770),
        pytest.param(lambda history: os.chown(history, NOBODY, -1), marks=needs_root),
        pytest.param(lambda history: os.chown(history.parent, NOBODY, -1), marks=needs_root),
    ],
)
def test_a_history_that_another_user_could_have_written_is_not_followed(warmjit, spoil):
    run_and_stop(warmjit, kernels(2))
    spoil(histories(warmjit.cache)[0])
    assert [answer.cache for answer in run_program(warmjit, kernels(2, 90))] == ["miss", "miss"]


def test_a_new_node_fetches_a_known_programs_entries_ahead(warmjit, node, tmp_path):
    store = make_store(tmp_path / "store")
    expected = run_and_stop(warmjit, kernels(5), remote=store.url)
    new = node()
    with Program(new, remote=store.url) as program:
        program.compile(kernels(1)[0])
        until(lambda: new.stats()["remote_entries"] == 5)
        assert [program.compile(request) for request in kernels(5)] == expected
    assert new.stats()["compiles"] == 0


def has_file_open(pid, directory):
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if descriptor.readlink().parent == directory:
                return True
    return False


@pytest.mark.parametrize("stuck_call", ["fetch", "lease"])
def test_a_predictions_call_that_hangs_holds_up_no_request(warmjit, node, tmp_path, stuck_call):
    """The file server hangs only for the key of the second kernel, which is predicted."""
    store = make_store(tmp_path / "store")
    first, predicted, stored, unknown = kernels(4)
    warmjit.compile(predicted, remote=store.url)
    warmjit.stop()
    (key_directory,) = store.root.glob("1/*/*")
    run_and_stop(warmjit, [first, predicted], remote=store.url)
    warmjit.compile(stored, remote=store.url)
    warmjit.stop()
    if stuck_call == "lease":
        shutil.rmtree(key_directory)

    new = node(REMOTE_TIMEOUT="10m")
    hang = write(tmp_path / "fault", "hang")
    library = shared_library("flaky_server.c", tmp_path / "flaky.so")
    preload = f"{warmjit.shim_env.get('LD_PRELOAD', '')} {library}"
    faults = {"FAULT": hang, "FAULT_UNDER": key_directory, "LD_PRELOAD": preload}
    run(warmjit.program.with_name("warmjitd"), "--detach", env=new.env | faults)
    try:
        with Program(new, remote=store.url) as program:
            program.compile(first)
            until(lambda: has_file_open(new.status()["pid"], key_directory))
            assert new.compile(stored, remote=store.url, no_ahead=True).cache == "hit"
            assert new.compile(unknown, remote=store.url, no_ahead=True).cache == "miss"
            assert has_file_open(new.status()["pid"], key_directory)
            assert new.stats()["remote_errors"] == 0
    finally:
        hang.unlink()


@pytest.mark.parametrize("mode", [0o750, 0o770, 0o701])
def test_no_history_goes_to_a_directory_that_others_can_enter(warmjit, tmp_path, mode):
    store = make_store(tmp_path / "store", mode)
    run_and_stop(warmjit, kernels(2), remote=store.url)
    assert store.count() == 2 and [path.name for path in store.root.iterdir()] == ["1"]


def test_no_history_goes_to_a_store_that_is_only_read(warmjit, tmp_path):
    store = make_store(tmp_path / "store")
    run_and_stop(warmjit, kernels(2), remote=store.url, remote_read_only=True)
    assert not list(store.root.iterdir())


def test_another_programs_store_gets_no_private_history(warmjit, tmp_path):
    """A program without a store ends with a kernel that a running program has asked for too."""
    store = make_store(tmp_path / "store")
    with Program(warmjit, remote=store.url) as sharing:
        sharing.compile(kernels(2)[1])
        run_program(warmjit, kernels(2))
    warmjit.stop()
    assert histories(warmjit.cache) and not histories(store.root)


def test_the_home_carries_histories_beside_a_server(warmjit, node, redis, tmp_path):
    home = NetworkHome(tmp_path)
    try:
        fields = {"remote": redis.url, "home_store": f"{home.path}/.cache/warmjit/shared"}
        run_and_stop(warmjit, kernels(), **fields)
        assert len(histories(home.store.root)) == 1 and home.store.count() == 0
        assert redis("dbsize") in (3, ["3"], "3")
        new = node()
        with Program(new, **fields) as program:
            program.compile(kernels(1)[0])
            until(lambda: new.stats()["remote_entries"] == 3)
        new.run("clear", env=home.variables | {"WARMJIT_REMOTE": redis.url})
        assert not histories(home.store.root)

        home.hang()
        assert run_and_stop(node(REMOTE_TIMEOUT="100ms"), kernels(2, 90), **fields)[1].status == 0
    finally:
        home.close()


def test_another_programs_kernels_are_not_uploaded(warmjit, tmp_path):
    """A private program and a program that shares its results begin with the same kernel."""
    team = make_store(tmp_path / "team", 0o770)
    run_and_stop(warmjit, kernels())
    with Program(warmjit, remote=team.url) as program:
        program.compile(kernels(1, 90)[0])
        until(lambda: warmjit.stats()["ahead_compiles"] == 2)
        assert team.count() == 1
        assert program.compile(kernels(2, 90)[1]).cache == "hit"
        assert team.count() == 2
    warmjit.stop()
    assert team.count() == 2


@pytest.mark.parametrize("flags", [(), ("--remote",)])
def test_clear_removes_histories(warmjit, tmp_path, flags):
    store = make_store(tmp_path / "store")
    run_and_stop(warmjit, kernels(2), remote=store.url)
    assert histories(store.root) and histories(warmjit.cache)
    warmjit.run("clear", *flags, env={"WARMJIT_REMOTE": store.url})
    assert not histories(store.root)
    assert bool(histories(warmjit.cache)) == bool(flags)


def test_clear_also_drops_the_requests_of_a_running_program(warmjit):
    with Program(warmjit) as program:
        for request in kernels(2):
            program.compile(request)
        warmjit.run("clear")
    warmjit.stop()
    assert not histories(warmjit.cache)
