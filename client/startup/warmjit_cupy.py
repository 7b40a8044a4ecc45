"""Makes CUPY_CACHE_IN_MEMORY turn CuPy's disk cache off for backend="nvcc" too.

CuPy ignores the variable for that back end, and CuPy's disk cache does not notice an edited header.
Every Python under `warmjit run` imports this module, so the module only installs an import hook,
and imports nothing more until CuPy is imported.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_MODULE = "cupy.cuda.compiler"


def _has_shim() -> bool:
    import ctypes

    return hasattr(ctypes.CDLL(None), "warmjitTritonAsk")


def _adjust(compiler: Any, function_name: str, backend: str) -> None:
    """Wraps a function of CuPy's module `compiler`, to pass cache_in_memory=True for `backend`.

    Does nothing in a release of CuPy whose functions differ from what this code expects.
    """
    import functools
    import inspect

    compile_with_cache = getattr(compiler, function_name, None)
    if compile_with_cache is None or not hasattr(compiler, "_get_bool_env_variable"):
        return
    signature = inspect.signature(compile_with_cache)
    if not {"backend", "cache_in_memory"} <= set(signature.parameters):
        return

    @functools.wraps(compile_with_cache)
    def compile_without_disk_cache(*arguments: Any, **keywords: Any) -> Any:
        call = signature.bind(*arguments, **keywords)
        in_memory = compiler._get_bool_env_variable("CUPY_CACHE_IN_MEMORY", False)
        if in_memory and call.arguments.get("backend") == backend:
            call.arguments["cache_in_memory"] = True
        return compile_with_cache(*call.args, **call.kwargs)

    setattr(compiler, function_name, compile_without_disk_cache)


class _Loader:
    """Runs CuPy's compiler module with the original loader, and then adjusts the module."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        _adjust(module, "_compile_with_cache_cuda", "nvcc")
        _adjust(module, "_compile_with_cache_hip", "hipcc")  # what "nvcc" stands for on ROCm


class _Finder:
    """An import hook that gives CuPy's compiler module a _Loader, if the shim is loaded."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != _MODULE or not _has_shim():
            return None
        for finder in sys.meta_path:
            if finder is self or not hasattr(finder, "find_spec"):
                continue
            spec = finder.find_spec(name, path, target)
            if spec is not None:
                spec.loader = _Loader(spec)  # type: ignore[assignment]
                return spec
        return None


def adjust_when_imported() -> None:
    # Install the finder only once: two copies would call each other forever.
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
