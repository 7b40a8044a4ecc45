"""Checks that Triton's release and stages are known to warmjit, so that the key can be complete."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from types import FrameType
from typing import Any

import triton
from triton.runtime.cache import FileCacheManager

# Another release may read a variable or run a tool that inputs.py knows nothing of.
_KNOWN_RELEASES = {f"3.{minor}" for minor in range(1, 10)}
_MANAGER_METHODS = {
    "__init__": ("self", "key", "override", "dump"),
    "get_group": ("self", "filename"),
    "put_group": ("self", "filename", "group"),
    "put": ("self", "data", "filename", "binary"),
}

TRITON_DIRECTORY = os.path.dirname(triton.__file__)
NVIDIA_BACKEND = f"{TRITON_DIRECTORY}/backends/nvidia/compiler.py"
AMD_BACKEND = f"{TRITON_DIRECTORY}/backends/amd/compiler.py"


def is_known_release() -> bool:
    """Returns whether Triton's version, and the interface of Triton's cache, are as expected."""
    for name, parameters in _MANAGER_METHODS.items():
        code = getattr(getattr(FileCacheManager, name, None), "__code__", None)
        if code is None:
            return False
        if code.co_varnames[: code.co_argcount + code.co_kwonlyargcount] != parameters:
            return False
    return ".".join(triton.__version__.split(".")[:2]) in _KNOWN_RELEASES


@dataclass(frozen=True)
class Compile:
    """A call of triton.compile() that is under way."""

    name: str
    backend: Any
    options: Any

    @staticmethod
    def in_frame(frame: FrameType) -> Compile | None:
        """Returns the call that `frame` is running, or None unless that is triton.compile().

        Triton passes a cache manager only Triton's own key, so the back end and the options have to
        be read from the frame's local variables.
        """
        module = frame.f_globals.get("__name__")
        if module != "triton.compiler.compiler" or frame.f_code.co_name != "compile":
            return None
        local = frame.f_locals
        if not {"src", "backend", "options"} <= set(local):
            return None
        return Compile(local["src"].name, local["backend"], local["options"])

    @property
    def backend_globals(self) -> dict[str, Any]:
        """The namespace of the back end's module, which Triton 3.1 leaves out of sys.modules."""
        return getattr(type(self.backend).add_stages, "__globals__", {})

    @property
    def backend_file(self) -> str:
        return str(self.backend_globals.get("__file__"))


def why_unknown(call: Compile) -> str | None:
    """Returns how the stages of `call` differ from Triton's own, or None if there is no change."""
    if call.backend_file not in (NVIDIA_BACKEND, AMD_BACKEND):
        return f"{type(call.backend).__name__} is not Triton's own back end for NVIDIA or AMD"
    runtime_knobs = getattr(sys.modules.get("triton.knobs"), "runtime", None)
    if getattr(runtime_knobs, "add_stages_inspection_hook", None) is not None:
        return "a hook changes Triton's stages"
    callbacks = getattr(sys.modules.get("triton._instrumentation"), "_callbacks", None)
    if callbacks or getattr(call.backend, "instrumentation", None):
        return "a profiler adds passes to Triton's stages"
    return None
