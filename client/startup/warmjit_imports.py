"""An import hook that has warmjit_frameworks adjust CuPy, PyTorch and Triton as they are imported.

Every Python under `warmjit run` imports this module, so the module imports nothing more until a
framework is imported.
"""

from __future__ import annotations

import os
import sys

# The home of importlib.machinery's PathFinder, which every Python has imported already.
from _frozen_importlib_external import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# By the name of a framework's module, the function of warmjit_frameworks that adjusts the module.
_ADJUSTERS = {
    "cupy.cuda.compiler": "adjust_cupy",
    "cupy.fft._callback": "adjust_cupy_fft",
    "torch.cuda": "adjust_pytorch",
    "triton.runtime.cache": "adjust_triton",
}
_OWN_MODULES = ("warmjit_fft_callbacks", "warmjit_frameworks", "warmjit_shim", "warmjit_triton")
_DIRECTORY = os.path.dirname(os.path.abspath(__file__))


def _adjust(name: str, module: ModuleType) -> None:
    """Adjusts a framework's module, if the shim works in this process."""
    try:
        import warmjit_frameworks
        import warmjit_shim
    except ImportError:  # this Python has no ctypes
        return
    if warmjit_shim.core is not None:
        getattr(warmjit_frameworks, _ADJUSTERS[name])(module)


class _Loader:
    """Runs a module with the original loader, and then adjusts the module."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        _adjust(self._spec.name, module)


class _Finder:
    """Gives a framework's module a _Loader, and finds warmjit's modules whatever sys.path holds.

    A finder runs under Python's global import lock, so importing here could deadlock with another
    thread.
    """

    def __init__(self) -> None:
        # The modules being looked for. Another hook may in turn ask every finder, this one too.
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name in _OWN_MODULES:
            return PathFinder.find_spec(name, [_DIRECTORY])
        if name not in _ADJUSTERS or name in self._finding:
            return None
        self._finding.add(name)
        try:
            spec = _ask_every_finder(name, path, target)
        finally:
            self._finding.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec)  # type: ignore[assignment]
        return spec


def _ask_every_finder(name: str, path: Any, target: Any) -> ModuleSpec | None:
    for finder in sys.meta_path:
        if hasattr(finder, "find_spec"):
            spec = finder.find_spec(name, path, target)
            if spec is not None:
                return spec
    return None


def watch() -> None:
    if any(isinstance(finder, _Finder) for finder in sys.meta_path):
        return
    sys.meta_path.insert(0, _Finder())
    # A .pth file runs before sitecustomize, and may have imported a framework.
    for name in _ADJUSTERS:
        if name in sys.modules:
            _adjust(name, sys.modules[name])
