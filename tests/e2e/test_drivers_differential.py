"""Random compiles with GCC, Clang and hipcc leave the same files and messages through warmjit.

Each case makes a few changes to a recent case that compiled, and then compiles the project both
ways over the same earlier outputs. Many changes undo an earlier change, or should not matter, so
that many cases are hits. `make soak` runs this at length: SOAK_PROGRAM_CASES is the number of cases
for each driver.
"""

import random
import shutil
from collections import Counter

import pytest
from harness import write
from programs import EARLIER_OUTPUTS, HIP_KERNEL, SEED, Programs, case_count

pytestmark = pytest.mark.slow

DRIVERS = {"gcc": ["gcc", "g++"], "clang": ["clang-14", "clang++-14"], "hipcc": ["hipcc"]}
STATEMENTS = [
    "",
    "",
    "#include <assert.h>\nint g(int x) { assert(x); return x; }",
    "const char *where = __FILE__;",
    "static int unused;\n#warning look",
    '#if __has_include("maybe.h")\nint maybe = 1;\n#endif',
    '#include "deep/a rather long name for a header.h"',
]
# Each case draws from these anew, so a sixth of the cases have a fault.
FAULTS = ["int broken = undeclared;", '#include "absent.h"', *[""] * 10]
OPTIONS = [
    "",
    "-O2",
    "-O1 -g",
    "-fPIC -Wall",
    "-Wall -Werror",
    "-O3 -ffast-math -fno-omit-frame-pointer",
    "-DNDEBUG -fvisibility=hidden",
    "-fdiagnostics-color=always -Wall",
    "-ffile-prefix-map={tree}=. -g",
    "-include {tree}/second/h.h",
]
HOST_OPTIONS = ["-fsanitize=undefined", "-fsanitize=address", "-fopenmp", "-pipe", "-x c++"]
HIP_OPTIONS = ["--genco", "--genco", "-fgpu-rdc", "--offload-arch=gfx1030"]
CHOICES = {
    "statement": STATEMENTS,
    "value": ["1", "2"],
    "shadow": [False, True],
    "maybe": [False, True],
    "tree": ["a", "another tree"],
    "is_base": [False, True],
    "cwd": [".", "out"],
    "source": ["{tree}/a.c", "{tree}/a.c", "{up}a.c"],
    "include": ["-I{tree}/{}", "-I{up}{}", "-isystem{tree}/{}"],
    "depfile": ["", "-MD", "-MMD -MP", "-MD -MF x.dep", "-MD -MT target", "-MMD -MQ $(x)"],
}
OUTPUTS = [None, "b.o", "{up}out/b.o", "{tree}/out/c.c.o", "./d.o", "e f.o", "g" * 60 + ".o"]


def write_project(tree, state, is_hip):
    for directory in ("out", "first"):
        (tree / directory).mkdir(parents=True, exist_ok=True)
    body = HIP_KERNEL if is_hip else "int f(void) { return V; }\n"
    write(tree / "a.c", f"#include <h.h>\n{state['statement']}\n{state['fault']}\n{body}")
    write(tree / "deep/a rather long name for a header.h", "#include <stddef.h>\n")
    write(tree / "second/h.h", f"#pragma once\n#define V {state['value']}\n")
    for name, choice in (("first/h.h", "shadow"), ("maybe.h", "maybe")):
        if state[choice]:
            write(tree / name, "#undef V\n#define V 3\n")
        else:
            (tree / name).unlink(missing_ok=True)


def vary(earlier, choices, generator):
    state = earlier | {"fault": generator.choice(FAULTS)}
    for name in generator.sample(sorted(choices), generator.choice([0, 0, 1, 2, 3])):
        state[name] = generator.choice(choices[name])
    if generator.random() < 0.4:
        state["output"] = generator.choice(OUTPUTS)
    return state


@pytest.mark.parametrize("driver", DRIVERS)
def test_random_compiles(warmjit, sanitizer_runtime, tmp_path, driver):
    if not shutil.which(DRIVERS[driver][0]):
        pytest.skip(f"there is no {driver}")
    is_hip = driver == "hipcc"
    programs = Programs(warmjit, tmp_path / "work")
    generator = random.Random(f"{driver} {SEED}")
    own_options = HIP_OPTIONS if is_hip else HOST_OPTIONS
    choices = CHOICES | {"name": DRIVERS[driver], "options": OPTIONS, "own": ["", *own_options]}
    history = [{name: values[0] for name, values in choices.items()} | {"output": None}]
    seen = Counter()
    count = case_count(4 if is_hip else 25)
    for number in range(count):
        if number < count - 1:  # the last case repeats the case before, for a hit
            state = vary(generator.choice(history[-6:]), choices, generator)
        tree = programs.place / state["tree"]
        write_project(tree, state, is_hip)
        words = [state["name"], "-c", *state["options"].split(), *state["own"].split()]
        if is_hip:
            words += ["--offload-arch=gfx90a", "-nogpuinc", "-nogpulib", "-x", "hip"]
        words += [state["include"].replace("{}", name) for name in ("first", "second")]
        words += [*state["depfile"].split(), state["source"]]
        if state["output"]:
            words += ["-o", state["output"]]
        places = {"tree": tree, "up": "../" if state["cwd"] == "out" else ""}
        output = (state["output"] or "a.o").format(**places)
        outcome = programs.check(
            *[word.format(**places) for word in words],
            cwd=tree / state["cwd"],
            earlier=[(output, generator.choice(EARLIER_OUTPUTS))],
            env={"WARMJIT_BASE_DIRS": tree if state["is_base"] else None},
            status=None,
        )
        seen[outcome] += 1
        # A choice lasts for dozens of cases, and so would a failure that later cases inherited.
        if programs.last.status == 0:
            history.append(state)
        else:
            seen["failed"] += 1
    print(f"\n{driver}: no difference in {count} compiles: {dict(seen)}")
    assert any("hit" in outcome for outcome in seen) and seen["failed"] < count * 0.6
