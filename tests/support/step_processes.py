"""Finds the paused steps that a daemon's snapshots hold."""

import re
from pathlib import Path

from harness import until
from processes import Process

# As the kernel shortens them.
NAMES = {"cc1plus", "cudafe++", "cicc", "clang", "lld", "clang-offload-b"}


def descendants_of(process):
    return [each for child in process.children() for each in (child, *descendants_of(child))]


def name_of(process):
    return Path(f"/proc/{process.pid}/comm").read_text().strip()


def paused_steps(warmjit):
    """Returns the paused steps with their spares, once no compile is ending."""

    def look():
        try:
            processes = descendants_of(Process(warmjit.status()["pid"]))
            return [
                [each for each in processes if name_of(each) in NAMES and not each.has_exited()]
            ]
        except (FileNotFoundError, ProcessLookupError):
            return None

    return until(look)[0]


def proportional_size(process):
    try:
        text = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    found = re.search(r"^Pss_Anon:\s*(\d+)", text, re.MULTILINE)
    return int(found[1]) << 10 if found else 0
