"""WARMJIT_REMOTE=file://, on a local file system and through a caching FUSE mount for each node."""

import contextlib
import errno
import os
import shutil
import signal
import stat
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from containers import as_another_user, unshared, within
from harness import (
    NOBODY,
    await_exit,
    bulky,
    kernel,
    needs_mounts,
    needs_root,
    run,
    shared_library,
    until,
    write,
)

# These timeouts are longer than any test, so a node never refreshes what its mount has cached.
CACHING = "attr_timeout=600,entry_timeout=600,negative_timeout=600"
COMPILE = ("compile", "k.cu", "--arch", "sm_80")


class Server:
    """A shared directory. With `caching`, each call of url() makes a mount for a new node."""

    def __init__(self, place, caching):
        self.exported = place / "exported"
        self.exported.mkdir()
        self.root = self.exported / "kernels"
        self.mounts = {}
        self._caching = caching

    def url(self):
        if not self._caching:
            return f"file://{self.root}"
        point = self.exported.with_name(f"mount{len(self.mounts)}")
        point.mkdir()
        command = ["bindfs", "-f", "-o", CACHING, self.exported, point]
        self.mounts[point] = subprocess.Popen(command)
        until(point.is_mount)
        return f"file://{point}/kernels"

    def files(self, pattern="*"):
        return sorted(self.root.glob(f"1/*/*/{pattern}"))

    def close(self):
        for point, process in self.mounts.items():
            process.send_signal(signal.SIGCONT)
            run("umount", "--lazy", point)
            process.wait()


def serve(place, caching):
    if caching and (os.geteuid() or not shutil.which("bindfs") or not os.path.exists("/dev/fuse")):
        pytest.skip("it takes root, FUSE and bindfs")
    with contextlib.closing(Server(place, caching)) as server:
        yield server


@pytest.fixture(params=[False, True], ids=["local", "caching"])
def server(request, tmp_path):
    yield from serve(tmp_path, request.param)


@pytest.fixture
def local(tmp_path):
    yield from serve(tmp_path, False)


@pytest.fixture
def caching(tmp_path):
    yield from serve(tmp_path, True)


def ask(instance, request, url, **fields):
    with instance.send(request, remote=url, **fields) as connection:
        return connection.reply()


def publish(instance, url, *requests):
    """Compiles `requests` into the store at `url`. Stopping the daemon waits for the uploads."""
    assert [instance.compile(each, remote=url).cache for each in requests] == ["miss"] * len(
        requests
    )
    instance.stop()


def test_sixteen_nodes_of_eight_ranks_compile_each_kernel_once(node, server, installed):
    # The time-outs are for a test machine that sixteen daemons have overloaded.
    settings = {"JOBS": 2, "REMOTE_TIMEOUT": "30s", "REMOTE_LEASE": "60s", "SNAPSHOT_SIZE": 0}
    nodes = {node(**settings): server.url() for _ in range(16)}
    expected = {request: installed.compile(request) for request in map(kernel, range(4))}
    for each in nodes:
        each.run("start")
    with contextlib.ExitStack() as stack:
        asked = [
            (request, stack.enter_context(each.send(request, remote=url)))
            for request in expected
            for each, url in nodes.items()
            for _ in range(8)
        ]
        answers = [(request, connection.answer()) for request, connection in asked]
    assert all(answer == expected[request] for request, answer in answers)
    assert Counter(answer.cache for _, answer in answers)["miss"] == 4
    totals = sum((Counter(each.stats()) for each in nodes), Counter())
    assert (totals["compiles"], totals["remote_errors"], totals["remote_entries"]) == (4, 0, 60)
    until(lambda: len(server.files()) == 4)


def test_a_node_that_remembers_an_absence_still_finds_the_entry(warmjit, node, caching, tmp_path):
    request = kernel("V", '#include "v.h"', cwd=tmp_path)
    early, url = node(), caching.url()
    write(tmp_path / "v.h", "#define V 1\n")
    assert early.compile(request, remote=url, remote_read_only=True).cache == "miss"
    write(tmp_path / "v.h", "#define V 2\n")
    publish(warmjit, caching.url(), request)
    assert not Path(url.removeprefix("file://")).exists()  # the mount has cached the absence
    assert early.compile(request, remote=url).cache == "hit"


@contextlib.contextmanager
def holder_and_waiter(holder, waiter, gate, server, value=1):
    """Holds a compile on the node `holder`, while the node `waiter` waits for the same kernel."""
    with holder.send(gate.kernel(value), remote=server.url()) as first:
        held = gate.next()
        with waiter.send(gate.kernel(value), remote=server.url()) as second:
            until(lambda: waiter.stats()["remote_waits"])
            yield held, first, second


def test_lookups_that_queue_for_a_slow_server_fetch_an_entry_once(warmjit, gate, node, caching):
    waiter = node(REMOTE_TIMEOUT="30s")
    with holder_and_waiter(warmjit, waiter, gate, caching) as (held, first, second):
        point, mount = list(caching.mounts.items())[-1]
        mount.send_signal(signal.SIGSTOP)
        second.close()
        until(lambda: not waiter.status()["pending"])
        with waiter.send(gate.kernel(1), remote=f"file://{point}/kernels") as third:
            gate.open()
            held.release()
            expected = first.answer()
            warmjit.stop()
            mount.send_signal(signal.SIGCONT)
            assert third.answer() == expected
    assert (waiter.stats()["remote_entries"], waiter.stats()["compiles"]) == (1, 0)


def test_a_rank_that_comes_during_the_compile_leaves_the_server_alone(warmjit, gate, local):
    warmjit.set(REMOTE_LEASE="600s")
    with warmjit.send(gate.kernel(1), remote=local.url()) as first:
        held = gate.next()
        local.root.chmod(0o777)  # any look at the directory would now cause a warning
        with warmjit.send(gate.kernel(1), remote=local.url()) as late:
            until(lambda: warmjit.status()["pending"] == 2)
            gate.open()
            held.release()
            replies = [first.reply(), late.reply()]
    assert [each["cache"] for each in replies] == ["miss", "joined"]
    assert not any(each.get("warning") for each in replies)


def test_a_lease_lasts_while_it_is_renewed_whatever_the_clocks_say(warmjit, gate, node, server):
    warmjit.set(REMOTE_LEASE="2s")
    if os.geteuid() == 0:
        warmjit.launcher = ("unshare", "--time", "--monotonic", "9000000", "--fork")
    waiter = node(REMOTE_LEASE="0.1s")
    with holder_and_waiter(warmjit, waiter, gate, server) as (held, first, second):
        beats = set()
        for path in server.files("lease.*"):
            os.utime(path, (1, 1))
        until(lambda: beats.update(server.files("alive.*")) or len(beats) > 6)
        gate.open()
        held.release()
        answer = second.answer()
        assert (answer.cache, answer) == ("joined", first.answer())


def test_all_the_leases_of_a_killed_node_cost_one_wait(warmjit, gate, node, server, installed):
    warmjit.set(REMOTE_LEASE="2s")
    url, waiter, waiters_url = server.url(), node(), server.url()
    with warmjit.send(gate.kernel(1), remote=url), warmjit.send(gate.kernel(2), remote=url):
        held = [gate.next(), gate.next()]
        gate.open()
        os.kill(pid := warmjit.status()["pid"], signal.SIGKILL)
        await_exit(pid)
    for path in server.files():
        os.utime(path, (2**33, 2**33))
    # The two heartbeats may be up to one renewal apart, so the later goes first.
    for value in (2, 1):
        answer = waiter.compile(gate.kernel(value), remote=waiters_url)
        assert (answer.cache, answer) == ("miss", installed.compile(gate.kernel(value)))
    assert 1 <= waiter.stats()["remote_waits"] <= 2
    waiter.stop()
    assert [len(path.name) for path in server.files()] == [64, 64]
    for each in held:
        each.connection.close()


def test_a_compile_error_reaches_every_node_and_leaves_nothing(warmjit, gate, node, server):
    with holder_and_waiter(warmjit, node(), gate, server, "nope") as (held, first, second):
        gate.open()
        held.release()
        assert first.answer() == second.answer()
    until(lambda: not list(server.root.glob("1/*/*")))


@pytest.mark.parametrize("damage", ["cut", "empty", "zeros", "another's", "pipe"])
def test_a_damaged_entry_is_compiled_again_and_replaced(warmjit, node, local, installed, damage):
    publish(warmjit, local.url(), kernel(1), kernel(2))
    texts = {path: path.read_bytes() for path in local.files()}
    for (path, own), other in zip(texts.items(), reversed(texts.values()), strict=True):
        path.unlink()
        if damage == "pipe":
            os.mkfifo(path)
        else:
            path.write_bytes(
                {"cut": own[:-9], "empty": b"", "zeros": bytes(len(own))}.get(damage, other)
            )
    second = node()
    reply = ask(second, kernel(1), local.url())
    assert reply["outputs"] == installed.compile(kernel(1)).outputs
    assert reply["cache"] == "miss" and b"damaged" in reply["warning"]
    second.stop()
    assert node().compile(kernel(1), remote=local.url()).cache == "hit"


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [
        (f"{errno.ESTALE} once", "hit"),
        (errno.ESTALE, "miss"),
        (errno.EIO, "miss"),
        (errno.EDQUOT, "miss"),
    ],
)
def test_a_server_that_fails_calls_fails_no_kernel(
    warmjit, node, local, installed, tmp_path, fault, outcome
):
    publish(warmjit, local.url(), kernel(1))
    library = shared_library("flaky_server.c", tmp_path / "flaky.so")
    reader = node()
    faults = {"FAULT": write(tmp_path / "fault", str(fault)), "FAULT_UNDER": local.root}
    preload = f"{warmjit.shim_env.get('LD_PRELOAD', '')} {library}"
    daemon = warmjit.program.with_name("warmjitd")
    run(daemon, "--detach", env=reader.env | faults | {"LD_PRELOAD": preload})
    for value, expected in ((1, outcome), (2, "miss")):
        answer = reader.compile(kernel(value), remote=local.url())
        assert (answer.cache, answer) == (expected, installed.compile(kernel(value)))
    reader.stop()
    assert len(local.files()) == (2 if outcome == "hit" else 1)
    log = (reader.cache / "daemon.log").read_text()
    assert ("doing without" not in log) if outcome == "hit" else (os.strerror(fault) in log)


@needs_mounts
def test_a_full_file_system_still_serves_what_it_has(warmjit, tmp_path):
    write(tmp_path / "k.cu", bulky(1).source)
    script = """mkdir dir; mount -t tmpfs -o size=256k,mode=700 none dir
        compile() { "$0" compile k.cu --arch sm_80 --json -DN=$1 | grep '"cache"'; "$0" stop; }
        compile 1; cat /dev/zero >dir/filler 2>/dev/null || true
        "$0" clear >/dev/null; compile 1; compile 2; find dir/1 -type f | wc -l"""
    env = warmjit.env | {"WARMJIT_REMOTE": f"file://{tmp_path}/dir"}
    said = run("unshare", "-m", "sh", "-ec", script, warmjit.program, cwd=tmp_path, env=env)
    assert said.replace('"cache":', "").split() == ['"miss",', '"hit",', '"miss",', "1"]
    assert "No space left" in (warmjit.cache / "daemon.log").read_text()


def test_a_hung_server_costs_one_wait_and_holds_up_no_exit(warmjit, caching):
    warmjit.set(REMOTE_TIMEOUT="0.2s")
    url = caching.url()
    (mount,) = caching.mounts.values()
    mount.send_signal(signal.SIGSTOP)
    with warmjit.connect() as clock:
        for value in range(3):
            reply = ask(warmjit, kernel(value), url)
            assert reply["cache"] == "miss" and b"did not answer in time" in reply["warning"]
            until(lambda: clock.ask("status")["uptime_ns"] > (value + 1) * 1.2e9)  # noqa: B023
    assert warmjit.stats()["remote_errors"] == 1
    assert "0  to the remote cache; remote errors: 1\n" in warmjit.run("stats").stdout
    pid = warmjit.status()["pid"]
    warmjit.stop()
    await_exit(pid)


def test_a_server_that_comes_back_is_used_again(warmjit, caching):
    warmjit.set(REMOTE_TIMEOUT="0.2s")
    url = caching.url()
    (mount,) = caching.mounts.values()
    mount.send_signal(signal.SIGSTOP)
    assert ask(warmjit, kernel(0), url)["warning"]
    mount.send_signal(signal.SIGCONT)
    values = iter(range(1, 10**6))
    until(lambda: ask(warmjit, kernel(next(values)), url) and caching.files())


@pytest.mark.parametrize("mode", [0o700, 0o755, 0o770, 0o2770, 0o3775])
def test_modes_follow_the_directorys_own(warmjit, local, mode):
    local.root.mkdir()
    if os.geteuid() == 0:
        os.chown(local.root, -1, NOBODY)
    local.root.chmod(mode)
    warmjit.run("start", umask=0o077 if mode & 0o077 else 0)
    publish(warmjit, local.url(), kernel(1))
    found = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in local.root.rglob("*")}
    assert found == {(True, mode), (False, mode & 0o666)}
    assert {path.stat().st_gid for path in local.root.rglob("*")} == {local.root.stat().st_gid}


@needs_root
@pytest.mark.parametrize(("mode", "writes"), [(0o2770, True), (0o755, False)])
def test_another_user_shares_the_directory_or_only_reads(warmjit, build, mode, writes):
    with as_another_user(warmjit, build, NOBODY, NOBODY) as other:
        home = other.directory
        write(home / "k.cu", kernel("N").source)
        (home / "dir").mkdir()
        os.chown(home / "dir", 0, NOBODY if writes else 0)
        (home / "dir").chmod(mode)
        for each in (warmjit, other):
            each.set(REMOTE=f"file://{home}/dir")
        warmjit.run(*COMPILE, "-DN=1", "-o", "-", cwd=home)
        warmjit.stop()

        assert other.json(*COMPILE, "-DN=1")["cache"] == "hit"
        said = other.run(*COMPILE, "-DN=2").stderr
        assert said == "" if writes else "set WARMJIT_REMOTE_READ_ONLY=1" in said
        assert other.run(*COMPILE, "-DN=3", env={"WARMJIT_REMOTE_READ_ONLY": "1"}).stderr == ""
        other.stop()
        outcomes = [warmjit.json(*COMPILE, f"-DN={n}", cwd=home)["cache"] for n in (2, 3)]
        assert outcomes == ["hit" if writes else "miss", "miss"]
        warmjit.stop()


@pytest.mark.parametrize("mode", [0o777, 0o1777, 0o702])
def test_a_directory_that_anyone_may_write_is_refused(warmjit, node, local, mode):
    publish(warmjit, local.url(), kernel(1))
    local.root.chmod(mode)
    other = node(REMOTE=local.url())
    reply = ask(other, kernel(1), local.url())
    assert reply["cache"] == "miss" and b"anyone may write" in reply["warning"]
    assert "chmod o-w" in other.run("doctor", status=3).stdout
    assert "anyone may write" in other.run("gc", "--remote", "--max-size", "0", status=3).stderr


@pytest.mark.parametrize("is_link", [False, True], ids=["anyone may write", "a link"])
def test_an_entry_that_cannot_be_trusted_counts_as_damaged(warmjit, node, local, tmp_path, is_link):
    publish(warmjit, local.url(), kernel(1))
    (entry,) = local.files()
    if is_link:
        entry.symlink_to(entry.rename(tmp_path / "elsewhere"))
    else:
        entry.chmod(0o666)
    first = node()
    reply = ask(first, kernel(1), local.url())
    assert reply["cache"] == "miss" and b"removed a damaged entry" in reply["warning"]
    first.stop()
    reply = ask(node(), kernel(1), local.url())
    assert reply["cache"] == "hit" and not reply["warning"]


def test_the_directory_is_made_private_and_only_by_a_writer(warmjit, local):
    reply = ask(warmjit, kernel(1), local.url(), remote_read_only=True)
    assert b"No such file" in reply["warning"] and not local.root.exists()
    assert not ask(warmjit, kernel(2), local.url())["warning"]
    assert stat.S_IMODE(local.root.stat().st_mode) == 0o700


@pytest.mark.parametrize("name", ["a b", "12:30", "50%", "x?y#z", "é\udcff", "a\nb", "$'\"\\"])
def test_the_path_may_have_any_character(warmjit, node, tmp_path, name):
    (tmp_path / name).mkdir()
    directory = tmp_path / name / "dir"
    publish(warmjit, b"file://" + os.fsencode(directory), kernel(1))
    assert list(directory.glob("1/*/*/*"))
    assert node().compile(kernel(1), remote=f"{directory.as_uri()}/").cache == "hit"


@pytest.mark.parametrize(("spelling", "meant"), [("a%20b", "a b"), ("a%2520b", "a%20b")])
def test_an_escape_is_decoded_whichever_directories_exist(warmjit, tmp_path, spelling, meant):
    for name in ("a b", "a%20b", "a%2520b"):
        (tmp_path / name).mkdir()
    publish(warmjit, f"file://{tmp_path}/{spelling}/dir", kernel(1))
    assert [path.parent.name for path in tmp_path.glob("a*b/dir")] == [meant]
    env = {"WARMJIT_REMOTE": f"file://{tmp_path}/{spelling}/dir"}
    assert warmjit.json("clear", "--remote", env=env)["removed_entries"] == 1


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("file:///a%00b", "write %25 for a percent sign"),
        ("file://dir", "no absolute path"),
        ("file://", "no absolute path"),
        ("file://~/dir", "no absolute path"),
        ("/scratch/dir", "does not start with file://"),
        ("file:///" + "x" * 5000, "too long"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_address_is_refused(warmjit, url, cause):
    assert cause in warmjit.run("run", "true", env={"WARMJIT_REMOTE": url}, status=2).stderr


def test_gc_removes_the_least_recently_used_and_nothing_foreign(warmjit, node, local):
    warmjit.set(REMOTE=local.url())
    paths = []
    for seed in range(4):
        publish(warmjit, local.url(), bulky(seed))
        (new,) = set(local.files()) - set(paths)
        os.utime(new, (1000 + seed, 1000 + seed))
        paths.append(new)
    os.utime(paths[0], (2000, 1000))  # the oldest entry, but the most recently read
    foreign = [local.root / "notes", paths[1].with_name("notes"), local.root / "1/x/y/z"]
    fresh, abandoned = paths[0].with_name("new.1.1"), paths[0].with_name("new.1.2")
    for path in (*foreign, fresh, abandoned):
        write(path, "text")
    os.utime(abandoned, (1, 1))

    limit = sum(paths[kept].stat().st_size for kept in (0, 3))
    done = warmjit.json("gc", "--remote", "--max-size", str(limit))
    assert (done["removed_entries"], done["entries"], done["bytes"]) == (2, 2, limit)
    assert all(path.exists() for path in (*foreign, fresh, paths[0], paths[3]))
    assert not abandoned.exists() and not paths[2].parent.exists()
    assert warmjit.stats()["entries"] == 4
    assert node().compile(bulky(3), remote=local.url()).cache == "hit"
    os.utime(paths[3])
    assert warmjit.run("gc", "--remote", "--older-than", "1d").stdout.startswith("Removed 1 entry")


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        ((), {}, "needs --max-size or --older-than"),
        (("--max-size=1M",), {"WARMJIT_REMOTE": ""}, "needs WARMJIT_REMOTE=file:"),
        (("--max-size=1M",), {"WARMJIT_REMOTE": "redis://127.0.0.1"}, "a limit of its own"),
        (("--max-size=1M",), {"WARMJIT_REMOTE_READ_ONLY": "1"}, "READ_ONLY is on"),
        (("--max-size=1M",), {}, "No such file"),
    ],
)
def test_gc_says_what_it_lacks(warmjit, local, arguments, variables, cause):
    env = {"WARMJIT_REMOTE": local.url()} | variables
    assert cause in warmjit.run("gc", "--remote", *arguments, env=env, status=2).stderr


def test_gc_may_run_while_jobs_do(warmjit, node, server, installed):
    warmjit.set(REMOTE=server.url())
    server.root.mkdir()
    nodes = {node(): server.url() for _ in range(2)}
    script = 'while [ ! -e done ]; do "$0" gc --remote --max-size 0 >/dev/null || exit; done'
    with within(warmjit, ("sh", "-c", script)).spawn() as collector:
        try:
            for request in map(kernel, range(20)):
                for each, url in nodes.items():
                    assert each.compile(request, remote=url) == installed.compile(request)
        finally:
            write(warmjit.directory / "done", "")
        assert collector.communicate() == (b"", b"") and collector.returncode == 0
    assert warmjit.json("gc", "--remote", "--max-size", "0")["bytes"] == 0


@needs_mounts
def test_the_containers_of_a_node_send_one_waiter_between_them(
    warmjit, gate, node, local, tmp_path
):
    write(tmp_path / "k.cu", kernel(1).source)
    warmjit.set(REMOTE=local.url(), PATIENCE="60s")
    other, arguments = node(), (*COMPILE, "--", gate.option)
    ranks = [warmjit.spawn(*arguments)]
    held = gate.next()
    ranks += [within(other, unshared()).spawn(*arguments) for _ in range(4)]
    stats = until(lambda: (s := other.stats())["node_waits"] + s["remote_waits"] == 4 and s)
    gate.open()
    held.release()
    assert [rank.communicate() for rank in ranks] == [(b"", b"")] * 5
    assert stats["remote_waits"] == 1 and other.stats()["compiles"] == 0
