"""An import hook that has warmjit_frameworks adjust CuPy, PyTorch and Triton as they are imported.

Every Python under `warmjit run` imports this module, so the module imports nothing more until a
framework is imported.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# By the name of a framework's module, the function of warmjit_frameworks that adjusts the module.
_ADJUSTERS = {
    "cupy.cuda.compiler": "adjust_cupy",
    "torch.cuda": "adjust_pytorch",
    "triton.runtime.cache": "adjust_triton",
}


class _Loader:
    """Runs a module with the original loader, and then adjusts the module."""

    def __init__(self, spec: ModuleSpec, adjust: Callable[[ModuleType], None]) -> None:
        self._spec = spec
        self._loader: Any = spec.loader
        self._adjust = adjust

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        self._adjust(module)


class _Finder:
    """Gives a framework's module a _Loader, if the shim works in this process."""

    def __init__(self) -> None:
        # The modules being looked for. Another hook may in turn ask every finder, this one too.
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in _ADJUSTERS or name in self._finding:
            return None
        try:
            import warmjit_frameworks
            import warmjit_shim
        except ImportError:  # the program has replaced sys.path, or this Python has no ctypes
            return None
        if warmjit_shim.core is None:
            return None
        self._finding.add(name)
        try:
            spec = _ask_every_finder(name, path, target)
        finally:
            self._finding.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            adjust = getattr(warmjit_frameworks, _ADJUSTERS[name])
            spec.loader = _Loader(spec, adjust)  # type: ignore[assignment]
        return spec


def _ask_every_finder(name: str, path: Any, target: Any) -> ModuleSpec | None:
    for finder in sys.meta_path:
        if hasattr(finder, "find_spec"):
            spec = finder.find_spec(name, path, target)
            if spec is not None:
                return spec
    return None


def watch() -> None:
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
