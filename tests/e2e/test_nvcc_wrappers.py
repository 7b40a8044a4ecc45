"""nvcc's host compiler may be one of MPI's or Cray's wrappers."""

import shutil

import pytest
from harness import kernel, write
from nvcc import NVCC, Nvcc
from programs import Programs

pytestmark = pytest.mark.slow

# Like MPICH's and Cray's wrappers, this one has conditions and loops, and starts other programs.
WRAPPER = r"""#! /bin/bash
value=$(printenv PE_VALUE)
libraries=-lmpi
for argument; do
    case $argument in
    -c | -E) libraries= ;;
    -fopenmp) value=$(expr $value + 100) ;;
    esac
done
[ -z "$PE_LOG" ] || echo used >> "$PE_LOG"
[ -z "$PE_TALK" ] || echo hello >&2
export CPATH=$PE_INCLUDE
g++ -DW=$value "$@" -DAFTER=1000 $libraries
"""


@pytest.fixture
def nvcc(warmjit, sanitizer_runtime, tmp_path):
    instance = Nvcc(warmjit, tmp_path / "work")
    write(instance.place / "k.cu", "#include <site.h>\n" + kernel("W + AFTER + SITE").source)
    write(tmp_path / "include/site.h", "#define SITE 7\n")
    return instance


def test_what_a_wrapper_adds_is_in_the_key_and_nothing_else_of_the_wrapper_is(nvcc, tmp_path):
    script = write(tmp_path / "craype/CC", WRAPPER)
    script.chmod(0o755)
    nvcc.warmjit.env |= {"PE_VALUE": "1", "PE_INCLUDE": str(tmp_path / "include")}
    line = ("-ptx", "k.cu", "-ccbin", script)
    assert nvcc.check(*line) == "miss"
    expected = nvcc.served(*line, RANK="1")
    assert expected[0].files and expected[1] == "hit"
    assert nvcc.check(*line, PE_VALUE="2") == "miss"
    assert nvcc.check(*line, "-Xcompiler=-fPIC,-fopenmp") == "miss"
    assert nvcc.check(*line, PE_TALK="1") == "handed back"
    assert nvcc.check(*line, PE_LOG="log") == "handed back"


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ('[ -z "$CCACHE_DIR$TMPDIR" ] || X=-DV=3; exec g++ $X "$@"', "miss"),
        ('umask 077; exec g++ "$@"', "handed back"),
        ('cd /; exec g++ "$@"', "handed back"),
        (
            'g++ "$@"; for a; do [ "$p" = -o -a -s "$a" ] && strip "$a"; p=$a; done; :',
            "handed back",
        ),
        ('g++ -Dint=0 "$@" || { echo see the wiki >&2; exit 7; }', "miss, bypass"),
    ],
)
def test_whatever_else_a_wrapper_does_is_done(warmjit, sanitizer_runtime, tmp_path, text, outcome):
    programs = Programs(warmjit, tmp_path / "work")
    write(programs.place / "k.cpp", "#ifndef V\n#define V 0\n#endif\nint v = V;\n")
    script = write(tmp_path / "site/mpicxx", f"#!/bin/sh\n{text}\n")
    script.chmod(0o755)
    options = {"env": {"CCACHE_DIR": None, "TMPDIR": None}, "status": None}
    assert programs.check(NVCC, "-c", "k.cpp", "-ccbin", script, **options) == outcome


@pytest.mark.skipif(not shutil.which("mpicxx"), reason="there is no MPI")
def test_an_object_through_mpis_own_wrapper_is_a_hit(nvcc):
    write(nvcc.place / "k.cu", "#include <mpi.h>\n" + kernel("MPI_VERSION").source)
    line = ("-c", "k.cu", "-MD", "-DOMPI_SKIP_MPICXX", "-ccbin", "mpicxx")
    expected = nvcc.directly(*line)
    assert expected.status == 0
    assert nvcc.served(*line) == (expected, "miss")
    assert nvcc.served(*line, OMPI_COMM_WORLD_RANK="1") == (expected, "hit")
