"""However a compiler reaches a file, either the file is traced or the result is not stored."""

import re
from pathlib import Path

import pytest
from changes import ONE, TWO
from elf import Elf
from harness import kernel, nvrtc_wrapper, shared_library, write
from hiprtc import compile_directly
from nvrtc import Request
from wire import RefusedError, socket_path

PTX = "-arch=compute_80"


def value_in(answer):
    return int(re.search(rb", 70(\d\d);", answer.outputs["ptx"])[1])


def assert_tracked(warmjit, request, change, library=None):
    """The request must miss and then hit, both before and after change() makes V 2."""
    for value in (1, 2):
        answers = [warmjit.compile(request, library) for _ in range(2)]
        assert [(a.cache, value_in(a)) for a in answers] == [("miss", value), ("hit", value)]
        if value == 1:
            change()


@pytest.mark.parametrize(
    "way_round", ["/dev/..", "/proc/..", "/sys/kernel/../..", "/dev/shm/../..", "//dev/./..", "own"]
)
@pytest.mark.parametrize("named_in", ["option", "source", "header"])
def test_a_path_counts_by_where_it_leads(warmjit, tmp_path, way_round, named_in):
    if way_round == "own":
        warmjit.compile(kernel(1))
        (scratch,) = Path(socket_path(warmjit.cache)).with_suffix(".tmp").iterdir()
        way_round = f"{scratch}{'/..' * len(scratch.parts)}"
    header = write(tmp_path / "inc/h.h", ONE)
    write(tmp_path / "outer.h", f'#include "{way_round}{header}"\n')
    include = {"option": "<h.h>", "source": f'"{way_round}{header}"', "header": '"outer.h"'}
    options = (PTX, f"-I{way_round}{header.parent}") if named_in == "option" else (PTX,)
    request = kernel("7000 + V", f"#include {include[named_in]}", options=options, cwd=tmp_path)
    assert_tracked(warmjit, request, lambda: header.write_text(TWO))


@pytest.mark.parametrize(
    "directory", ["/proc/self/cwd", "//proc/self/cwd", "/dev/../proc/thread-self/cwd", "link"]
)
def test_a_path_that_differs_in_each_process_is_left_to_the_caller(warmjit, tmp_path, directory):
    (tmp_path / "link").symlink_to("/proc/self/cwd")
    text = f'#if __has_include("{directory}/h.h")\n#define V 2\n#else\n#define V 1\n#endif'
    request = kernel("7000 + V", text, options=(PTX,), cwd=tmp_path)
    with pytest.raises(RefusedError, match="means another file"):
        warmjit.compile(request)
    assert re.fullmatch("handed back: .*/h.h means another file in the daemon", warmjit.reason())
    write(tmp_path / "k.cu", request.source)
    for value in ("7001", "7002"):
        assert value in warmjit.run("compile", "k.cu", "--arch=compute_80", "-o-").stdout
        write(tmp_path / "h.h", "")


@pytest.mark.parametrize("path", ["/proc/version", "/sys/kernel/absent", "kernel/version"])
def test_a_look_at_the_kernels_files_is_not_stored(warmjit, installed, tmp_path, path):
    (tmp_path / "kernel").symlink_to("/proc")
    request = kernel(1, f'#if __has_include("{path}")\n#warning there\n#endif', cwd=tmp_path)
    for _ in range(2):
        answer = warmjit.compile(request)
        assert (answer.cache, answer) == ("miss", installed.compile(request))
    assert f"{path} is the kernel's" in warmjit.reason()


@pytest.mark.parametrize("levels_up", [3, 4, 20])
@pytest.mark.parametrize("marks", ['""', "<>"])
def test_an_include_that_leaves_hiprtcs_directory_is_tracked(
    warmjit, hiprtc, tmp_path, levels_up, marks
):
    header = tmp_path / "h.h"
    name = f"{marks[0]}{'../' * levels_up}{str(header)[1:]}{marks[1]}"
    source = f"#include {name}\n__global__ void k(float *x) {{ *x *= 7000.0f + V; }}\n"
    request = Request(source, ("--offload-arch=gfx90a", "-cuid=climb"))
    for text, value in ((ONE, 7001.0), (TWO, 7002.0)):
        header.write_text(text)
        answer = warmjit.compile(request, hiprtc)
        assert answer.cache == "miss" and Elf.parse(answer.outputs["hsaco"]).holds(value)
        assert warmjit.compile(request, hiprtc).cache == "hit"
    assert answer == compile_directly(hiprtc, request)


@pytest.fixture(scope="module")
def prying(tmp_path_factory, installed):
    """An NVRTC that looks for probe.h with the function that -DWAY names, and sets V to match."""
    return nvrtc_wrapper(
        "prying_nvrtc.c", tmp_path_factory.mktemp("prying") / "libnvrtc.so", installed
    )


def probing(directory, way):
    return kernel("7000 + V", options=(PTX, f"-DWAY={way}"), cwd=directory)


def place_probe(directory):
    """Makes probe.h a link to a library, so that every file function has something to find."""
    (directory / "probe.h").symlink_to(shared_library("one_function.c", directory / "target.so"))


TRACED = """statx statfs statvfs faccessat euidaccess readlinkat freopen canonicalize_file_name
__open_2 __openat64_2 __realpath_chk __readlink_chk"""


@pytest.mark.parametrize("way", TRACED.split())
def test_each_file_function_is_traced(warmjit, prying, tmp_path, way):
    assert_tracked(warmjit, probing(tmp_path, way), lambda: place_probe(tmp_path), prying)


@pytest.mark.parametrize(
    "way", ["syscall", "fork", "posix_spawn", "system", "link", "chdir", "glob"]
)
def test_a_call_that_cannot_be_traced_is_not_stored(warmjit, prying, tmp_path, way):
    for value in (1, 1, 2):
        if value == 2:
            place_probe(tmp_path)
        answer = warmjit.compile(probing(tmp_path, way), prying)
        assert (answer.cache, value_in(answer)) == ("miss", value)
        assert f"the compiler calls {way}, which cannot be traced" in warmjit.reason()


def test_a_plug_in_is_missed_when_absent_and_never_stored_when_there(warmjit, prying, tmp_path):
    request = probing(tmp_path, "dlopen")
    assert [warmjit.compile(request, prying).cache for _ in range(2)] == ["miss", "hit"]
    place_probe(tmp_path)
    for _ in range(2):
        answer = warmjit.compile(request, prying)
        assert (answer.cache, value_in(answer)) == ("miss", 2)
    assert "loads a library" in warmjit.reason()


@pytest.mark.parametrize("function", ["wordexp", "nftw64", "name_to_handle_at", "from_the_future"])
def test_a_compiler_that_imports_an_unhooked_function_is_not_cached(
    warmjit, installed, tmp_path, function
):
    versions = write(tmp_path / "versions", "GLIBC_2.99 { from_the_future; };")
    future = ["-DNAME=from_the_future", f"-Wl,--version-script={versions}"]
    libc = shared_library("one_function.c", tmp_path / "libfuture.so", *future)
    extra = (f'-DALSO_IMPORT="{function}"', libc, f"-Wl,-rpath,{tmp_path}")
    library = nvrtc_wrapper("prying_nvrtc.c", tmp_path / "libnvrtc.so", installed, *extra)
    for _ in range(2):
        answer = warmjit.compile(kernel(1), library)
        assert (answer.cache, answer) == ("miss", installed.compile(kernel(1)))
    why = f"libnvrtc.so imports {function}"
    assert why in warmjit.reason() and warmjit.stats()["entries"] == 0
    report = warmjit.run(
        "doctor", env={"WARMJIT_NVRTC": str(library), "WARMJIT_SKIP": "hipcc,host"}
    ).stdout
    assert re.search(f"note +NVRTC +.*not cached.*{why}", report)
