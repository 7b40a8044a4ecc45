"""A cache manager for Triton, by which ranks and nodes compile each kernel once.

`warmjit run` names it in TRITON_CACHE_MANAGER and puts this directory on PYTHONPATH. It reaches the
daemon through the shim, which is loaded already, and so needs nothing installed in this Python.
Triton's own directory still holds the files that Triton loads. Without the shim, or with a Triton
whose interface is not the one known here, it is Triton's own manager.
"""

from __future__ import annotations

import ctypes
import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from triton.runtime.cache import FileCacheManager

# As client/shim/triton.c has them.
_WAITING, _FOUND, _TO_COMPILE, _REFUSED = range(4)
_POINTER, _TEXT, _SIZE = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t
_SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "Ask": (_POINTER, [_TEXT, _TEXT]),
    "Wait": (ctypes.c_int, [_POINTER, ctypes.c_int]),
    "File": (_TEXT, [_POINTER, _SIZE, _POINTER, _POINTER]),
    "Add": (None, [_POINTER, _TEXT, _TEXT, _SIZE]),
    "Supply": (None, [_POINTER, ctypes.c_int64]),
    "End": (None, [_POINTER]),
}
# How often Python gets to see a signal, and a claim to be checked.
_POLL_SECONDS = 0.1


def _bind_shim() -> dict[str, Any]:
    process = ctypes.CDLL(None)
    calls = {}
    for name, (result, parameters) in _SIGNATURES.items():
        calls[name] = call = getattr(process, f"warmjitTriton{name}", None)
        if call is None:
            return {}
        call.restype, call.argtypes = result, parameters
    return calls


_shim = _bind_shim()


def _cpu_time() -> int:
    """Of this thread, and of the programs that it has run, such as ptxas."""
    times = os.times()
    return time.thread_time_ns() + int((times.children_user + times.children_system) * 1e9)


class _Request:
    """For one kernel. While it is open, other processes may be waiting for this one to compile."""

    open: set[_Request] = set()  # noqa: RUF012

    def __init__(self, name: str, key: str) -> None:
        self._handle = _shim["Ask"](os.fsencode(name), key.encode())
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._began = 0
        _Request.open.add(self)

    def wait(self) -> int:
        progress = _WAITING if self._handle else _TO_COMPILE
        while progress == _WAITING:
            progress = _shim["Wait"](self._handle, int(_POLL_SECONDS * 1000))
        self._began = _cpu_time()
        return progress

    def files(self) -> Iterator[tuple[str, bytes]]:
        data, size, index = _POINTER(), _SIZE(), 0
        while name := _shim["File"](self._handle, index, ctypes.byref(data), ctypes.byref(size)):
            yield os.fsdecode(name), ctypes.string_at(data, size.value) if size.value else b""
            index += 1

    def supply(self, group: dict[str, str], compiled: bool) -> None:
        cpu = max(_cpu_time() - self._began, 1) if compiled else 0
        try:
            files = [(os.fsencode(name), Path(path).read_bytes()) for name, path in group.items()]
        except OSError:
            return
        with self._lock:
            if self._handle:
                for name, data in files:
                    _shim["Add"](self._handle, name, data, len(data))
                _shim["Supply"](self._handle, cpu)

    def close_when_left(self, compiling: FrameType) -> None:
        """Triton says nothing of a failure, and whoever catches it may keep its frames alive."""
        thread = threading.get_ident()

        def is_running() -> bool:
            frame = sys._current_frames().get(thread)
            while frame is not None and frame is not compiling:
                frame = frame.f_back
            return frame is not None

        def watch() -> None:
            while not self._closed.wait(_POLL_SECONDS) and is_running():
                pass
            self.close()

        try:
            threading.Thread(target=watch, name="warmjit", daemon=True).start()
        except RuntimeError:  # no thread can be had, so no one must wait for this one
            self.close()

    def close(self) -> None:
        with self._lock:
            self._end()
        self._closed.set()

    def _end(self) -> None:
        handle, self._handle = self._handle, None
        if handle:
            _shim["End"](handle)
        _Request.open.discard(self)

    @staticmethod
    def forget_in_child() -> None:
        """A copy of a connection would keep the claim of a process that has been killed."""
        for request in list(_Request.open):
            request._lock = threading.Lock()
            request._end()


os.register_at_fork(after_in_child=_Request.forget_in_child)


def _is_on(setting: str) -> bool:
    knobs = sys.modules.get("triton.knobs")
    if knobs is not None and hasattr(knobs, "compilation"):
        return bool(getattr(knobs.compilation, setting, False))
    variable = "KERNEL_OVERRIDE" if setting == "override" else setting.upper()
    return os.environ.get(f"TRITON_{variable}", "0") not in ("", "0")


class _SharedManager(FileCacheManager):  # type: ignore[misc]
    """Triton calls get_group() before it compiles a kernel, and put_group() when it has."""

    _request: _Request | None = None

    def get_group(self, filename: str) -> dict[str, str] | None:
        own: dict[str, str] | None = super().get_group(filename)
        key = getattr(self, "key", None)
        # These change what is compiled, or whether, and are not in Triton's key.
        if not isinstance(key, str) or _is_on("override") or _is_on("always_compile"):
            return own
        key += " binary only" if _is_on("store_binary_only") else ""
        request = _Request(os.path.splitext(filename)[0], key)
        try:
            progress = request.wait()
            if progress == _REFUSED:
                raise RuntimeError("warmjit's daemon has failed, and WARMJIT_STRICT is on")
            if own:
                if progress == _TO_COMPILE:
                    request.supply(own, compiled=False)
                return own
            if progress == _FOUND:
                return super().get_group(filename) or self._store(filename, request)
            request.close_when_left(sys._getframe(1))
            self._request = request
            return None
        finally:
            if self._request is not request:
                request.close()

    def _store(self, filename: str, request: _Request) -> dict[str, str]:
        group = {name: self.put(data, name) for name, data in request.files()}
        super().put_group(filename, group)
        return group

    def put_group(self, filename: str, group: dict[str, str]) -> Any:
        request, self._request = self._request, None
        try:
            stored = super().put_group(filename, group)
            if request:
                request.supply(group, compiled=True)
            return stored
        finally:
            if request:
                request.close()


def _has_known_interface() -> bool:
    expected = {
        "get_group": ("self", "filename"),
        "put_group": ("self", "filename", "group"),
        "put": ("self", "data", "filename", "binary"),
    }
    for name, parameters in expected.items():
        code = getattr(getattr(FileCacheManager, name, None), "__code__", None)
        if (
            code is None
            or code.co_varnames[: code.co_argcount + code.co_kwonlyargcount] != parameters
        ):
            return False
    return True


CacheManager = _SharedManager if _shim and _has_known_interface() else FileCacheManager
