"""Tests the self-test that a compiler must pass to get snapshots, and the later spot checks.

Both exist because snapshots rely on behaviour that no vendor documents.
"""

from dataclasses import replace

import pytest
from harness import kernel, sibling

WARNS = kernel("1; int unused")


def doctors_word(warmjit, status=0):
    skipped = {"WARMJIT_SKIP": "hipcc,host,ptxas,tileiras"}
    lines = warmjit.run("doctor", status=status, env=skipped).stdout.splitlines()
    return [line for line in lines if "snapshots" in line and not line.startswith("ok")]


def test_every_release_passes_and_that_is_remembered(shared, nvrtc):
    shared.await_self_test()
    shared.stop()
    title = "NVRTC {}.{}".format(*nvrtc.version).encode()
    passed = [{"compiler": title, "differed": False, "untrusted": []}]
    assert shared.status()["snapshot_trust"] == passed
    shared.compile(sibling(WARNS, "first"))
    assert shared.compile_resumed(WARNS) == nvrtc.compile(WARNS)


def test_hiprtc_passes(warmjit, hiprtc):
    warmjit.library = hiprtc
    warmjit.await_self_test()
    trusts = {trust["compiler"][:6]: trust for trust in warmjit.status()["snapshot_trust"]}
    assert trusts[b"hiprtc"]["untrusted"] == []


def test_a_compiler_that_fails_gets_none(warmjit, installed, fickle):
    fickle("")
    for i in range(3):
        assert warmjit.compile(sibling(WARNS, i)) == installed.compile(WARNS)
        warmjit.await_tests()
    assert warmjit.stats()["snapshot_builds"] == 0
    warmjit.stop()
    assert doctors_word(warmjit) == [
        "note  snapshots off for NVRTC {}.{}, which fails their self-test".format(
            *installed.version
        )
    ]


def test_a_compiler_that_fails_with_one_feature_keeps_the_others(warmjit, installed, fickle):
    fickle("", "-DBY_NAME")
    assert warmjit.warm_snapshot(WARNS) == installed.compile(WARNS)
    renamed = replace(WARNS, name="other.cu")
    assert warmjit.compile(renamed) == installed.compile(renamed)
    assert warmjit.stats()["snapshot_uses"] == 1
    [word] = doctors_word(warmjit)
    assert word.endswith("fails their self-test with other names")


def test_a_difference_removes_the_entry_and_turns_them_off(warmjit, installed, fickle):
    fickle("sm_86")
    warmjit.set(SNAPSHOT_CHECK=1)
    warmjit.warm_snapshot(WARNS)
    warmjit.await_tests()
    assert (warmjit.stats()["snapshot_checks"], doctors_word(warmjit)) == (1, [])
    warmjit.await_tests()  # the self-tests of the other compilers that `doctor` has loaded

    request = replace(WARNS, options=("-arch=sm_86",))
    assert warmjit.compile(request) != installed.compile(request)
    warmjit.await_tests()
    assert (warmjit.stats()["snapshot_faults"], warmjit.status()["snapshots"]) == (1, [])
    builds = warmjit.stats()["snapshot_builds"]
    for again in (request, sibling(request, "after a restart")):
        answer = warmjit.compile(again)
        assert (answer.cache, answer) == ("miss", installed.compile(request))
        warmjit.stop()
    assert warmjit.stats()["snapshot_builds"] == builds
    [word] = doctors_word(warmjit, status=3)
    assert word.startswith("FAIL") and "differed from a plain one" in word
    warmjit.run("clear")
    assert doctors_word(warmjit) == []


def test_a_unit_that_never_comes_out_the_same_is_no_fault(warmjit, installed):
    """When a unit has no external symbol, NVRTC builds a symbol's name from the process id."""
    warmjit.set(SNAPSHOT_CHECK=1)
    source = "namespace { __device__ int own; __global__ void k() { own++; } }\n"
    request = replace(
        WARNS, source=source, options=("-arch=sm_80", "-rdc=true"), expressions=("k",)
    )
    answers = [warmjit.compile(sibling(request, i)) for i in range(2)]
    warmjit.await_tests()
    assert answers[0] != answers[1]
    assert [warmjit.stats()[f"snapshot_{name}"] for name in ("checks", "faults")] == [2, 0]


def test_a_header_that_changes_before_the_check_is_no_fault(warmjit, tmp_path):
    warmjit.set(SNAPSHOT_CHECK=1, JOBS=1)
    request = kernel("V", '#include "v.h"', cwd=tmp_path)
    for value in range(20):
        (tmp_path / "v.h").write_text(f"#define V {value}\n")
        warmjit.compile(request)
    warmjit.await_tests()
    assert warmjit.stats()["snapshot_checks"] and not warmjit.stats()["snapshot_faults"]


@pytest.mark.first_use
def test_a_failure_under_a_callers_variables_is_not_held_against_the_compiler(warmjit, fickle):
    fickle("")
    for i in range(2):
        warmjit.compile(sibling(WARNS, i), environment=["NVRTC_ANY=1"])
        warmjit.await_tests()
    assert (warmjit.status()["snapshot_trust"], warmjit.stats()["snapshot_builds"]) == ([], 0)
    assert (warmjit.cache / "daemon.log").read_text().count("of trial 1 ") == 1


@pytest.mark.first_use
def test_no_answer_comes_from_a_compiler_that_is_yet_to_fail(warmjit, installed, fickle, tmp_path):
    """A source with headers is compiled in stages at once, while the self-test still runs."""
    fickle("")
    (tmp_path / "h.h").write_text("\n")
    request = kernel("1; int unused", '#include "h.h"', cwd=tmp_path)
    assert warmjit.compile(request) == installed.compile(request)
