"""Runs nvcc through warmjit and directly, and compares everything that the two runs produce."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT
from wire import PATIENCE

NVCC = str((ROOT / ".deps/toolkits/cuda").resolve() / "bin/nvcc")
# Outputs and logs may name nvcc's temporary files, whose names hold nvcc's process id.
TEMPORARY = re.compile(rb"(/[\w/]*/)?tmpxft_[0-9a-f]{8}")


@dataclass
class Effects:
    status: int
    printed: bytes
    log: bytes
    files: dict


def files_below(place):
    return {path for path in Path(place).rglob("*") if path.is_file()}


def effects_of(command, place, env, cwd=None):
    """Runs `command` and returns the effects. Removes the files that were created below `place`."""
    before = files_below(place)
    cwd = cwd or place
    env = env | {"PWD": str(cwd)}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, timeout=PATIENCE)
    files = {}
    for path in files_below(place) - before:
        files[os.path.relpath(path, place)] = TEMPORARY.sub(b"tmpxft_", path.read_bytes())
        path.unlink()
    log = re.sub(rb"Compile time = \S+", b"", TEMPORARY.sub(b"tmpxft_", done.stderr))
    return Effects(done.returncode, done.stdout, log, files)


class Nvcc:
    """Runs nvcc commands whose files are below `place`."""

    def __init__(self, warmjit, place):
        self.warmjit, self.place = warmjit, place
        place.mkdir(parents=True, exist_ok=True)

    def directly(self, *arguments, cwd=None, nvcc=NVCC, **env):
        return effects_of([nvcc, *arguments], self.place, self.warmjit.env | env, cwd)

    def served(self, *arguments, cwd=None, nvcc=NVCC, **env):
        """Runs nvcc through warmjit. Returns the effects, and the outcomes that were counted."""
        before = self.warmjit.stats()
        command = [self.warmjit.program, nvcc, *arguments]
        effects = effects_of(command, self.place, self.warmjit.env | env, cwd)
        after = self.warmjit.stats()
        words = {"hits": "hit", "misses": "miss", "bypasses": "bypass", "errors": "handed back"}
        counted = [word for name, word in words.items() for _ in range(after[name] - before[name])]
        return effects, ", ".join(counted)

    def check(self, *arguments, **options):
        """Asserts that a served run has the effects of a direct run. Returns the outcome."""
        effects, outcome = self.served(*arguments, **options)
        assert effects == self.directly(*arguments, **options)
        return outcome
