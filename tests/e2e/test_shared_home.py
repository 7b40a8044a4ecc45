"""The store in a network home, which nodes share when WARMJIT_REMOTE is not set."""

import contextlib
import os
import signal
import stat

import pytest
from harness import NOBODY, await_exit, kernel, needs_mounts, run, until, write
from network_home import NetworkHome

COMPILE = ("compile", "k.cu", "--arch", "compute_80")
MEBIBYTE = 1 << 20


@pytest.fixture
def home(request, tmp_path):
    with contextlib.closing(NetworkHome(tmp_path, *getattr(request, "param", ()))) as instance:
        yield instance


@pytest.fixture
def at_home(node, home):
    """Returns a function that makes a node with the network home and no setting for sharing."""

    def make(**settings):
        instance = node(SNAPSHOT_SIZE=0, **{"REMOTE_TIMEOUT": "30s"} | settings)
        instance.env |= home.variables
        return instance

    return make


def outcome(instance, value=1, **variables):
    """Compiles a kernel, checks that there was no warning, and returns "hit" or "miss"."""
    write(instance.directory / "k.cu", kernel("N").source)
    done = instance.run(*COMPILE, f"-DN={value}", "--json", env=variables)
    assert not done.stderr and "remote cache" not in done.stdout
    return "hit" if '"cache": "hit"' in done.stdout else "miss"


def test_nodes_share_through_a_private_directory_though_the_daemon_is_killed(at_home, home):
    first, second = at_home(), at_home()
    first.run("start")
    pid = first.status()["pid"]
    assert outcome(first) == "miss"
    os.kill(pid, signal.SIGKILL)
    await_exit(pid)
    assert stat.S_IMODE(home.store.root.stat().st_mode) == 0o700
    assert outcome(second) == "hit"
    assert second.json("ls")[0]["origin"] == "remote"


def test_xdg_cache_home_says_where(at_home, home):
    assert outcome(at_home(), XDG_CACHE_HOME=f"{home.path}/100%41") == "miss"
    assert [path.name for path in home.exported.iterdir()] == ["100%41"]
    assert outcome(at_home(), XDG_CACHE_HOME=f"{home.path}/100%41") == "hit"


def test_nothing_is_written_to_a_home_that_is_not_to_be_used(at_home, home, tmp_path):
    instance = at_home()
    outcome(instance, 1, HOME=str(home.exported))  # a local home
    outcome(instance, 2, WARMJIT_REMOTE="none")
    outcome(instance, 3, WARMJIT_REMOTE=f"file://{tmp_path}/named")
    assert instance.stats()["remote_errors"] == 0
    outcome(instance, 4, WARMJIT_REMOTE_READ_ONLY="1")
    outcome(instance, 5, HOME=f"{home.path}/missing")
    os.chown(home.exported, NOBODY, NOBODY)
    outcome(instance, 6)
    assert list(home.exported.iterdir()) == []
    assert instance.stats()["compiles"] == 6


@pytest.mark.parametrize("fault", ["owner", "mode"])
def test_a_store_that_another_user_could_write_is_not_read(at_home, home, fault):
    outcome(at_home())
    if fault == "owner":
        os.chown(home.store.root, NOBODY, NOBODY)
    else:
        home.store.root.chmod(0o770)
    other = at_home()
    assert outcome(other) == "miss"
    cause = {"owner": "belongs to another user", "mode": "other users may write"}[fault]
    assert cause in other.run("clear", "--remote", status=3).stderr


def test_a_store_that_has_been_made_readable_is_made_private_again(at_home, home):
    outcome(at_home())
    home.store.root.chmod(0o755)
    assert outcome(at_home()) == "hit"
    assert stat.S_IMODE(home.store.root.stat().st_mode) == 0o700


@pytest.mark.parametrize("home", [("-r",)], indirect=True)
def test_a_read_only_home_costs_no_kernel_and_no_warning(at_home):
    instance = at_home()
    assert [outcome(instance), outcome(instance)] == ["miss", "hit"]
    assert instance.stats()["remote_errors"] > 0


def test_a_hung_home_holds_up_no_hit_and_only_the_first_miss(at_home, home):
    instance = at_home(REMOTE_TIMEOUT="0.5s")
    outcome(instance)
    errors = instance.stats()["remote_errors"]
    home.hang()
    assert outcome(instance) == "hit"
    assert instance.stats()["remote_errors"] == errors
    assert [outcome(instance, value) for value in (2, 3, 4)] == ["miss"] * 3
    assert instance.stats()["remote_errors"] <= errors + 2  # the deadline, and the watchdog
    instance.stop()


def test_a_reply_waits_for_the_upload(warmjit, gate, home):
    warmjit.set(REMOTE_TIMEOUT="600s", REMOTE_LEASE="600s")
    with warmjit.send(gate.kernel(1), home_store=f"{home.path}/store") as connection:
        held = gate.next()
        home.hang()
        gate.open()
        held.release()
        until(lambda: warmjit.stats()["compiles"] and not warmjit.status()["compiling"])
        assert warmjit.status()["pending"] == 1
        home.resume()
        assert connection.answer().cache == "miss"
        assert len(list(home.exported.glob("store/1/*/*/*"))) == 1  # the entry, and no lease


def test_the_wait_for_an_upload_is_bounded(warmjit, gate, home):
    warmjit.set(REMOTE_TIMEOUT="0.5s")
    with warmjit.send(gate.kernel(1), home_store=f"{home.path}/store") as connection:
        held = gate.next()
        home.hang()
        gate.open()
        held.release()
        assert connection.answer().cache == "miss"


def plant(store, shard, count, size):
    """Adds `count` sparse entries to `shard`, and returns their paths, the oldest first."""
    paths = [store.root / f"1/{shard}/{shard}{n:062x}/{0:064x}" for n in range(count)]
    for age, path in enumerate(paths):
        path.parent.mkdir(parents=True)
        path.touch()
        os.truncate(path, size)
        os.utime(path, (age, age))
    return paths


@pytest.mark.parametrize(("count", "size", "kept"), [(300, 1, 223), (40, MEBIBYTE, 27)])
def test_an_upload_trims_its_part_of_the_store(at_home, home, count, size, kept):
    """A 32nd of the store may hold 256 entries and 32 MiB, and a trim leaves an eighth free."""
    outcome(at_home())
    (entry,) = home.store.root.glob("1/*/*/*")
    (tally,) = home.store.root.glob("added.*")
    planted = plant(home.store, entry.parts[-3], count, size)
    for added, expected in ((30, count), (31, kept)):
        entry.unlink()
        os.truncate(tally, added)
        assert outcome(at_home()) == "miss"
        assert [path for path in planted if path.exists()] == planted[-expected:]
    assert entry.exists() and tally.stat().st_size == 0


def test_a_fetch_marks_an_old_entry_as_used(at_home, home):
    outcome(at_home())
    (entry,) = home.store.root.glob("1/*/*/*")
    os.utime(entry, (1, 1))
    assert outcome(at_home()) == "hit"
    assert entry.stat().st_mtime > 1


def test_clear_gives_a_fresh_start(at_home, home):
    instance = at_home()
    assert instance.json("clear", "--remote")["removed_entries"] == 0
    outcome(instance)
    instance.run("clear", env={"WARMJIT_REMOTE_READ_ONLY": "1"})
    assert outcome(instance) == "hit"
    assert f"Also emptied {home.path}/.cache/warmjit/shared" in instance.run("clear").stdout
    assert outcome(instance) == "miss"
    assert instance.json("gc", "--remote")["entries"] == 1
    assert instance.json("gc", "--remote", "--max-size", "0")["removed_entries"] == 1
    outcome(instance, 2)
    assert instance.json("clear", "--remote")["removed_entries"] == 1
    assert (home.store.count(), outcome(instance, 2)) == (0, "hit")


def test_status_and_doctor_say_what_is_shared(at_home, home):
    instance = at_home()
    outcome(instance)
    assert f"{home.path}/.cache/warmjit/shared, by default" in instance.run("status").stdout
    said = instance.run("status", env={"WARMJIT_UPSTREAM": "redis://me:secret@site"}).stdout
    assert "; upstream redis://site\n" in said
    home.store.root.chmod(0o770)
    assert "none: other users may write" in instance.run("doctor").stdout
    home.hang()
    assert "did not answer in time" in instance.run("status").stdout


@needs_mounts
def test_uploads_leave_room_in_a_small_home(node, tmp_path):
    (tmp_path / "exported").mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=100M", "tmpfs", tmp_path / "exported")
    try:
        with contextlib.closing(NetworkHome(tmp_path)) as home:
            instance = node(SNAPSHOT_SIZE=0, REMOTE_TIMEOUT="30s")
            instance.env |= home.variables
            assert [outcome(instance, value) for value in (1, 2)] == ["miss"] * 2
            instance.stop()
            assert home.store.count() == 0
    finally:
        run("umount", "--lazy", tmp_path / "exported")


@needs_mounts
def test_a_store_that_meets_a_quota_gives_half_of_its_room_back(node, tmp_path):
    """A file system with few inodes stands in for the quota."""
    (tmp_path / "exported").mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=1G,nr_inodes=200", "tmpfs", tmp_path / "exported")
    try:
        with contextlib.closing(NetworkHome(tmp_path)) as home:
            instance = node(SNAPSHOT_SIZE=0, REMOTE_TIMEOUT="30s")
            instance.env |= home.variables
            outcome(instance)
            planted = plant(home.store, "ab", 39, 1000)
            for number in range(os.statvfs(home.exported).f_ffree):
                (home.exported / f"mine.{number}").touch()
            assert outcome(instance, 2) == "miss"
            instance.stop()
            assert not planted[0].exists() and planted[-1].exists()
            assert home.store.count() <= 20
    finally:
        run("umount", "--lazy", tmp_path / "exported")


def test_clear_says_that_it_could_not_empty_the_store(at_home, home):
    instance = at_home()
    outcome(instance)
    home.store.root.chmod(0o770)
    assert "shared is not: other users may write" in instance.run("clear", status=3).stderr


def test_the_lease_of_a_job_that_was_killed_long_ago_costs_no_wait(at_home, home):
    outcome(at_home())
    (entry,) = home.store.root.glob("1/*/*/*")
    entry.unlink()
    for name in ("lease.0", f"alive.0.1.{600_000:x}.1"):
        os.utime(write(entry.with_name(name), ""), (1e9, 1e9))
    later = at_home(REMOTE_WAIT="1s")
    assert (outcome(later), later.stats()["remote_waits"]) == ("miss", 0)


def test_a_fetched_hit_saves_its_compile_less_its_wait(at_home):
    outcome(at_home())
    other = at_home()
    assert outcome(other) == "hit"
    fetched = other.stats()["saved_ns"]
    assert outcome(other) == "hit"
    assert fetched < other.stats()["saved_ns"] - fetched
