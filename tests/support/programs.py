"""Runs any compiler program under `warmjit run` and directly, and compares what the runs leave."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, write
from wire import PATIENCE

PTXAS = (ROOT / ".deps/toolkits/cuda").resolve() / "bin/ptxas"
OLD_PTXAS = ROOT / ".deps/nvcc-12.4/bin/ptxas"
TILE_PACKAGES = (ROOT / ".deps/tileiras").resolve()
TILEIRAS = TILE_PACKAGES / "nvidia/cu13/bin/tileiras"

# Compiles in a moment, under -nogpuinc. Clang names the static kernel after the command line.
HIP_KERNEL = """struct dim3 { unsigned x, y, z; };
int hipConfigureCall(dim3, dim3, unsigned long, void *);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
static __attribute__((global)) void k(int *p) { *p = V; }
void *kernel = (void *)k;
"""

SEED = int(os.environ.get("SEED", "1"))
EARLIER_OUTPUTS = ("nothing", "nothing", "a file", "an empty file", "a link", "a hard link")
OUTCOMES = {"hits": "hit", "misses": "miss", "bypasses": "bypass", "errors": "handed back"}


def case_count(usual):
    return int(os.environ.get("SOAK_PROGRAM_CASES", usual))


def ptx(value, debug=False, lines=None, statement=""):
    """Returns a kernel that stores `value`. `lines` is a file for its line information to name."""
    return f""".version 8.0
.target sm_80{", debug" if debug else ""}
.address_size 64
{f'.file 1 "{lines}"' if lines else ""}
.visible .entry k(.param .u64 p) {{
    .reg .b64 %a; .reg .b32 %v;
    {".loc 1 1 0" if lines else ""}
    ld.param.u64 %a, [p]; mov.u32 %v, {value}; st.global.u32 [%a], %v; {statement}
    ret;
}}
{".section .debug_abbrev { } .section .debug_info { }" if debug else ""}
"""


@dataclass
class Effects:
    status: int
    printed: bytes
    log: bytes
    files: dict  # the mode and contents of each file that is new or has changed; None if removed


def state_of(root):
    state = {}
    for path in root.rglob("*"):
        if path.is_symlink():
            state[path] = (0, os.readlink(path).encode())
        elif path.is_file():
            state[path] = (path.stat().st_mode, path.read_bytes())
    return state


def repeatable(text):
    """Takes out what differs between direct runs: timings, temporary names, remarks' order."""
    if text.startswith(b"--- !") or b" remark[" in text:
        return b"\n".join(sorted(text.splitlines()))
    return re.sub(rb"Compile time = \S+|(?m:^)/\S+/cc\w{6}\.s:", b"", text)


def plant(output, kind):
    """Leaves at the path `output` what an earlier build might have."""
    other = output.with_name("other name")
    if kind in ("a file", "an empty file"):
        write(output, "old" if kind == "a file" else "")
    elif kind == "a link":
        output.symlink_to(write(other, "old").name)
    elif kind == "a hard link":
        os.link(write(other, "old"), output)


class Programs:
    """Runs commands whose files are below `place`. What a command creates there is removed."""

    def __init__(self, warmjit, place, direct_env=None):
        self.warmjit, self.place = warmjit, place
        self.direct_env = direct_env or {}  # more variables for a direct run
        (place / "out").mkdir(parents=True, exist_ok=True)

    def effects(self, command, cwd=None, earlier=(), env=None):
        cwd = cwd or self.place
        inputs = state_of(self.place)
        for output, kind in earlier:
            plant(cwd / output, kind)
        before = state_of(self.place)
        env = self.warmjit.env | {"PWD": str(cwd)} | (env or {})
        env = {name: str(value) for name, value in env.items() if value is not None}
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, timeout=PATIENCE)
        after = state_of(self.place)
        for path in after.keys() - inputs.keys():
            path.unlink()
        changed = [path for path in before.keys() | after if before.get(path) != after.get(path)]
        files = {os.path.relpath(path, self.place): after.get(path) for path in changed}
        files = {name: file and (file[0], repeatable(file[1])) for name, file in files.items()}
        return Effects(done.returncode, repeatable(done.stdout), repeatable(done.stderr), files)

    def served(self, *command, launcher=("run", "--"), **options):
        """Returns the effects under warmjit, and the outcomes that the daemon has counted."""
        before = self.warmjit.stats()
        effects = self.effects([self.warmjit.program, *launcher, *command], **options)
        after = self.warmjit.stats()
        counts = {word: after[name] - before[name] for name, word in OUTCOMES.items()}
        return effects, ", ".join(word for word, count in counts.items() for _ in range(count))

    def check(self, *command, launcher=("run", "--"), status=0, **options):
        """Asserts that a served run has the effects of a direct run. Returns the outcomes."""
        direct_env = options.get("env", {}) | self.direct_env
        expected = self.effects(command, **options | {"env": direct_env})
        effects, outcome = self.served(*command, launcher=launcher, **options)
        assert effects == expected, (command, options, outcome)
        assert status is None or effects.status == status, effects.log
        self.last = effects
        return outcome

    def check_elsewhere(self, node, command, forget=lambda: None):
        """Asserts that a job's recording, a bundle and a shared store each carry the result of
        `command` to a new node. `forget` is called before the recording is replayed."""
        home = Path(self.warmjit.directory)
        store = f"file://{home}/store"
        job = ("run", "--record", home / "rec", "--report", home / "report", "--")

        def on_new_node(**settings):
            return Programs(node(**settings), self.place, self.direct_env)

        first = on_new_node(REMOTE=store)
        assert first.check(*command, launcher=job) == "miss"
        report = first.warmjit.json("report", home / "report")
        assert (report["requests"], report["compiles"]) == (1, 1)
        first.warmjit.stop()
        second = on_new_node(REMOTE=store)
        assert second.check(*command) == "hit"

        saved = shutil.copytree(self.place, home / "saved")
        forget()
        node().run("export", home / "all.wjb", "--for", home / "rec")
        for path in saved.iterdir():
            if not (self.place / path.name).exists():
                shutil.copy(path, self.place)
        assert on_new_node(BUNDLES=home / "all.wjb").check(*command) == "hit"
