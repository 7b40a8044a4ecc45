"""After any changes to the file system, the answer is that of a direct compile.

PROPERTY_ROUNDS=N tries N trees in each mode, for PROPERTY_STEPS compiles each. SEED is the first.
"""

import itertools
import os
import random
import time
from collections import Counter

import pytest
from conftest import RELEASES
from harness import SETTLING_SECONDS, Warmjit, kernel
from tree import SEARCHED, Tree
from wire import RefusedError

SEED = int(os.environ.get("SEED", "1"))
ROUNDS = int(os.environ.get("PROPERTY_ROUNDS", "1"))
STEPS = int(os.environ.get("PROPERTY_STEPS", "25"))
MODES = {
    "watched": {"WATCH": 1, "PCH_SIZE": 0},
    "unwatched": {"WATCH": 0, "PCH_SIZE": 0},
    "watched-pch": {"WATCH": 1, "PCH_SIZE": "1G"},
    "unwatched-pch": {"WATCH": 0, "PCH_SIZE": "1G"},
}
CASES = [(mode, seed) for seed, mode in enumerate([*MODES] * ROUNDS, SEED)]


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    """Made all at once and left to settle, since only an old file's timestamps are trusted."""
    made = {seed: Tree(tmp_path_factory.mktemp("tree"), random.Random(seed)) for _, seed in CASES}
    time.sleep(SETTLING_SECONDS)
    return made


def has_a_loop(root):
    """The daemon hands back a compile that meets one, as it does for any error but absence."""
    for top, *names in os.walk(root):
        for name in itertools.chain(*names):
            try:
                os.stat(os.path.join(top, name))
            except (FileNotFoundError, NotADirectoryError):
                pass
            except OSError:
                return True
    return False


@pytest.mark.parametrize(("mode", "seed"), CASES)
def test_random_changes(build, tmp_path, releases, trees, mode, seed):
    tree = trees[seed]
    nvrtc = releases([*RELEASES][seed % len(RELEASES)])
    warmjit = Warmjit(build, tmp_path, nvrtc.path, **MODES[mode])
    base = tree.random.choice(["", f"{tree.root}/"])
    options = ("-arch=compute_80", "--minimal", *(f"-I{base}{name}" for name in SEARCHED))
    requests = [
        kernel(value, "#include <a.h>\n#include <b.h>", options=options, cwd=tree.root)
        for value in range(2)
    ]
    outcomes = Counter()

    def check(request):
        try:
            answer = warmjit.compile(request)
        except RefusedError as refusal:
            assert refusal.kind == "handback" and has_a_loop(tree.root), "\n".join(tree.history)
            return
        assert answer == nvrtc.compile(request), "\n".join(tree.history)
        outcomes[answer.cache] += 1

    try:
        if "pch" in mode:
            warmjit.warm_pch(requests[0])
        for _ in range(STEPS):
            check(tree.random.choice(requests))
            if tree.random.random() < 0.05:
                tree.history.append("stop the daemon")
                warmjit.stop()
            for _ in range(tree.random.choice([1, 1, 3])):
                tree.change()
        assert outcomes["hit"] and outcomes["miss"]
    finally:
        warmjit.close()
