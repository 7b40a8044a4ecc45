"""Runs long-lived Triton processes, with or without warmjit, that compile cases on request."""

import json
import select
import subprocess
import sys
from collections import Counter

import pytest
from harness import PROGRAMS, ROOT, cc
from wire import PATIENCE

NEWEST = ROOT / ".deps/triton"
RELEASES = [
    pytest.param(NEWEST, id="3.9"),
    pytest.param(ROOT / ".deps/triton-3.4", id="3.4", marks=pytest.mark.old_release),
    pytest.param(ROOT / ".deps/triton-3.1", id="3.1", marks=pytest.mark.old_release),
]
SM_80, SM_90, GFX942 = ("cuda", 80, 32), ("cuda", 90, 32), ("hip", "gfx942", 64)
# A stand-in for libdevice, with the one function that tl.erf() calls.
LIBDEVICE = """define float @__nv_erff(float %x) {{
  %y = fadd float %x, {}.0
  ret float %y
}}
"""


def variables_for(release):
    if not release.exists():
        pytest.skip(f"{release.name} has not been fetched")
    return {"PYTHONPATH": str(release), "TRITON_DEFAULT_FP_FUSION": "1"}


def ptxas_wrapper(release, output, option):
    real = release / "triton/backends/nvidia/bin/ptxas"
    return cc("ptxas_wrapper.c", output, f'-DREAL_PTXAS="{real}"', f'-DEXTRA_OPTION="{option}"')


def ptxas_variables(path):
    return dict.fromkeys(("TRITON_PTXAS_PATH", "TRITON_PTXAS_BLACKWELL_PATH"), str(path))


class TritonProcess:
    """A process that runs programs/triton_cases.py, under `warmjit run` if `served` is true."""

    def __init__(self, warmjit, release, served):
        self.warmjit = warmjit
        self.log = warmjit.directory / f"triton-{id(self)}.log"
        command = (sys.executable, PROGRAMS / "triton_cases.py")
        env = variables_for(release)
        with self.log.open("a") as log:
            streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            if served:
                self.process = warmjit.spawn("run", *command, env=env, text=True, **streams)
            else:
                self.process = subprocess.Popen(
                    command, env=warmjit.env | env, text=True, **streams
                )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def compile(self, file, own, variables=(), **fields):
        """Compiles `file` with `own` as Triton's cache directory, and returns the answer.

        Afterwards, `errors` holds the compile's standard error.
        """
        case = {"constants": {"BLOCK": 32}, "options": {}, "target": SM_90, "setup": ""}
        case |= {"file": str(file), "directory": str(self.warmjit.directory), "fork": True}
        case["variables"] = dict(variables) | {"TRITON_CACHE_DIR": str(own)}
        self.log.write_text("")
        print(json.dumps(case | fields), file=self.process.stdin, flush=True)
        assert select.select([self.process.stdout], [], [], PATIENCE)[0]
        line = self.process.stdout.readline()
        self.errors = self.log.read_text()
        assert line, self.errors
        return json.loads(line)

    def compile_counted(self, *arguments, **fields):
        """Returns compile()'s answer, and the daemon's counters that rose, such as {"hits": 1}."""
        before = self.warmjit.stats()
        answer = self.compile(*arguments, **fields)
        after = self.warmjit.stats()
        names = ("hits", "joined", "compiles", "bypasses", "errors")
        return answer, dict(+Counter({name: after[name] - before[name] for name in names}))
