"""Counts the writes to environment variables and to Triton's knobs, which all threads share.

Another thread can change a setting while the stages run, and restore the setting before the stages
end. Reading the settings again would not reveal that, but the count of writes does.
"""

from __future__ import annotations

import functools
import os
import sys
import threading
from collections import Counter
from typing import Any

_writes_by_thread: Counter[int] = Counter()


def _count_calls_of(owner: type, method_name: str) -> None:
    method = getattr(owner, method_name)

    @functools.wraps(method)
    def counted(*arguments: Any) -> None:
        method(*arguments)
        _writes_by_thread[threading.get_ident()] += 1

    setattr(owner, method_name, counted)


def start_counting() -> None:
    _count_calls_of(type(os.environ), "__setitem__")
    knob_type = getattr(sys.modules.get("triton.knobs"), "env_base", None)
    if knob_type is not None:
        _count_calls_of(knob_type, "__set__")


def by_other_threads() -> int:
    """Returns the number of writes so far by every thread except the calling thread."""
    writes = dict(_writes_by_thread)
    writes.pop(threading.get_ident(), None)
    return sum(writes.values())
