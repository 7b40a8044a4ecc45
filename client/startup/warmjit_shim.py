"""Finds the shim in this process. client/shim/core.h describes the stub and the core."""

from __future__ import annotations

import ctypes
import os

_process = ctypes.CDLL(None)


def _load_core() -> ctypes.CDLL | None:
    if not hasattr(_process, "warmjitLoadCore"):
        return None
    _process.warmjitLoadCore.restype = ctypes.c_char_p
    _process.warmjitStartTime.restype = ctypes.c_int64
    path = _process.warmjitLoadCore()
    if not path:
        return None
    library = ctypes.CDLL(os.fsdecode(path))
    library.warmjitServes.restype = ctypes.c_bool
    return library


# None if the stub is not preloaded, or cannot load the core.
core = _load_core()


def serves(compiler: str) -> bool:
    """Returns whether the compiler of this name is served here. May start the daemon."""
    return core is not None and bool(core.warmjitServes(compiler.encode()))


def start_time() -> int:
    """Returns when this program started, in nanoseconds since 1970. fork() keeps the time."""
    return int(_process.warmjitStartTime())
