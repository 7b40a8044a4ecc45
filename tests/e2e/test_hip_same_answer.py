"""Tests that hiprtc's answer is the same through warmjit as when called directly.

The cases are the names, source positions and options that could reveal how warmjit calls hiprtc, or
that a compile was resumed from a snapshot.
"""

import pytest
from applications import BULK, NAMES, SELF_INCLUSIONS, including_itself
from harness import Warmjit, kernel, write
from hip_applications import CALLER, PLACES, SMALL_RUNTIME
from nvrtc import Request

OPTIONS = ("--offload-arch=gfx90a", "-cuid=same", "-std=c++17", "-I.")
BULKY = '#include "bulk.h"\n'
WARNS = kernel("1; *p == 2; *(const char **)p = __FILE__", "#define A 1\n#define B 2").source


@pytest.fixture(scope="module")
def hip(build, tmp_path_factory, hiprtc):
    instance = Warmjit(build, tmp_path_factory.mktemp("hip"), hiprtc)
    instance.await_self_test()
    yield instance
    instance.close()


@pytest.fixture
def compare(hip, direct_hiprtc, tmp_path):
    """Gives a function that compiles through warmjit, and checks the answer against hiprtc's."""
    headers = {"hiprtc_runtime.h": SMALL_RUNTIME, "names.h": NAMES, "caller.h": CALLER}
    for name, text in (headers | {"bulk.h": BULK.replace("#", ""), "empty.h": ""}).items():
        write(tmp_path / name, text)

    def compile_both(source, *options, name="k.cu"):
        request = Request(source, (*OPTIONS, f"-I{tmp_path}", *options), name, cwd=tmp_path)
        served = hip.compile(request)
        direct_hiprtc.check(request, served)
        assert hip.stats()["lost_jobs"] == 0
        return served

    return compile_both


def uses(hip, least_lines=0):
    return sum(one["uses"] for one in hip.status()["snapshots"] if one["lines"] >= least_lines)


@pytest.mark.parametrize("place", PLACES, ids=range(len(PLACES)))
def test_a_declaration_before_a_snapshot_has_the_programs_name(hip, compare, place):
    prefix = place.replace("#", "1").replace("\\1", "#") + BULKY
    before = hip.stats()["snapshot_uses"]
    for number, name in enumerate(["k.cu", "k.cu", "another.cu"]):
        assert compare(kernel(f"PLACE + {number}", prefix).source, name=name).status == 0
    assert hip.stats()["snapshot_uses"] >= before + 2


def test_an_autotuners_leading_defines_come_late(hip, compare):
    blank = "\n" * 20
    before = uses(hip, least_lines=23)
    for tile in range(3):
        prefix = f"#define TILE {tile}\n#line 1\n{blank}{BULKY}"
        served = compare(kernel("TILE + __LINE__; *p == 2", prefix).source, name=f"{tile}.cu")
        assert served.status == 0 and served.log
    assert uses(hip, least_lines=23) == before + 2


def test_other_names_share_the_includes_that_come_before_any_code(hip, compare):
    prefix = f'#define OWN_TYPE [] {{}}\n#include "caller.h"\n\n\n\n\n\n\n\n\n{BULKY}enum {{ E }};'
    before = uses(hip, least_lines=11)
    for name in ("a.cu", "longer.cu", "b.cu"):
        source = kernel("name_of(E) + name_of(OWN_TYPE) + place()", prefix).source
        assert compare(source, name=name).status == 0
    assert uses(hip, least_lines=11) == before + 2


@pytest.mark.parametrize("folder", ["./", "a//", "a/./b/", "a/../", "../", "/absolute/"])
@pytest.mark.parametrize("options", [(), ("-fgpu-rdc",)], ids=["resumed", "plain"])
def test_a_path_keeps_its_spelling(compare, folder, options):
    prefix = '#include "./names.h"\n#include "./caller.h"'
    value = "fold(__FILE__) + caller() + name_of(IN_HEADER); *(const char **)p = __FILE__"
    for stem in ("k", "other"):
        assert not compare(kernel(value, prefix).source, *options, name=f"{folder}{stem}.cu").status


def test_the_log_numbers_the_options_as_they_were_given(hip, compare):
    twice = ("-DBLOCK_Y=1", "-DBLOCK_Y=2")
    source = kernel("TILE", BULKY).source
    for options in [("-DTILE=3", *twice), (*twice, "-DTILE=4"), ("-DTILE=5", "-DMORE", *twice)]:
        assert b"<command line>:" in compare(source, *options).log


@pytest.mark.parametrize(
    ("pragma", "macro", "value"),
    [
        ("GCC poison value", "TILE", "value"),
        ('clang diagnostic warning "-Wreserved-macro-identifier"', "TILE__X", "1"),
    ],
)
def test_a_late_macro_draws_no_diagnostic_of_its_own(compare, tmp_path, pragma, macro, value):
    write(tmp_path / "strict.h", f"constexpr int value = 1;\n#pragma {pragma}\n")
    source = kernel(macro, f'#include "strict.h"\n{BULKY}').source
    for number in range(2):
        answer = compare(source, f"-D{macro}={value} + {number}")
        assert (answer.status, answer.log) == (0, b"")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (kernel("1; if (*p);", BULKY).source, b"-Wempty-body"),
        ("__global__ void k(int *p) { if (*p); }", b"-Wempty-body"),
        (f"{BULKY}__global__ void k(int *p) {{\r if (*p);\r\n if (*p);\n\r}}", b"-Wempty-body"),
        (f"int *p = 1.5 +\n{BULKY.replace('bulk', 'empty')} 1.5;", b"2 | #include"),
        (f"#ifndef MY_KERNEL\n#define MY_KERNAL\n{kernel(1).source}#endif\n", b"-Wheader-guard"),
        (
            '#pragma clang diagnostic warning "-Wunused-macros"\n'
            + "".join(f"#define UNUSED{i}\n" for i in range(9)),
            b"-Wunused-macros",
        ),
    ],
    ids=["empty body", "first line", "carriage returns", "excerpt", "guard", "unused macros"],
)
def test_the_lines_that_a_snapshot_adds_do_not_show(compare, source, words):
    for name in ("k.cu", "other.cu"):
        assert words in compare(source, name=name).log


@pytest.mark.parametrize("inclusion", SELF_INCLUSIONS.values(), ids=SELF_INCLUSIONS)
def test_a_source_that_includes_itself_is_compiled_plainly(hip, compare, tmp_path, inclusion):
    write(tmp_path / "base.h", "#include __BASE_FILE__\n")
    before = hip.stats()["snapshot_uses"]
    for tile in range(2):
        assert compare(including_itself(inclusion), f"-DTILE_Z={tile}", "-w").status == 0
    assert hip.stats()["snapshot_uses"] == before


def test_a_macro_that_names_another_header_costs_no_snapshot(hip, compare):
    prefix = '#define HEADER "bulk.h"\n#include HEADER'
    before = hip.stats()["snapshot_uses"]
    for number in range(3):
        assert compare(kernel(f"sizeof __FILE__ + {number}", prefix).source).status == 0
    assert hip.stats()["snapshot_uses"] >= before + 2


@pytest.mark.parametrize("ending", ["", "\r", "\n", "\r\n"], ids=repr)
def test_an_error_at_the_end_of_the_source_has_its_place(compare, tmp_path, ending):
    write(tmp_path / "open.h", "namespace x {\n")
    source = f'{BULKY}#include "open.h"\n{ending}'
    for name in ("k.cu", "other.cu"):
        assert b"expected '}'" in compare(source, name=name).log


def test_a_note_on_a_late_macro_crashes_no_job(compare):
    """Each size of comment puts the #define that follows the padding in another column."""
    for size in range(0, 4000, 400):
        source = kernel("TILE", f"// {'x' * size}\n{BULKY}#define TILE 2").source
        assert b"macro redefined" in compare(source, "-DTILE=1", f"-D_SIZE={size}").log


def test_columns_are_right_where_no_cut_comes_before_them(compare):
    source = """__global__ void k(int *p) {
    if (*p)
        *p = 1;
        *p += 2;
    for (int i = 0; i < p[1]; i++);
        *p = short(70000 +
            1) == 3;
    if (*p) *p = 1; *p = 2;
}"""
    for name in ("k.cu", "other.cu"):
        assert b"-Wmisleading-indentation" in compare(source, "-Wall", name=name).log


@pytest.mark.parametrize(
    "options",
    [
        "-Wunused-macros",
        "-fmessage-length=40",
        "-fdiagnostics-absolute-paths",
        "-frecord-command-line -fgpu-rdc",
        "-g -grecord-command-line",
        "-Xclang -debug-info-kind=limited -Xclang -dwarf-version=5",
        "-fmacro-prefix-map=/tmp=/elsewhere",
    ],
)
def test_other_options_get_a_plain_compile_that_is_cached(hip, compare, options):
    before = hip.stats()
    for source, cache in [(WARNS, "miss"), (WARNS + "\n", "miss"), (WARNS, "hit")]:
        answer = compare(source, *options.split())
        assert (answer.status, answer.cache) == (0, cache)
    assert hip.stats()["snapshot_builds"] == before["snapshot_builds"]


def test_an_unknown_option_has_the_working_directory_in_its_key(hip, direct_hiprtc, tmp_path):
    options = (*OPTIONS[:2], "-Xclang", "-debug-info-kind=limited", "-Xclang", "-dwarf-version=5")
    write(tmp_path / "hiprtc_runtime.h", SMALL_RUNTIME)
    for name in ("first", "second"):
        (directory := tmp_path / name).mkdir()
        (directory / "hiprtc_runtime.h").symlink_to(tmp_path / "hiprtc_runtime.h")
        request = kernel(1, options=options, cwd=directory)
        answer = hip.compile(request)
        direct_hiprtc.check(request, answer)
        assert answer.cache == "miss" and bytes(directory) in answer.outputs["hsaco"]


def test_an_option_that_asks_the_processor_is_never_cached(compare):
    assert [compare(kernel(1).source, "-march=native").cache for _ in range(2)] == ["bypass"] * 2


def test_units_with_an_unknown_option_and_one_name_still_link(hip, tmp_path):
    """warmjit passes such units no -cuid, so Clang derives each id from the directory's name."""
    write(tmp_path / "hiprtc_runtime.h", SMALL_RUNTIME)
    for unit in ("a", "b"):
        source = f"__global__ void {unit}() {{}}"
        options = ("--offload-arch=gfx90a", "-fgpu-rdc", "-fmessage-length=40")
        answer = hip.compile(Request(source, options, cwd=tmp_path))
        (tmp_path / f"{unit}.bc").write_bytes(answer.outputs["bitcode"])
    hip.run("link", "a.bc", "b.bc", "--arch", "gfx90a", "-o", "out", cwd=tmp_path)


def test_comgrs_own_log_of_the_command_line_has_nothing_of_warmjits(hip, tmp_path):
    write(tmp_path / "hiprtc_runtime.h", SMALL_RUNTIME)
    request = kernel(1, options=OPTIONS[:1], cwd=tmp_path)
    log = hip.compile(request, environment=["AMD_COMGR_EMIT_VERBOSE_LOGS=1"]).log
    assert b"Compilation Args" in log
    assert b"warmjit" not in log and b"/proc/self" not in log
