"""Tests that changes which leave no trace in a header's text or timestamps are also seen."""

import mmap
import re
import shutil
import time

import pytest
from containers import unshared
from harness import SETTLING_SECONDS, kernel, needs_mounts, run, write

PTX = "-arch=compute_80"
PASTE = """#define PASTE(a, b) a##b
#define WRAP(name) __##name##__
#define _WRAP(name) __##name##__
#define spell(a, b, c, d, e, f, g, h) a##b##c##d##e##f##g##h
"""


def using_header(place, *options):
    return kernel("V", "#include <h.h>", options=(PTX, *options), cwd=place)


def value_in(answer):
    return int(re.search(rb"700\d", answer.outputs["ptx"])[0])


@pytest.mark.parametrize("watch", "01")
@pytest.mark.parametrize("mapped_first", [True, False])
def test_a_write_through_a_mapping_that_stays_open(warmjit, tmp_path, watch, mapped_first):
    warmjit.set(WATCH=watch)
    header = write(tmp_path / "h.h", "#define V 7001\n")
    request = using_header(tmp_path, "-I.")
    if not mapped_first:
        assert [warmjit.compile(request).cache for _ in range(2)] == ["miss", "hit"]
    with open(header, "r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
        mapping[13:14] = b"2"
        # Only the first write to a page moves the mtime, and an old mtime is trusted.
        time.sleep(SETTLING_SECONDS if mapped_first else 0)
        assert value_in(warmjit.compile(request)) == 7002
        assert warmjit.compile(request).cache == "hit"
        mapping[13:14] = b"3"
        assert value_in(warmjit.compile(request)) == 7003


@pytest.mark.parametrize(("name", "mode"), [("h.h", 0o755), ("radix.sort.h", 0o644)])
def test_a_header_that_looks_like_code_is_written_through_a_mapping(warmjit, tmp_path, name, mode):
    header = write(tmp_path / name, "#define V 7001\n")
    header.chmod(mode)
    request = kernel("V", f"#include <{name}>", options=(PTX, "-I."), cwd=tmp_path)
    assert [warmjit.compile(request).cache for _ in range(2)] == ["miss", "hit"]
    with open(header, "r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
        mapping[13:14] = b"2"
        assert value_in(warmjit.compile(request)) == 7002


def test_a_readers_close_does_not_hide_a_writer(warmjit, tmp_path):
    header = write(tmp_path / "h.h", "#define V 7001\n")
    request = using_header(tmp_path, "-I.")
    assert [warmjit.compile(request).cache for _ in range(2)] == ["miss", "hit"]
    with open(header) as reader:
        assert warmjit.compile(request).cache == "hit"
        with open(header, "r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
            reader.close()
            mapping[13:14] = b"2"
            assert value_in(warmjit.compile(request)) == 7002


def test_readers_cost_a_hit_no_checks(warmjit, tmp_path):
    header = write(tmp_path / "h.h", "#define V 7001\n")
    request = using_header(tmp_path, "-I.")
    with open(header):
        for _ in range(3):
            warmjit.compile(request)
        checks = warmjit.stats()["path_checks"]
        header.read_text()
        assert warmjit.compile(request).cache == "hit"
    assert warmjit.stats()["path_checks"] == checks


@pytest.mark.parametrize("watch", "01")
@pytest.mark.parametrize(
    ("link", "target"),
    [("early", "/proc/self/cwd/own"), ("early", "/dev/fd/999"), ("early/h.h", "/dev/fd/999")],
)
def test_a_path_becomes_a_link_that_differs_for_each_process(
    warmjit, tmp_path, link, target, watch
):
    warmjit.set(WATCH=watch)
    (tmp_path / link).parent.mkdir(exist_ok=True)
    write(tmp_path / "late/h.h", "#define V 7001\n")
    write(tmp_path / "own/h.h", "#define V 7002\n")
    write(tmp_path / "k.cu", using_header(tmp_path).source)
    line = ("compile", "k.cu", "--arch=compute_80", "-o", "out", "--", "-Iearly", "-Ilate")
    assert [warmjit.json(*line)["cache"] for _ in range(2)] == ["miss", "hit"]
    (tmp_path / link).symlink_to(target)
    assert warmjit.json(*line)["cache"] == "bypass"
    assert ("7002" in (tmp_path / "out").read_text()) == ("cwd" in target)


@needs_mounts
def test_a_mount_hides_the_working_directory(warmjit, tmp_path):
    for place, value in (("below", 7001), ("above", 7002)):
        write(tmp_path / place / "h.h", f"#define V {value}\n")
    source = write(tmp_path / "k.cu", using_header(tmp_path).source)
    script = f'"$0" compile {source} --arch=compute_80 -o /dev/stdout -- -I.; "$0" stop'
    command = [*unshared("cd below; mount --bind ../above ../below"), "sh", "-ec", script]
    assert "7001" in run(*command, warmjit.program, cwd=tmp_path, env=warmjit.env)


@pytest.mark.parametrize("vendor", ["NVIDIA", "AMD"])
@pytest.mark.parametrize(
    "macro",
    [
        "PASTE(__DA, TE__ /* the rest */)",
        "WRAP(TIME)",
        "PASTE(_, _DATE__)",
        "__TI\\\nME__",
        "FROM_HEADER",
        "_WRAP(DATE)",
        "spell(_, _, D, A, T, E, _, _)",
    ],
)
def test_a_date_that_is_put_together_is_not_stored(request, warmjit, tmp_path, vendor, macro):
    library, target = warmjit.library, PTX
    if vendor == "AMD":
        library, target = request.getfixturevalue("hiprtc"), "--offload-arch=gfx90a"
    write(tmp_path / "h.h", PASTE + "#define FROM_HEADER PASTE(__D, ATE__)\n" * ("FROM" in macro))
    dated = kernel(f"{macro}[0]", "#include <h.h>", options=(target, f"-I{tmp_path}"))
    answers = [warmjit.compile(dated, library) for _ in range(2)]
    assert [(answer.status, answer.cache) for answer in answers] == [(0, "miss")] * 2
    assert "the date or time" in warmjit.reason()


def test_names_that_only_resemble_the_date_do_no_harm(warmjit, toolkit):
    """libcu++ pastes two underscores to other words, which must not count as a date or time."""
    prefix = "#include <cuda/std/type_traits>\nenum { A, D, E, I, M, T, TI, _, TIME, DATE };"
    options = (PTX, f"-I{toolkit}/include", f"-I{toolkit}/include/cccl")
    request = kernel("max(TIME, DATE)", prefix, options=options)
    answers = [warmjit.compile(request) for _ in range(2)]
    assert [(answer.status, answer.cache) for answer in answers] == [(0, "miss"), (0, "hit")]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_companion_library_is_installed_earlier_on_the_path(warmjit, hiprtc, tmp_path, restarts):
    warmjit.set(HIPRTC=shutil.copy(hiprtc, tmp_path))
    write(tmp_path / "k.hip", kernel(1).source)
    env = {"LD_LIBRARY_PATH": f"{tmp_path}/early:{hiprtc.parent}"}

    def compile_once():
        warmjit.run("compile", "k.hip", "--arch=gfx90a", "-o", "out", env=env)
        return (tmp_path / "out").read_bytes()

    assert b"LLD 1" in compile_once()
    if restarts:
        warmjit.stop()
    comgr = min(hiprtc.parent.glob("libamd_comgr.so.*"))
    (tmp_path / "early").mkdir()
    (tmp_path / "early" / comgr.name).write_bytes(comgr.read_bytes().replace(b"LLD 1", b"LLD 7"))
    assert b"LLD 7" in compile_once()
