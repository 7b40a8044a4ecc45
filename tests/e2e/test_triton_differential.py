"""Tests that after random changes, warmjit's kernel is what Triton compiles with an empty cache.

Each case differs in one respect from the case before, or returns to an earlier case. Triton's own
cache directory is kept from case to case, so it holds stale kernels, and is damaged now and then.
SOAK_TRITON_CASES is the number of cases for each release of Triton, and SEED seeds their choice.
"""

import contextlib
import json
import os
import random
import shutil
from collections import Counter

import pytest
from harness import write
from triton_driver import (
    GFX942,
    LIBDEVICE,
    RELEASES,
    SM_80,
    SM_90,
    TritonProcess,
    ptxas_variables,
    ptxas_wrapper,
)

pytestmark = pytest.mark.slow

SEED = int(os.environ.get("SEED", "1"))
CASES = int(os.environ.get("SOAK_TRITON_CASES", "30"))

KERNEL = """import cfg, helpers, triton, triton.language as tl
from cfg import IMPORTED
from helpers import scaled
GLOBAL = tl.constexpr({GLOBAL})
{padding}
@triton.jit
def kernel(p, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    x = tl.load(p + at)
    {statement}
    tl.store(p + at, x * ({factor}) + 1)
"""
CFG = """import os, triton.language as tl
SCALE = tl.constexpr({SCALE})
IMPORTED = tl.constexpr({IMPORTED})
FROM_ENVIRONMENT = tl.constexpr(int(os.environ["FACTOR"]))
class Tuning:
    SCALE = tl.constexpr({Tuning})
"""
HELPERS = """import cfg, triton, triton.language as tl
HIDDEN = tl.constexpr({HIDDEN})
@triton.jit
def scaled(x):
    return x * HIDDEN {operator} cfg.SCALE
@triton.jit(noinline=True)
def apart(n):
    return n + HIDDEN
"""
# Each expression that the kernel may multiply by, and the keys of RESPECTS that decide its value.
FACTORS = {
    "GLOBAL": ["GLOBAL"],
    "IMPORTED": ["IMPORTED"],
    "cfg.SCALE": ["SCALE"],
    "cfg.Tuning.SCALE": ["Tuning"],
    "cfg.FROM_ENVIRONMENT": ["FACTOR"],
    "scaled(x)": ["HIDDEN", "SCALE", "operator"],
    "helpers.scaled(x)": ["HIDDEN", "SCALE", "operator"],
    "helpers.apart(tl.program_id(0))": ["HIDDEN"],
    "tl.erf(x)": ["libdevice", "libdevice place"],
}
NUMBERS = (2, 3, 5)
# With any of these variables set, Triton must really compile, so warmjit shares nothing.
UNSHARED_VARIABLES = [
    {"TRITON_KERNEL_DUMP": "1"},
    {"TRITON_KERNEL_OVERRIDE": "1"},
    {"TRITON_ALWAYS_COMPILE": "1"},
    {"NVPTX_ENABLE_DUMP": "1"},
]
RESPECTS = {
    "factor": list(FACTORS),
    "statement": [
        "pass",
        "pass  # with a comment",
        "x += tl.sum(x, 0)",
        "x = tl.where(at < 7, x, 0.5)",
        "for _ in range(tl.program_id(0)): x += x",
        "tl.static_print(BLOCK)",
        "tl.device_assert(at < 9, 'far')",
        "tl.static_assert(cfg.SCALE != 3)",
    ],
    **dict.fromkeys(("GLOBAL", "IMPORTED", "SCALE", "Tuning", "HIDDEN", "FACTOR"), NUMBERS),
    "operator": ["+", "-"],
    "padding": ["", "# a remark", "\n\n"],
    "BLOCK": [32, 64, 256],
    "options": [
        {},
        {"num_warps": 1},
        {"num_warps": 8},
        {"num_stages": 1},
        {"enable_fp_fusion": False},
        {"debug": True},
        {"maxnreg": 32},
        {"ptx_options": "-O1"},
    ],
    "target": [SM_90, SM_90, SM_80, ("cuda", 86, 32), GFX942],
    "variables": [
        {},
        {},
        {"TRITON_DISABLE_LINE_INFO": "1"},
        {"DISABLE_PTXAS_OPT": "1"},
        {"DISABLE_LLVM_OPT": "1"},
        {"TRITON_DEFAULT_FP_FUSION": "0"},
        {"TRITON_STORE_BINARY_ONLY": "1"},
        {"TRITON_OVERRIDE_ARCH": "sm80"},
        {"AMDGCN_SCALARIZE_PACKED_FOPS": "1"},
        {"LLD_VERSION": "another"},
    ],
    "unshared": [{}] * 12 + UNSHARED_VARIABLES,
    "place": ["one", "two", "one/../two", "sp ace", "é"],
    "ptxas": [None, None, "-O1", "-O3"],
    "libdevice": [None, *NUMBERS],
    "libdevice place": ["a.ll", "b.ll"],
    "mtime": [10**9, 10**9 + 1, 15 * 10**8],
    "directory": ["one", "two"],
}
NO_CAUSE_FOR_A_MISS = ("mtime", "directory")


def next_case(generator, earlier):
    """Returns a random case. `earlier` has only cases that compiled, so failures do not pile up."""
    if not earlier:
        return {name: generator.choice(values) for name, values in RESPECTS.items()}
    chance = generator.random()
    if chance < 0.15:
        return generator.choice(earlier[-50:])
    last = earlier[-1]
    names = list(RESPECTS)
    if chance < 0.4:
        names = FACTORS[last["factor"]]
    elif chance < 0.7:
        names = ["factor", "statement", "options", "target", "variables", "ptxas", "unshared"]
    name = generator.choice(names)
    others = [value for value in RESPECTS[name] if value != last[name]]
    return last | {name: generator.choice(others)}


def lay_out(case, root, wrappers):
    """Writes the files of a case. Returns the arguments of TritonProcess.compile() for it."""
    place = root / case["place"]
    for name, text in (("kernel.py", KERNEL), ("cfg.py", CFG), ("helpers.py", HELPERS)):
        os.utime(write(place / name, text.format(**case)), (case["mtime"], case["mtime"]))
    variables = case["variables"] | case["unshared"]
    variables |= {"FACTOR": str(case["FACTOR"]), "TRITON_HOME": str(root)}
    if case["ptxas"]:
        variables |= ptxas_variables(shutil.copy(wrappers[case["ptxas"]], root / "ptxas"))
    if case["libdevice"]:
        library = write(root / case["libdevice place"], LIBDEVICE.format(case["libdevice"]))
        variables["TRITON_LIBDEVICE_PATH"] = str(library)
    return {
        "file": place / "kernel.py",
        "variables": variables,
        "constants": {"BLOCK": case["BLOCK"]},
        "options": case["options"],
        "target": case["target"],
        "directory": str(root / case["directory"]),
    }


def disturb(own, generator):
    """Leaves Triton's directory as it is, deletes it, or damages the files of its newest kernel."""
    chance = generator.random()
    if chance < 0.1:
        shutil.rmtree(own, ignore_errors=True)
    if not 0.1 <= chance < 0.5 or not any(own.glob("*")):
        return
    newest = max(own.iterdir(), key=os.path.getmtime)
    for path in sorted(filter(os.path.isfile, newest.rglob("*"))):
        data = path.read_bytes()
        damaged = generator.choice([data, data, b"", data[: len(data) // 2], data[::-1], None])
        if damaged is None:
            path.unlink()
        else:
            path.write_bytes(damaged)


def allowed_counters(case, expected, requested, compiled):
    """Returns the ways in which the daemon's counters may rise for `case`.

    `requested` and `compiled` are the sets of earlier cases and of their code. This case is added
    to both.
    """
    if "error" in expected:
        return [{}, {"bypasses": 1}]
    if case["unshared"]:
        return [{"bypasses": 1}]
    request = json.dumps(case | dict.fromkeys(NO_CAUSE_FOR_A_MISS))
    code = expected.get("ptx") or expected.get("hsaco")
    allowed = [{"hits": 1}, {"compiles": 1}]
    if request in requested:
        allowed = [{"hits": 1}]
    elif code and code not in compiled:
        allowed = [{"compiles": 1}]
    requested.add(request)
    compiled.add(code)
    return allowed


@pytest.mark.parametrize("release", RELEASES)
def test_every_kernel_is_what_triton_compiles_with_an_empty_cache(warmjit, tmp_path, release):
    generator = random.Random(f"{SEED} {release.name}")
    root, own, empty = tmp_path / "tree", tmp_path / "own", tmp_path / "empty"
    for name in RESPECTS["directory"]:
        (root / name).mkdir(parents=True)
    earlier, requested, compiled, totals = [], set(), set(), Counter()
    with contextlib.ExitStack() as stack:
        plain, forking, lasting = (
            stack.enter_context(TritonProcess(warmjit, release, served))
            for served in (False, True, True)
        )
        wrappers = {
            flag: ptxas_wrapper(release, tmp_path / flag[1:], flag) for flag in ("-O1", "-O3")
        }
        for number in range(CASES):
            case = next_case(generator, earlier)
            arguments = lay_out(case, root, wrappers)
            expected = plain.compile(own=empty, **arguments)
            shutil.rmtree(empty, ignore_errors=True)
            disturb(own, generator)
            served = generator.choice([forking, lasting, lasting])
            if release.name == "triton-3.1" and expected.get("has calls"):
                # Triton 3.1's PTX has comments that number the calls of the whole process.
                served = forking
            answer, counted = served.compile_counted(own=own, fork=served is forking, **arguments)
            where = f"case {number} of SEED={SEED}: {case}\n{served.errors}"
            assert answer == expected, where
            assert counted in allowed_counters(case, expected, requested, compiled), where
            if "error" not in expected:
                earlier.append(case | {"unshared": {}})
            totals.update(counted or ["failures"])
    print(f"{release.name}: {dict(totals)}")
    assert totals["hits"] and totals["compiles"]
