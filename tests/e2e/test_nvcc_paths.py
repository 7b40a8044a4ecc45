"""nvcc's results are shared between search paths, spellings of a toolkit and places of a source,
exactly when the caller's own nvcc would give the same answer."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import cc, kernel, run, write
from nvcc import NVCC, Nvcc

pytestmark = pytest.mark.slow

TOOLKIT = Path(NVCC).parent.parent
PTX = ("-ptx", "k.cu")
PLAIN = kernel(1).source
WARNS = "#warning look\n__global__ void j() { int idle; }\n"
PRIVATE = "namespace { __global__ void j() {} }\nvoid f() { j<<<1, 1>>>(); }\n"


@pytest.fixture
def nvcc(warmjit, tmp_path):
    instance = Nvcc(warmjit, tmp_path / "work")
    write(instance.place / "k.cu", "#ifndef SITE\n#define SITE 1\n#endif\n" + kernel("SITE").source)
    return instance


def directory(path):
    path.mkdir(parents=True)
    return path


def system_library(name):
    return run("cc", f"-print-file-name={name}").strip()


# ---- Search paths. ----


@pytest.mark.parametrize("host", [(), ("-ccbin", "g++"), ("-ccbin", "clang++-14")])
def test_directories_in_which_nothing_is_found_do_not_count(nvcc, tmp_path, host):
    other = write(tmp_path / "other/python", "").parent
    shadowed = cc("host_compiler.c", directory(tmp_path / "late") / "gcc").parent
    path = f"{TOOLKIT}/bin:{os.environ['PATH']}"
    assert nvcc.check(*PTX, *host, PATH=path) == "miss"
    variables = {
        "PATH": f"{other}::absent:{path}:{shadowed}",
        "LD_LIBRARY_PATH": f"{other}:/absent",
    }
    assert nvcc.check(*PTX, *host, **variables) == "hit"


def test_a_compiler_or_an_assembler_that_appears_earlier_is_used(nvcc, tmp_path):
    write(nvcc.place / "k.c", "#ifdef SITE\nint site;\n#endif\n")
    early = directory(tmp_path / "early")
    path = f"{early}:{os.environ['PATH']}"
    assert nvcc.check("-c", "k.c", PATH=path) == "miss"
    shutil.copy(shutil.which("false"), early / "as")
    assert nvcc.check("-c", "k.c", PATH=path) != "hit"
    (early / "as").unlink()
    assert nvcc.check("-c", "k.c", PATH=path) == "hit"
    cc("host_compiler.c", early / "gcc")
    assert nvcc.check("-c", "k.c", PATH=path) == "miss"


def test_a_program_that_no_guess_names_is_still_found_where_the_caller_finds_it(nvcc, tmp_path):
    """This gcc starts the g++ on PATH."""
    line = (*PTX, "-ccbin", cc("host_compiler.c", directory(tmp_path / "site") / "gcc"))
    early = directory(tmp_path / "early")
    path = f"{early}:{os.environ['PATH']}"
    assert nvcc.check(*line, PATH=path) == "miss"
    (early / "g++").symlink_to(shutil.which("false"))
    assert nvcc.check(*line, PATH=path) == "hit, miss"
    assert nvcc.check(*line, PATH=f"/absent:{path}") == "hit, hit"


@pytest.mark.parametrize(
    ("name", "outcome"), [("libstdc++.so.6", "miss"), ("libdl.so.2", "hit, miss")]
)
def test_a_library_that_appears_earlier_is_used(nvcc, tmp_path, name, outcome):
    early = directory(tmp_path / "early")
    assert nvcc.check(*PTX, LD_LIBRARY_PATH=f"/absent:{early}") == "miss"
    shutil.copy(system_library(name), early)
    assert nvcc.check(*PTX, LD_LIBRARY_PATH=f"/absent:{early}") == outcome
    assert nvcc.check(*PTX, LD_LIBRARY_PATH=str(early)).endswith("hit")


def test_a_host_compiler_with_a_library_of_its_own_is_cached(nvcc, tmp_path):
    libraries = directory(tmp_path / "lib")
    run("cc", "-shared", write(tmp_path / "own.c", "int own;"), "-o", libraries / "libown.so")
    needs = (f"-L{libraries}", "-Wl,--no-as-needed", "-lown")
    line = (*PTX, "-ccbin", cc("host_compiler.c", tmp_path / "gcc", *needs))
    outcomes = [nvcc.check(*line, LD_LIBRARY_PATH=str(libraries)) for _ in range(2)]
    assert outcomes == ["miss, handed back", "hit, handed back"]


# ---- The toolkit. ----


def link_to(toolkit, link):
    link.symlink_to(toolkit)
    return link / "bin/nvcc"


def toolkit_with_header(home, text):
    """Makes a toolkit of links to the installed toolkit's files, with the header added.h."""
    for part in ("bin", "targets/x86_64-linux/include"):
        for path in (TOOLKIT / part).iterdir():
            (home / part).mkdir(parents=True, exist_ok=True)
            (home / part / path.name).symlink_to(path)
    (home / "nvvm").symlink_to(TOOLKIT / "nvvm")
    return write(home / "targets/x86_64-linux/include/added.h", text)


@pytest.mark.parametrize(
    ("line", "outcome"),
    [("-cubin", "hit"), ("-c", "hit"), ("-ptx -MD", "miss"), ("-ptx -lineinfo", "miss")],
)
def test_a_link_to_the_toolkit(nvcc, tmp_path, line, outcome):
    write(nvcc.place / "k.cu", kernel("__syncthreads_or(1)").source)
    link = link_to(TOOLKIT, tmp_path / "cuda")
    assert nvcc.check(*line.split(), "k.cu", nvcc=link) == "miss"
    assert nvcc.check(*line.split(), "k.cu") == outcome
    assert nvcc.check(*line.split(), "k.cu", nvcc=link) == "hit"


@pytest.mark.parametrize("text", ["enum { V = sizeof(__FILE__) };", "#warning look\nenum { V };"])
def test_a_header_of_the_toolkit_has_the_callers_spelling(nvcc, tmp_path, text):
    toolkit_with_header(tmp_path / "real", text)
    write(nvcc.place / "k.cu", kernel("V", "#include <added.h>").source)
    for name in ("a", "longer"):
        assert nvcc.check(*PTX, nvcc=link_to(tmp_path / "real", tmp_path / name)) == "miss"
    assert "depends on the compiler's path" in nvcc.warmjit.reason()


def test_an_entry_follows_the_toolkit_and_not_the_link(nvcc, tmp_path):
    header = toolkit_with_header(tmp_path / "one", "enum { V = 7001 };")
    toolkit_with_header(tmp_path / "two", "enum { V = 7001 };")
    write(nvcc.place / "k.cu", kernel("V", "#include <added.h>").source)
    assert nvcc.check(*PTX, nvcc=link_to(tmp_path / "one", tmp_path / "cuda")) == "miss"
    (tmp_path / "cuda").unlink()
    link_to(tmp_path / "two", tmp_path / "cuda")
    assert nvcc.check(*PTX, nvcc=tmp_path / "one/bin/nvcc") == "hit"
    header.write_text("enum { V = 7002 };")
    assert nvcc.check(*PTX, nvcc=tmp_path / "one/bin/nvcc") == "miss"


@pytest.mark.parametrize("include", ['#include "{}"', '#define PATH "{}"\n#include PATH'])
def test_a_header_that_spells_out_the_link_follows_the_link(nvcc, tmp_path, include):
    for name, value in (("one", 7001), ("two", 7002)):
        toolkit_with_header(tmp_path / name, f"enum {{ V = {value} }};")
    added = tmp_path / "cuda/bin/../targets/x86_64-linux/include/added.h"
    write(nvcc.place / "h.h", include.format(added) + "\n")
    write(nvcc.place / "k.cu", kernel("V", '#include "h.h"').source)
    assert nvcc.check(*PTX, nvcc=link_to(tmp_path / "one", tmp_path / "cuda")) == "miss"
    (tmp_path / "cuda").unlink()
    link_to(tmp_path / "two", tmp_path / "cuda")
    assert nvcc.check(*PTX, nvcc=tmp_path / "one/bin/nvcc") == "miss"


# ---- The source. ----


@pytest.mark.parametrize(
    ("line", "text", "elsewhere", "renamed"),
    [
        ("-cubin -MD -MP", PLAIN + WARNS, "hit", "hit"),
        ("-fatbin", PLAIN, "hit", "hit"),
        ("-ptx", "what\n", "hit", "hit"),
        ("-c", PLAIN, "hit", "miss"),
        ("-cubin", '__global__ void k() { asm("zork;"); }', "hit", "miss"),
        ("-cubin", PRIVATE, "miss", "miss"),
        ("-fatbin", PRIVATE, "miss", "miss"),
        ("-ptx", "#include <assert.h>\n__global__ void k(int i) { assert(i); }", "miss", "miss"),
        ("-ptx", kernel("sizeof(__FILE_NAME__)").source, "miss", "miss"),
        ("-ptx -lineinfo", PLAIN, "miss", "miss"),
    ],
)
def test_a_source_hits_under_any_path_that_its_result_does_not_depend_on(
    nvcc, line, text, elsewhere, renamed
):
    """Each request is counted once, so no compile is thrown away."""
    paths = ("project/k.cu", "gemm_1798857587123/k.cu", "project/tmpq8z_3x.cu")
    outcomes = [nvcc.check(*line.split(), write(nvcc.place / path, text)) for path in paths]
    assert outcomes == ["miss", elsewhere, renamed]


@pytest.mark.parametrize("target", ["-arch lto_80", "-gencode=arch=compute_80,code=[lto_80]"])
def test_a_target_that_asks_for_lto_has_the_callers_paths(nvcc, target):
    """LTO IR holds the source's path and the working directory, where no search can find them."""
    first, second = (write(nvcc.place / name / "k.cu", PLAIN) for name in ("a", "b"))
    for source, cwd in ((first, first.parent), (second, first.parent), (first, second.parent)):
        assert nvcc.check("-fatbin", *target.split(), source, cwd=cwd) == "miss"


def test_a_hit_does_not_need_the_first_source(nvcc):
    first = write(nvcc.place / "a/first.cu", PLAIN + WARNS)
    assert nvcc.check("-ptx", "-MD", first) == "miss"
    first.rename(nvcc.place / "second.cu")
    nvcc.warmjit.stop()
    assert nvcc.check("-ptx", "-MD", "second.cu") == "hit"


def test_headers_beside_the_source_count_whether_present_or_absent(nvcc):
    text = kernel("V", '#include "h.h"').source
    write(nvcc.place / "include/h.h", "#define V 7001\n")
    line = ("-ptx", "-MD", "-I", nvcc.place / "include")
    assert nvcc.check(*line, write(nvcc.place / "a/k.cu", text)) == "miss"
    assert nvcc.check(*line, write(nvcc.place / "b/k.cu", text)) == "hit"
    write(nvcc.place / "b/h.h", "#define V 7002\n")
    assert nvcc.check(*line, nvcc.place / "b/k.cu") == "hit, miss"
    write(nvcc.place / "a/h.h", "#define V 7003\n")
    assert nvcc.check(*line, nvcc.place / "a/k.cu") == "miss"
    assert nvcc.check(*line, write(nvcc.place / "a/other.cu", text)) == "hit"
    assert nvcc.check(*line, write(nvcc.place / "c/k.cu", text)) == "miss"


@pytest.mark.parametrize("first", ["a//k.cu", "a/k.cu -I{}/a"])
def test_a_header_beside_the_source_counts_however_clang_spells_it(nvcc, first):
    """Clang drops a doubled slash, and calls a directory by the first name that it has seen."""
    for name, value in (("a", 7001), ("b", 7002)):
        write(nvcc.place / name / "k.cu", kernel("V", '#include "h.h"').source)
        write(nvcc.place / name / "h.h", f"#define V {value}\n")
    source, *options = first.format(nvcc.place).split()
    for each in (source, "b/k.cu"):
        assert nvcc.check("-ptx", "-ccbin", "clang++-14", *options, each) == "miss"


def test_a_source_that_a_header_includes_keeps_its_name(nvcc):
    text = (
        '#ifdef AGAIN\nenum { V = 7001 };\n#else\n#include "h.h"\n'
        + kernel("V").source
        + "\n#endif\n"
    )
    write(nvcc.place / "a/h.h", '#define AGAIN\n#include "first.cu"\n')
    assert nvcc.check("-ptx", write(nvcc.place / "a/first.cu", text)) == "miss"
    write(nvcc.place / "a/first.cu", text.replace("7001", "7002"))
    assert nvcc.check("-ptx", write(nvcc.place / "a/second.cu", text)) == "miss"


@pytest.mark.parametrize("test", ["__has_include(<first.cu>)", "__has_include(NAMED(first))"])
def test_a_source_that_a_header_tests_for_keeps_its_name(nvcc, test):
    header = f"#define NAMED(stem) <stem.cu>\n#if {test}\n#define V 7001\n#else\n#define V 7002"
    write(nvcc.place / "include/h.h", f"{header}\n#endif\n")
    line = ("-ptx", "-Iinclude", "-Ia")
    first = write(nvcc.place / "a/first.cu", kernel("V", "#include <h.h>").source)
    assert nvcc.check(*line, "a/first.cu") == "miss"
    first.rename(nvcc.place / "a/second.cu")
    assert nvcc.check(*line, "a/second.cu") == "miss"


def test_ranks_with_file_names_of_their_own_get_their_own_answers(nvcc):
    for text, compiles in ((PLAIN, 1), (PRIVATE, 4)):
        sources = [write(nvcc.place / f"rank{rank}.cu", text) for rank in range(3)]
        ranks = [nvcc.warmjit.spawn(NVCC, "-ptx", each, cwd=nvcc.place) for each in sources]
        assert all(rank.communicate() and rank.returncode == 0 for rank in ranks)
        assert nvcc.warmjit.stats()["compiles"] == compiles
        for source in sources:
            output = source.with_suffix(".ptx")
            served = output.read_bytes()
            output.unlink()
            assert served == nvcc.directly("-ptx", source).files[output.name]


# ---- Scratch directories. ----


@pytest.mark.parametrize("maker", ["tempfile", "a program's own tmp"])
def test_a_scratch_source_has_one_path_under_any_name(nvcc, maker):
    outputs = []
    for name, outcome in (("k", "miss"), ("tmpq8z_3x", "hit")):
        if maker == "tempfile":
            place = Path(tempfile.mkdtemp(dir=nvcc.place))
        else:
            place = directory(nvcc.place / "cache/tmp" / f"made-for-{name}")
        source = write(place / f"{name}.cu", PRIVATE + WARNS.replace("j()", "i()"))
        line = ("-cubin", "-lineinfo", source, "-o", place / "out")
        effects, counted = nvcc.served(*line)
        assert (effects.log, counted) == (nvcc.directly(*line).log, outcome)
        outputs += effects.files.values()
    assert outputs[0] == outputs[1] and b"/warmjit-scratch" in outputs[0]


def test_an_assertion_under_a_bare_name_hits_across_scratch_directories(nvcc):
    text = "#include <assert.h>\n__global__ void k(int i) { assert(i); }"
    for outcome in ("miss", "hit"):
        source = write(Path(tempfile.mkdtemp(dir=nvcc.place)) / "kernel.cu", text)
        assert nvcc.check("-cubin", source.name, cwd=source.parent) == outcome


def test_a_scratch_source_that_is_searched_for_by_name_is_found(nvcc):
    write(
        nvcc.place / "h.h",
        "#if __has_include(<own.cu>)\n#define V 7001\n#else\n#define V 7002\n#endif\n",
    )
    place = Path(tempfile.mkdtemp(dir=nvcc.place))
    source = write(place / "own.cu", kernel("V", "#include <h.h>").source)
    assert nvcc.check("-ptx", "-I", place, "-I.", source) == "miss, miss"
