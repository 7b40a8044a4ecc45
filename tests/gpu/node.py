"""Runs the programs of programs/ with all their caches in one directory."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"
NAMES = sorted(path.stem for path in PROGRAMS.glob("*.py") if path.stem != "checks")


@dataclass
class Run:
    printed: str
    errors: str
    seconds: float


class Node:
    """The frameworks keep their caches below `own`, and the driver and warmjit beside `own`."""

    def __init__(self, warmjit, directory):
        self.warmjit = warmjit
        self.own = directory / "own"
        self.driver_cache = directory / "driver"
        self.warmjit_cache = directory / "warmjit"
        outside = ("WARMJIT", "XDG_CACHE", "CUPY_CACHE", "TRITON_", "TORCH", "JAX_", "CUDA_CACHE")
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(outside)}
        self.env |= {
            "HOME": str(self.own),
            "TMPDIR": str(self.own),
            "CUDA_CACHE_PATH": str(self.driver_cache),
            "WARMJIT_DIR": str(self.warmjit_cache),
            "WARMJIT_REMOTE": "none",
            "WARMJIT_STRICT": "1",
            "PYTHONHASHSEED": "0",
        }
        self.own.mkdir(parents=True)

    def empty(self, *caches):
        for cache in caches:
            shutil.rmtree(cache, ignore_errors=True)
        self.own.mkdir(exist_ok=True)

    def run_alone(self, name, *launcher, **variables):
        began = time.monotonic()
        done = subprocess.run(
            [*launcher, sys.executable, PROGRAMS / f"{name}.py"],
            cwd=self.own,
            env=self.env | {"PWD": str(self.own)} | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return Run(done.stdout, done.stderr, time.monotonic() - began)

    def run_served(self, name, **variables):
        return self.run_alone(name, self.warmjit, "run", "--summary", "--", **variables)

    def command(self, *arguments):
        return subprocess.check_output([self.warmjit, *arguments], env=self.env, text=True)

    def stats(self):
        return json.loads(self.command("stats", "--json"))
