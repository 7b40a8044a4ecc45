"""The calls into client/shim/triton.c, through which this package reaches the daemon."""

from __future__ import annotations

import ctypes
import enum
import hashlib
import os
from collections.abc import Sequence

import warmjit_shim

_POINTER, _TEXT, _SIZE = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t
_SIGNATURES: dict[str, tuple[type | None, list[type]]] = {
    "Digests": (ctypes.c_bool, [_POINTER, _SIZE, _POINTER]),
    "Bypass": (None, [_TEXT, _TEXT]),
    "Ask": (_POINTER, [_TEXT, _TEXT, ctypes.c_bool]),
    "Wait": (ctypes.c_int, [_POINTER, ctypes.c_int]),
    "File": (_TEXT, [_POINTER, _SIZE, _POINTER, _POINTER]),
    "Add": (None, [_POINTER, _TEXT, _TEXT, _SIZE]),
    "Supply": (None, [_POINTER, ctypes.c_int64]),
    "Verify": (None, [_POINTER]),
    "End": (None, [_POINTER]),
}
_DIGEST_SIZE = hashlib.sha256().digest_size
# How often Python gets to handle a signal during a wait.
_POLL_MILLISECONDS = 100


class Progress(enum.Enum):
    """Mirrors `enum progress` in client/shim/triton.c, which describes each value."""

    WAITING = 0
    FOUND = 1
    TO_VERIFY = 2
    TO_COMPILE = 3
    UNSERVED = 4
    REFUSED = 5


def _bind() -> dict[str, ctypes._NamedFuncPointer]:
    """Returns the shim's functions by name, or an empty dict if the shim is not loaded."""
    calls = {}
    for name, (result, parameters) in _SIGNATURES.items():
        call = getattr(warmjit_shim.core, f"warmjitTriton{name}", None)
        if call is None:
            return {}
        call.restype, call.argtypes = result, parameters
        calls[name] = call
    return calls


_calls = _bind()


def is_loaded() -> bool:
    return bool(_calls)


def digests_from_daemon(paths: Sequence[str]) -> list[str] | None:
    """Returns the SHA-256 of each file, or None if any is unavailable. Paths must be absolute."""
    encoded = (_TEXT * len(paths))(*map(os.fsencode, paths))
    digests = ((ctypes.c_ubyte * _DIGEST_SIZE) * len(paths))()
    if not _calls["Digests"](encoded, len(paths), digests):
        return None
    return [bytes(digest).hex() for digest in digests]


def count_bypass(name: str, reason: str) -> None:
    """Notes a kernel that is not shared, for the summary, the report and `warmjit explain`."""
    _calls["Bypass"](os.fsencode(name), os.fsencode(reason))


class Request:
    """A request to the daemon for a kernel.

    Close the request promptly: after a miss, other processes may be waiting for this process.
    """

    def __init__(self, name: str, key: str, triton_has_it: bool) -> None:
        self._handle = _calls["Ask"](os.fsencode(name), key.encode(), triton_has_it)
        _open_requests.add(self)

    def wait(self) -> Progress:
        if not self._handle:
            return Progress.UNSERVED
        progress = Progress.WAITING
        while progress is Progress.WAITING:
            progress = Progress(_calls["Wait"](self._handle, _POLL_MILLISECONDS))
        return progress

    def files(self) -> dict[str, bytes]:
        """Returns the cached files, after wait() has returned FOUND or TO_VERIFY."""
        files: dict[str, bytes] = {}
        data, size = _POINTER(), _SIZE()
        places = ctypes.byref(data), ctypes.byref(size)
        while name := _calls["File"](self._handle, len(files), *places):
            files[os.fsdecode(name)] = ctypes.string_at(data, size.value)
        return files

    def supply(self, files: dict[str, bytes], cpu_time: int) -> None:
        """Gives the daemon the files of a kernel whose compile took `cpu_time` nanoseconds."""
        if self._handle:
            self._add(files)
            _calls["Supply"](self._handle, cpu_time)

    def verify(self, fresh_files: dict[str, bytes]) -> None:
        """Compares the cached files with `fresh_files`. On a difference, warns and evicts."""
        if self._handle:
            self._add(fresh_files)
            _calls["Verify"](self._handle)

    def _add(self, files: dict[str, bytes]) -> None:
        # The shim does not copy the names or the bytes, so keep both alive.
        self._lent = [(os.fsencode(name), data) for name, data in files.items()]
        for name, data in self._lent:
            _calls["Add"](self._handle, name, data, len(data))

    def close(self) -> None:
        _open_requests.discard(self)
        handle, self._handle = self._handle, None
        if handle:
            _calls["End"](handle)


_open_requests: set[Request] = set()


def _close_requests_in_child() -> None:
    """Closes a forked child's copies of the open requests.

    If the parent were killed, the child's copy of a connection would keep the parent's claim alive,
    and other processes would go on waiting.
    """
    for request in list(_open_requests):
        request.close()


os.register_at_fork(after_in_child=_close_requests_in_child)
