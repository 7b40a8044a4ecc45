"""Tests that --hipify keeps CUDA's values: NVRTC and hiprtc fold expressions to equal constants."""

import itertools
import re
import struct

import pytest
from elf import Elf
from harness import PROGRAMS, Warmjit, run, write

PRELUDE = (PROGRAMS / "folded.cuh").read_text()
LINES = re.findall(r"^(host )?([^#\n].*)", (PROGRAMS / "folded.txt").read_text(), re.MULTILINE)
FIRST_TAG, PARTS = 0x1101, 4
# The first two bytes of the instructions that load a constant: MOV, IMAD.MOV, HFMA2.MMA and UMOV.
SASS_MOVES = (0x7802, 0x7424, 0x7435, 0x7882)


@pytest.fixture(scope="module")
def both(build, tmp_path_factory, hiprtc, installed):
    instance = Warmjit(build, tmp_path_factory.mktemp("values"), hiprtc, NVRTC=installed.path)
    yield instance
    instance.close()


def text_of(warmjit, target, expressions):
    """Returns the machine code of a kernel that stores the value of each expression.

    Each value takes four words, and each word has a tag and 16 bits of the value.
    """
    stores = "".join(
        f"store(p, {FIRST_TAG + PARTS * index}, bits({text}));\n"
        for index, text in enumerate(expressions)
    )
    write(warmjit.directory / "k.cu", f"{PRELUDE}__global__ void k(unsigned *p) {{\n{stores}}}\n")
    warmjit.run("compile", "k.cu", "--hipify", "--std-headers", "--arch", target, "-o", "out")
    return Elf.parse((warmjit.directory / "out").read_bytes()).text


def values_among(words, count):
    parts = {word >> 16: word & 0xFFFF for word in words}
    found = [[parts.get(FIRST_TAG + PARTS * i + n) for n in range(PARTS)] for i in range(count)]
    return [None if None in each else struct.pack(">4H", *each[::-1]).hex() for each in found]


def nvidias_values(warmjit, expressions):
    instructions = struct.iter_unpack("<HHIQ", text_of(warmjit, "sm_80", expressions))
    return values_among(
        [word for code, _, word, _ in instructions if code in SASS_MOVES], len(expressions)
    )


def amds_values(warmjit, expressions):
    """Reads the values from the literals of the v_mov_b32 and s_mov_b32 instructions."""
    words = [word for (word,) in struct.iter_unpack("<I", text_of(warmjit, "gfx90a", expressions))]
    moves = (0x7E0002FF, 0xBE8000FF)
    found = [b for a, b in itertools.pairwise(words) if {a & 0xFE01FFFF, a & 0xFF80FFFF} & {*moves}]
    return values_among(found, len(expressions))


def hosts_values(place, toolkit, expressions):
    prints = "".join(f'printf("%016llx\\n", bits({text}));' for text in expressions)
    source = write(place / "host.cc", f"#include <cstdio>\n{PRELUDE}int main() {{ {prints} }}")
    includes = (f"-I{toolkit}/include", f"-I{toolkit}/include/cccl", "-include", "cuda_runtime.h")
    run("c++", "-w", *includes, source, "-o", place / "host")
    return run(place / "host").split()


@pytest.mark.parametrize("source", ["", "host "])
def test_each_expression_has_cudas_value(both, toolkit, tmp_path, source):
    texts = [text for mark, text in LINES if mark == source]
    expected = hosts_values(tmp_path, toolkit, texts) if source else nvidias_values(both, texts)
    pairs = zip(texts, expected, amds_values(both, texts), strict=True)
    assert len(texts) > 50 and [each for each in pairs if not each[1] or each[1] != each[2]] == []


def bfloat16_comparisons():
    """Yields an expression for each comparison, packing its results on all kinds of operand."""
    numbers = [("1", "2"), ("2", "1"), ("-3", "-3"), ("-2", "-1"), ("0.f", "-0.f"), ("1e-39f", "0")]
    numbers += [("NAN", "1"), ("-INFINITY", "NAN"), ("INFINITY", "INFINITY"), ("-1", "1")]
    singles = [f"B({a}), B({b})" for a, b in numbers]
    pairs = [f"B2({a}, {c}), B2({b}, {d})" for (a, b), (c, d) in itertools.pairwise(numbers)]
    pairs += [f"B2({a}, {a}), B2({b}, {b})" for a, b in numbers]

    def joined(pattern, operands):
        return " + ".join(f"{3**i}ull * bits({pattern % each})" for i, each in enumerate(operands))

    for name in map("".join, itertools.product(("eq", "ne", "lt", "le", "gt", "ge"), ("", "u"))):
        yield joined(f"__h{name}(%s)", singles)
        yield from (joined(f"{f}(%s)", pairs) for f in (f"__h{name}2", f"__h{name}2_mask"))
        yield joined(f"__hb{name}2(%s)", pairs)
    for sign in ("==", "!=", "<", "<=", ">", ">="):
        for operands in (singles, pairs):
            yield joined("%s", [each.replace("), ", f") {sign} ") for each in operands])
    for name in ("max", "min"):
        for function, operands in ((f"__h{name}_nan", singles), (f"__h{name}2_nan", pairs)):
            yield joined(f"{function}(%s)", [each for each in operands if "-0.f" not in each])
    yield from (joined(f"{f}(B(%s))", [a for a, _ in numbers]) for f in ("__hisnan", "__hisinf"))
    yield joined("__hisnan2(B2(%s, %s))", numbers)


def test_bfloat16_compares_as_cudas_does(both, toolkit, tmp_path):
    texts = list(bfloat16_comparisons())
    expected = hosts_values(tmp_path, toolkit, texts)
    # CUDA documents that -0 is less than +0 in these two functions, but CUDA's host code ignores
    # that.
    texts += ["__hmin_nan(B(0.f), B(-0.f))", "__hmax_nan(B(-0.f), B(0.f))"]
    expected += ["0000000000008000", "0000000000000000"]
    pairs = zip(texts, expected, amds_values(both, texts), strict=True)
    assert len(set(expected)) > 50 and [each for each in pairs if each[1] != each[2]] == []


def test_values_are_read_from_both_and_only_if_they_are_constants(both):
    expressions = ["0x123456789abcdef0ull", "-1.0", "warpSize * 0 + 7", "p[0]"]
    expected = ["123456789abcdef0", "bff0000000000000", "0000000000000007", None]
    assert nvidias_values(both, expressions) == amds_values(both, expressions) == expected
