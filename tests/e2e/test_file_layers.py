"""A preloaded library that replaces open() may show the caller other files than the daemon sees."""

import pytest
from harness import shared_library, write
from programs import Programs
from shim import compile_one, shimmed


@pytest.fixture
def preloading(warmjit, sanitizer_runtime, tmp_path):
    """Gives a function that returns the variables to preload the library under some name."""

    def variables(name):
        library = shared_library("other_files.c", tmp_path / name)
        return {"LD_PRELOAD": f"{warmjit.env.get('LD_PRELOAD', '')} {library}"}

    return variables


@pytest.mark.parametrize("launcher", [("run", "--"), ()])
def test_a_compiler_program_reads_the_files_that_the_library_shows(
    warmjit, preloading, tmp_path, launcher
):
    programs = Programs(warmjit, tmp_path / "work")
    write(programs.place / "a.c", '#include "h.h"\nint value = V;\n')
    write(programs.place / "h.h", "#define V 1\n")
    write(programs.place / "other.h", "#define V 2\n")
    command = ("gcc", "-c", "a.c")
    assert programs.check(*command, launcher=launcher) == "miss"
    ordinary = programs.last
    assert programs.check(*command, launcher=launcher, env=preloading("liblayer.so")) == "bypass"
    assert programs.last != ordinary
    assert "liblayer.so replaces open()" in warmjit.reason()


@pytest.mark.parametrize(
    ("name", "outcome"), [("liblayer.so", "bypasses"), ("libdarshan.so.0", "compiles")]
)
def test_a_compiler_library_is_served_only_under_a_known_profiler(
    warmjit, preloading, installed, name, outcome
):
    run, counts = shimmed(warmjit, *compile_one(installed.path), env=preloading(name))
    assert (run.stdout, +counts) == ("0\n", {outcome: 1})
