"""The daemon and a worker start when a program loads its compiler, before the first compile."""

import contextlib
import fcntl
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import PATIENCE, PROGRAMS, cc, kernel, until, write
from processes import daemon_at
from wire import RefusedError, compile_body, socket_path

pytestmark = pytest.mark.usefixtures("sanitizer_runtime")


@contextlib.contextmanager
def loaded(warmjit, library=None, before="", **options):
    """Runs a program that has loaded a compiler. Gives a function that evaluates a line there."""
    command = (sys.executable, PROGRAMS / "loads_then_waits.py", library or warmjit.library, before)
    with warmjit.spawn("run", *command, stdin=subprocess.PIPE, text=True, **options) as program:

        def evaluate(line):
            print(line, file=program.stdin, flush=True)
            return program.stdout.readline().strip()

        assert program.stdout.readline() == "loaded\n"
        yield evaluate
        assert program.communicate(timeout=PATIENCE) == ("", "") and program.returncode == 0


def await_daemon(warmjit):
    """Sends no frame, since any frame would keep the daemon running."""
    return until(lambda: warmjit.cache.exists() and daemon_at(socket_path(warmjit.cache)))


def workers(warmjit):
    return [toolchain["pid"] for toolchain in warmjit.status()["workers"]]


@pytest.mark.first_use
def test_the_first_compile_finds_its_worker_ready(warmjit):
    with loaded(warmjit) as evaluate:
        daemon = await_daemon(warmjit)
        ready = until(lambda: workers(warmjit))
        assert evaluate("compile_kernel()") == "0"
    assert workers(warmjit) == ready and warmjit.status()["pid"] == daemon.pid
    assert warmjit.stats()["compiles"] == 1


@pytest.mark.first_use
def test_hiprtc_starts_no_worker_before_it_has_loaded_comgr(warmjit, hiprtc):
    # AddressSanitizer's dlopen() does not search the directories that hiprtc names.
    with loaded(warmjit, hiprtc, env={"LD_LIBRARY_PATH": str(hiprtc.parent)}) as evaluate:
        daemon = await_daemon(warmjit)
        assert evaluate("compile_kernel('hiprtc', b'--offload-arch=gfx90a')") == "0"
    assert len(workers(warmjit)) == 1 and warmjit.status()["pid"] == daemon.pid


def test_a_run_that_only_hits_gets_no_worker_and_keeps_its_daemon(warmjit):
    for _ in range(2):
        warmjit.stop()
        with loaded(warmjit) as evaluate:
            daemon = await_daemon(warmjit)
            assert evaluate("compile_kernel()") == "0"
    assert warmjit.stats()["hits"] == 1 and not daemon.children() and not daemon.has_exited()


@pytest.mark.first_use
def test_a_program_that_never_compiles_sees_no_child_and_leaves_nothing_running(warmjit):
    with loaded(warmjit) as evaluate:
        daemon = await_daemon(warmjit)
        worker = until(daemon.children)[0]
        assert evaluate("has_children(), signal.sigpending()") == "(False, set())"
        assert evaluate("signal.pthread_sigmask(0, ()) == {signal.SIGCHLD}") == "True"
    assert daemon.has_exited(PATIENCE) and worker.has_exited(PATIENCE)


@pytest.mark.first_use
def test_a_program_that_is_linked_to_the_compiler_starts_the_daemon(warmjit, tmp_path):
    source = write(tmp_path / "idle.c", "int getchar(void); int main(void) { getchar(); }")
    place = warmjit.library.parent
    cc(source, tmp_path / "idle", "-Wl,--no-as-needed", warmjit.library, f"-Wl,-rpath,{place}")
    with warmjit.spawn("run", tmp_path / "idle", stdin=subprocess.PIPE):
        daemon = await_daemon(warmjit)
    assert daemon.has_exited(PATIENCE)


@pytest.mark.first_use
@pytest.mark.parametrize("setting", [{"WARMJIT_DISABLE": "1"}, {"WARMJIT_SKIP": "nvrtc"}])
def test_a_compiler_that_is_left_alone_starts_nothing(warmjit, setting):
    with loaded(warmjit, env=setting):
        assert not warmjit.cache.exists()


@pytest.mark.first_use
def test_a_subreaper_is_given_no_daemon_to_adopt(warmjit):
    with loaded(warmjit, before="become_subreaper()") as evaluate:
        assert evaluate("has_children()") == "False"


def test_only_the_holder_of_the_starter_lock_starts_a_daemon(warmjit):
    warmjit.run("start")
    warmjit.stop()
    with Path(socket_path(warmjit.cache)).with_suffix(".start").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with loaded(warmjit) as evaluate:
            assert evaluate("len(os.listdir('/proc/self/fd'))") == "4"  # with the listing's own
        fcntl.flock(lock, fcntl.LOCK_UN)
        with loaded(warmjit):
            await_daemon(warmjit)
            fcntl.flock(lock, fcntl.LOCK_EX)  # the daemon lets go


@pytest.mark.parametrize(
    "mishap", ["os.closerange(3, 100)", "os.environ.update(WARMJIT_DIR=other)"]
)
def test_a_program_is_served_after_giving_up_the_early_connection(warmjit, node, mishap):
    other = node()
    with loaded(warmjit, before=f"other = {str(other.cache)!r}") as evaluate:
        await_daemon(warmjit)
        evaluate(mishap)
        assert evaluate("compile_kernel()") == "0"
    served_by = other if "WARMJIT_DIR" in mishap else warmjit
    assert served_by.stats()["compiles"] == 1


# How a program that has changed its settings goes on to use the daemon.
FIRST_USES = {
    "itself": "compile_kernel()",
    "a forked child": "os.wait()[1] if os.fork() else os._exit(compile_kernel())",
    "a command": "os.system(f'{command} start >/dev/null')",
}


@pytest.mark.first_use
@pytest.mark.parametrize("use", FIRST_USES)
def test_settings_that_change_before_the_first_use_hold(warmjit, build, use):
    before = f"command = {str(build / 'bin/warmjit')!r}"
    with loaded(warmjit, before=before, env={"WARMJIT_STRICT": "1"}) as evaluate:
        await_daemon(warmjit)
        evaluate("os.environ.update(WARMJIT_JOBS='7')")
        assert evaluate(FIRST_USES[use]) == "0"
        assert warmjit.status()["jobs"] == 7


def test_a_look_from_other_settings_leaves_the_early_daemon_alone(warmjit):
    with loaded(warmjit, env={"WARMJIT_JOBS": "7"}):
        daemon = await_daemon(warmjit)
        assert warmjit.status()["pid"] == daemon.pid


@pytest.mark.parametrize("is_used", [False, True])
def test_an_early_daemon_evicts_only_once_it_is_used(warmjit, is_used):
    warmjit.compile(kernel(1))
    warmjit.stop()
    with loaded(warmjit, env={"WARMJIT_MAX_SIZE": "1K"}):
        daemon = await_daemon(warmjit)
        if is_used:
            warmjit.run("stop")
    assert daemon.has_exited(PATIENCE)
    assert (warmjit.compile(kernel(1)).cache == "hit") != is_used


def test_the_first_compile_outlives_the_early_daemon(warmjit):
    with loaded(warmjit) as evaluate:
        daemon = await_daemon(warmjit)
        assert daemon.signal(signal.SIGKILL) and daemon.has_exited(PATIENCE)
        assert evaluate("compile_kernel()") == "0"
    assert warmjit.stats()["compiles"] == 1


def test_a_compiler_that_changes_after_it_was_prepared_is_not_served_stale(warmjit, gated_library):
    library = shutil.copy(gated_library, warmjit.directory / "libnvrtc.so")
    body = compile_body(kernel(1), library)
    warmjit.ask("prepare", body)
    prepared = workers(warmjit)
    changed = warmjit.directory / "changed"
    changed.write_bytes(library.read_bytes() + b"\0")
    changed.replace(library)
    assert warmjit.compile(kernel(1), library).status == 0
    assert len(prepared) == 1 and prepared[0] not in workers(warmjit)


@pytest.mark.parametrize(
    "body", [{}, {"compiler": "nvrtc"}, {"compiler": "nvcc", "library": "/bin/true"}]
)
def test_only_a_library_can_be_prepared(warmjit, body):
    with pytest.raises(RefusedError):
        warmjit.ask("prepare", body)
    assert not workers(warmjit)
