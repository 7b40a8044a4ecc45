"""Tests the caching of expected failures: the compiles by which Jitify finds missing headers."""

import random
import sys

import pytest
from harness import PROGRAMS, kernel, write
from shim import plainly, shimmed

HEADERS, HEADER_SIZE = 10, 40_000
pytestmark = pytest.mark.usefixtures("sanitizer_runtime")


@pytest.fixture
def program(warmjit, tmp_path):
    for n in range(HEADERS):
        filler = random.Random(n).randbytes(HEADER_SIZE // 2).hex()
        ending = f'#include "h{n + 1}.h"' if n + 1 < HEADERS else "#define LAST 7"
        write(tmp_path / f"store/h{n}.h", f"// {filler}\n{ending}\n")
    return (sys.executable, PROGRAMS / "probing.py", warmjit.library, tmp_path / "store")


def test_a_later_job_compiles_none_of_them(warmjit, node, program, tmp_path):
    expected = plainly(warmjit, *program)
    warmjit.set(REMOTE=f"file://{tmp_path}/shared")
    for instance, outcome in ((warmjit, "compiles"), (warmjit, "hits"), (node(), "hits")):
        run, counts = shimmed(instance, *program)
        assert (run.stdout, +counts) == (expected, {outcome: HEADERS + 1})
        instance.stop()


def test_a_recording_of_them_is_small_and_exports_cleanly(warmjit, node, program, tmp_path):
    expected = warmjit.run("run", "--record", "rec", "--", *program).stdout
    size = sum(path.stat().st_size for path in (tmp_path / "rec").rglob("*") if path.is_file())
    assert size < 1.1 * HEADERS * HEADER_SIZE
    (tmp_path / "rec").rename(tmp_path / "moved")
    login = node()
    done = login.json("warm", "moved")
    assert (done["compiled"], done["failed"], done["failed_as_recorded"]) == (
        HEADERS + 1,
        0,
        HEADERS,
    )
    assert login.json("export", "app.wjb", "--for", "moved")["entries"] == HEADERS + 1
    run, counts = shimmed(node(BUNDLES=tmp_path / "app.wjb"), *program)
    assert (run.stdout, +counts) == (expected, {"hits": HEADERS + 1})


@pytest.mark.parametrize(
    ("harm", "cause"), [("remove", "cannot read its header"), ("cut", "is damaged")]
)
def test_a_recording_that_has_lost_a_header_says_so(warmjit, program, tmp_path, harm, cause):
    warmjit.run("run", "--record", "rec", "--", *program)
    header = min((tmp_path / "rec/headers").iterdir())
    header.unlink() if harm == "remove" else header.write_text("cut")
    said = warmjit.run("warm", "rec", status=1).stderr
    assert cause in said and header.name in said


def test_a_failure_is_expected_only_if_the_last_run_had_it(warmjit, tmp_path):
    write(tmp_path / "k.cu", kernel("V", '#include "v.h"').source)
    command, env = ("compile", "k.cu", "--arch", "sm_80"), {"WARMJIT_RECORD": "rec"}
    write(tmp_path / "v.h", "#error no\n")
    warmjit.run(*command, env=env, status=1)
    assert "did not when they were recorded" in warmjit.run("warm", "rec").stdout
    write(tmp_path / "v.h", "#define V 1\n")
    warmjit.run(*command, env=env)
    (tmp_path / "v.h").unlink()
    assert "v.h" in warmjit.run("warm", "rec", status=1).stderr


def test_a_stored_failure_ends_when_the_header_appears(warmjit, nvrtc, tmp_path):
    request = kernel("V", "#include <v.h>", options=("-Ia", "-Ib"), cwd=tmp_path)
    for outcome in ("miss", "hit"):
        answer = warmjit.compile(request, nvrtc.path)
        assert (answer.cache, answer) == (outcome, nvrtc.compile(request)) and answer.status
        warmjit.stop()
    write(tmp_path / "b/v.h", "#define V 1\n")
    assert warmjit.compile(request, nvrtc.path) == nvrtc.compile(request)


def test_hiprtcs_are_stored_too_and_other_failures_are_not(warmjit, hiprtc):
    options = ("--offload-arch=gfx90a",)
    requests = [kernel(1, '#include "absent.h"', options=options), kernel("nope", options=options)]
    for expected in (["miss", "miss"], ["hit", "miss"]):
        assert [warmjit.compile(each, hiprtc).cache for each in requests] == expected
        warmjit.stop()
