"""Tests that an assertion does not keep a moved tree from hitting, unless the code has its path.

Every answer is compared with the compiler's own answer in the same tree.
"""

import os
import random
from dataclasses import replace
from pathlib import Path

import pytest
from harness import write
from hiprtc import compile_directly, without_chance
from nvcc import Nvcc
from nvrtc import Request

SEED = int(os.environ.get("SEED", "1"))
CASES = int(os.environ.get("SOAK_MOVES", "0"))

PRELUDE = """#if !defined(__CUDACC_RTC__) && !defined(__HIPCC_RTC__)
#include <assert.h>
#include <stdio.h>
#endif
#if defined(__HIPCC_RTC__) && !defined(assert)
#define assert(c) ((c) ? (void)0 : __assert_fail(#c, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
#define REQUIRE(c) do { if (!(c)) { printf("%s:%d: %s\\n", __FILE__, __LINE__, #c); } } while (0)
#define ENSURE(c) REQUIRE(c)
#define QUOTE(x) #x
#define EXPAND_AND_QUOTE(x) QUOTE(x)
#define APPLY(macro, x) macro(x)
"""
# Statements that only report the path. `v` is an int.
REPORTS = {
    "assert": "assert(v);",
    "printf": 'printf("%s", __FILE__);',
    "a line": 'if (v) printf("%s\\n", __FILE__);',
    "a part": 'v += printf("%.9s %d", __FILE__, v);',
    "a macro's macro": "ENSURE(v > 1);",
}
LENGTH = "template <int N> __device__ int {}(const char *, const char (&)[N]) {{ return N; }}"
# Headers whose f() depends on the path, although the code need not hold the path.
DISGUISES = {
    "an operand": ("", 'printf("%d", (int)sizeof __FILE__);'),
    "a character": ("", 'printf("%d", __FILE__[sizeof __FILE__ - 16]);'),
    "inner commas": (
        "struct S { int n; template <int N> __device__ S(int, const char (&)[N], int) : n(N) {} };",
        'printf("%d", S{0, __FILE__, 0}.n);',
    ),
    "a macro called printf": ("#define printf(f, s) sizeof(s)", 'v += printf("%s", __FILE__);'),
    "a macro called assert": ("#undef assert\n#define assert(c) sizeof __FILE__", "v = assert(v);"),
    "a function called printf": (
        f"namespace own {{ {LENGTH.format('printf')} }}",
        'v += own::printf("%s", __FILE__);',
    ),
    "a variable called printf": (
        f"struct Length {{ {LENGTH.format('operator()')} }};",
        'Length printf; v += printf("%s", __FILE__);',
    ),
    "a parameter called printf": (
        LENGTH.format("length") + '\n#define WITH(printf) printf("%s", __FILE__)',
        "v += WITH(length);",
    ),
    "a pasted function": (
        LENGTH.format("my_printf") + "\n#define MINE(call) my_##call",
        'v += MINE(printf("%s", __FILE__));',
    ),
    "a quoted report": ("", "v += sizeof EXPAND_AND_QUOTE(REQUIRE(v));"),
    "a report quoted in a macro": (
        "#define SIZE sizeof APPLY(QUOTE, REQUIRE(1))",
        "v += SIZE;",
    ),
    "a parenthesis from a macro": (
        "#define OPEN EXPAND_AND_QUOTE(",
        "v += sizeof OPEN REQUIRE(1));",
    ),
    "two branches": (
        LENGTH.format("length"),
        'v +=\n#if 1\nlength("",\n#else\n+ printf("%s",\n#endif\n__FILE__);',
    ),
    "the editor's macro": (
        "#define __CLION_IDE__\n#ifdef __CLION_IDE__\n#define printf(f, s) sizeof(s)\n#endif",
        'v += printf("%s", __FILE__);',
    ),
}
# This is how DeepGEMM's headers help an editor.
FOR_EDITOR = """#ifdef __CLION_IDE__
__device__ void quiet(const char *, ...) {}
#define printf quiet
#endif
"""


def function(name, statements):
    return f"__device__ inline int {name}(int v) {{\n{statements}\nreturn v;\n}}\n"


def source_calling(expression):
    return f'#include <checks.h>\nextern "C" __global__ void k(int *p) {{ *p = {expression}; }}\n'


class Mover:
    """Compiles with one compiler in a tree, and then in a copy with a longer path."""

    def __init__(self, request, warmjit, place):
        self.request, self.warmjit, self.place = request, warmjit, place
        self.count = 0

    def nvrtc(self, tree, source, options):
        library = self.request.getfixturevalue("installed")
        request = Request(source, (*options, f"-I{tree}/include"))
        answer = self.warmjit.compile(request, base_dirs=[os.fsencode(tree)])
        assert answer == library.compile(request) and answer.status == 0, answer.log
        return answer.cache

    def hiprtc(self, tree, source, options):
        library = self.request.getfixturevalue("hiprtc")
        options = ("--offload-arch=gfx90a", "-cuid=moved", *options, f"-I{tree}/include")
        request = Request(source, options, cwd=Path("/"))
        answer = self.warmjit.compile(request, library, base_dirs=[os.fsencode(tree)])
        assert answer.status == 0, answer.log
        if "-fgpu-rdc" not in options:  # bitcode names hiprtc's random directory
            served = replace(answer, log=without_chance(answer.log))
            assert served == compile_directly(library, request)
        return answer.cache

    def nvcc(self, tree, source, options):
        nvcc = Nvcc(self.warmjit, self.place / "fixed")
        write(nvcc.place / "k.cu", source)
        line = (*options, "k.cu", f"-I{tree}/include")
        expected = nvcc.directly(*line)
        effects, outcome = nvcc.served(*line, WARMJIT_BASE_DIRS=str(tree))
        assert effects == expected and effects.status == 0, effects.log
        return outcome

    def move(self, way, header, expression):
        """Returns the outcome in the copy. `way` is a compiler's name and its options."""
        compiler, *options = way.split()
        self.count += 1
        source = f"// case {self.count}\n{source_calling(expression)}"
        outcomes = []
        for name in ("a", "a rather/longer-name"):
            tree = self.place / str(self.count) / name
            write(tree / "include/checks.h", PRELUDE + header)
            outcomes.append(getattr(self, compiler)(tree, source, options))
        assert outcomes[0] == "miss"
        return outcomes[1]


@pytest.fixture
def mover(request, warmjit, tmp_path):
    return Mover(request, warmjit, tmp_path / "trees")


def slow(way):
    return pytest.param(way, marks=pytest.mark.slow)


NVRTC_WAYS = ["nvrtc -arch=sm_80", "nvrtc -arch=compute_80"]
HIP_WAYS = ["hiprtc", "hiprtc -mprintf-kind=buffered"]
NVCC_WAYS = [
    "nvcc -ptx",
    "nvcc -cubin -arch=sm_90",
    "nvcc -fatbin -arch=compute_90 -Xfatbin=-compress-all",
    "nvcc -c -O2 -arch=sm_90 -Xfatbin=-compress-all",
]


@pytest.mark.parametrize("way", [*NVRTC_WAYS, *map(slow, HIP_WAYS + NVCC_WAYS)])
def test_a_report_moves_only_if_no_kernel_reaches_it(mover, way):
    header = FOR_EDITOR + function("unreached", "\n".join(REPORTS.values()))
    header += function("folded", "assert(sizeof v); ENSURE(true);")
    header += function("reached", 'printf("%s", __FILE__);')
    assert mover.move(way, header, "folded(*p)") == "hit", mover.warmjit.reason()
    assert mover.move(way, header, "reached(*p)") == "miss"
    assert "checks.h uses" in mover.warmjit.reason() or "holds a path" in mover.warmjit.reason()


@pytest.mark.parametrize("way", [NVRTC_WAYS[0], slow("hiprtc")])
def test_each_report_that_is_reached_stays_in_its_tree(mover, way):
    for statement in REPORTS.values():
        assert mover.move(way, function("f", statement), "f(*p)") == "miss", statement


@pytest.mark.parametrize("name", DISGUISES)
def test_a_use_that_only_looks_like_a_report_stays_in_its_tree(mover, name):
    definitions, statement = DISGUISES[name]
    header = f"{definitions}\n{function('f', statement)}"
    assert mover.move("nvrtc -arch=sm_80", header, "f(*p)") == "miss"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "statement"), [("tree", "assert(v);"), ("fixed", "v += sizeof __FILE__;")]
)
def test_a_header_that_takes_the_sources_name_stays_in_its_tree(
    warmjit, tmp_path, folder, statement
):
    nvcc = Nvcc(warmjit, tmp_path / "work")
    header = "#include <assert.h>\n#define SOURCE __BASE_FILE__\n#line 1 SOURCE\n"
    for name in ("a", "longer"):
        folders = {"tree": nvcc.place / name, "fixed": nvcc.place / "fixed"}
        write(folders[folder] / "checks.h", header + function("f", statement))
        source = write(folders["tree"] / "k.cu", source_calling("f(*p)"))
        line = ("-ptx", "-I", folders[folder], source)
        assert nvcc.check(*line, WARMJIT_BASE_DIRS=str(source.parent)) == "miss"


def test_a_printf_without_the_path_is_no_obstacle(mover):
    header = function("unreached", "assert(v);") + function("f", 'printf("%d", v);')
    assert mover.move("nvrtc -arch=sm_80", header, "f(*p)") == "hit"


@pytest.mark.slow
def test_the_printf_calls_of_cub_and_the_c_library_are_no_obstacle(mover):
    header = "#include <cub/util_debug.cuh>\n" + function("unreached", "assert(v);")
    assert mover.move("nvcc -cubin -O2", header, "1") == "hit", mover.warmjit.reason()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("way", "definition"),
    [
        ("hiprtc -fgpu-rdc", "__device__ void kept(int v) { REQUIRE(v); }"),
        (
            "hiprtc -mprintf-kind=buffered",
            "__attribute__((used)) __device__ void kept(int v) { REQUIRE(v); }",
        ),
        (
            "nvcc -fatbin -rdc=true -gencode=arch=compute_90,code=lto_90 -arch=sm_80",
            "__device__ void kept(int v) { REQUIRE(v || __CUDA_ARCH__ == 800); }",
        ),
        ("nvcc -c -O2", 'void kept() { fprintf(stderr, "%s", __FILE__); }'),
        # The host compiler respells the directory, which the object then does not name.
        ("nvcc -c -Xcompiler=-fmacro-prefix-map=/=", "void kept(int v) { assert(v); }"),
    ],
)
def test_a_report_that_is_kept_outside_the_kernels_stays_in_its_tree(mover, way, definition):
    assert mover.move(way, definition + "\n", "1") == "miss"


def random_case(generator):
    """Returns a header with a few functions, and an expression that calls some of them."""
    header, calls = "", ["1"]
    if generator.random() < 0.2:
        definitions, statement = generator.choice(list(DISGUISES.values()))
        ending = f"{definitions}\n{function('disguised', statement)}"
        calls += generator.choice([[], ["disguised(*p)"]])
    else:
        ending = ""
    for number in range(generator.randint(1, 3)):
        guard = generator.choice(
            ["{}", "if (v > 3) {{ {} }}", "if (0) {{ {} }}", "#if 0\n{}\n#endif"]
        )
        statement = guard.format(generator.choice([*REPORTS.values(), 'printf("%d", v);']))
        header += function(f"f{number}", statement)
        argument = generator.choice([None, None, "*p", "0", "2", "5"])
        if argument:
            calls.append(f"f{number}({argument})")
    return header + ending, " + ".join(calls)


@pytest.mark.parametrize(
    ("ways", "count"),
    [
        pytest.param(NVRTC_WAYS, 25, id="nvrtc"),
        pytest.param(HIP_WAYS, 3, id="hiprtc", marks=pytest.mark.slow),
        pytest.param(NVCC_WAYS, 3, id="nvcc", marks=pytest.mark.slow),
    ],
)
def test_random_reports_never_bring_another_trees_path(mover, ways, count):
    generator = random.Random(SEED)
    outcomes = []
    for _ in range(CASES or count):
        way = generator.choice(ways) + generator.choice(["", "", " -DNDEBUG"])
        header, expression = random_case(generator)
        print(way, header, expression, sep="\n")
        outcomes.append(mover.move(way, header, expression))
    print(outcomes.count("hit"), "hits in", len(outcomes))
    assert set(outcomes) <= {"hit", "miss"}
    if len(outcomes) >= 25:
        assert set(outcomes) == {"hit", "miss"}
