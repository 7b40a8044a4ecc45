"""Puts warmjit in the place of the frameworks' own caches, which can go stale.

Nothing here writes to the environment, which child processes would inherit. Each adjustment asks at
the time of a compile whether the daemon serves this process, and otherwise changes nothing. A
release of a framework that differs from what this code expects is left as it is.
"""

from __future__ import annotations

import contextlib
import contextvars
import functools
import inspect
import os
import tempfile
from collections.abc import Callable
from typing import Any

import warmjit_shim

_is_compile_served = contextvars.ContextVar("is_compile_served", default=False)


class _WriteOnlyBackend:
    """Wraps a cache back end of CuPy's, so that a compile that warmjit serves finds nothing."""

    def __init__(self, backend: Any) -> None:
        self._backend = backend

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def load(self, name: str) -> Any:
        if _is_compile_served.get():
            return None
        return self._backend.load(name)


def _compile_with_write_only_backend(
    compiler: Any, compile_with_cache: Callable[..., Any], call: inspect.BoundArguments
) -> Any:
    if not isinstance(compiler._kernel_cache_backend, _WriteOnlyBackend):
        compiler._kernel_cache_backend = _WriteOnlyBackend(compiler._kernel_cache_backend)
    before = _is_compile_served.set(True)
    try:
        return compile_with_cache(*call.args, **call.kwargs)
    finally:
        _is_compile_served.reset(before)


def _compile_in_empty_directory(
    compiler: Any, compile_with_cache: Callable[..., Any], call: inspect.BoundArguments
) -> Any:
    """Compiles with an empty disk cache, and then moves the new files to CuPy's real cache."""
    directory = call.arguments.get("cache_dir") or compiler.get_cache_dir()
    try:
        os.makedirs(directory, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=directory)
    except OSError:  # a read-only cache, in which no source can be saved
        call.arguments["cache_in_memory"] = True
        return compile_with_cache(*call.args, **call.kwargs)
    with scratch as empty:
        call.arguments["cache_dir"] = empty
        module = compile_with_cache(*call.args, **call.kwargs)
        for name in os.listdir(empty):
            with contextlib.suppress(OSError):  # such as another user's file in a shared cache
                os.replace(os.path.join(empty, name), os.path.join(directory, name))
        return module


def _wrap_cupy_function(compiler: Any, function_name: str) -> None:
    compile_with_cache = getattr(compiler, function_name, None)
    if compile_with_cache is None or not hasattr(compiler, "_get_bool_env_variable"):
        return
    signature = inspect.signature(compile_with_cache)
    if not {"backend", "cache_in_memory"} <= set(signature.parameters):
        return
    is_on = compiler._get_bool_env_variable

    @functools.wraps(compile_with_cache)
    def compile_without_disk_cache(*arguments: Any, **keywords: Any) -> Any:
        call = signature.bind(*arguments, **keywords)
        call.apply_defaults()
        user_wants_disk = not is_on("CUPY_CACHE_IN_MEMORY", True)
        # CuPy's back ends have the same names as warmjit's compilers.
        if user_wants_disk or not warmjit_shim.serves(call.arguments["backend"]):
            return compile_with_cache(*arguments, **keywords)
        # CuPy saves a source only as it writes its disk cache, but must not find an old kernel
        # there. CuPy 14.0 takes a directory for each compile; later releases have a back end.
        saves_source = os.environ.get("CUPY_CACHE_SAVE_CUDA_SOURCE", "") not in ("", "0")
        if saves_source and not call.arguments["cache_in_memory"]:
            if hasattr(compiler, "_kernel_cache_backend"):
                return _compile_with_write_only_backend(compiler, compile_with_cache, call)
            if "cache_dir" in call.arguments:
                return _compile_in_empty_directory(compiler, compile_with_cache, call)
        call.arguments["cache_in_memory"] = True
        return compile_with_cache(*call.args, **call.kwargs)

    setattr(compiler, function_name, compile_without_disk_cache)


def adjust_cupy(compiler: Any) -> None:
    """Makes the module cupy.cuda.compiler pass over its disk cache."""
    _wrap_cupy_function(compiler, "_compile_with_cache_cuda")
    _wrap_cupy_function(compiler, "_compile_with_cache_hip")


def adjust_cupy_fft(callback: Any) -> None:
    """Makes the module cupy.fft._callback notice an edited header."""
    import warmjit_fft_callbacks

    warmjit_fft_callbacks.adjust(callback)


def adjust_pytorch(_: Any) -> None:
    """Turns off PyTorch's kernel cache; see client/shim/pytorch.c."""
    if warmjit_shim.core is not None:
        warmjit_shim.core.warmjitAdjustPyTorch()


def adjust_triton(cache: Any) -> None:
    """Makes the module triton.runtime.cache use warmjit's manager in place of its default."""
    get_default = getattr(cache, "get_cache_manager", None)
    if get_default is None or not hasattr(cache, "FileCacheManager"):
        return

    @functools.wraps(get_default)
    def get_cache_manager(*arguments: Any, **keywords: Any) -> Any:
        manager = get_default(*arguments, **keywords)
        if type(manager) is not cache.FileCacheManager or "TRITON_CACHE_MANAGER" in os.environ:
            return manager
        from warmjit_triton import CacheManager

        if CacheManager is not type(manager) and warmjit_shim.serves("triton"):
            manager.__class__ = CacheManager  # a subclass with the same constructor
        return manager

    cache.get_cache_manager = get_cache_manager
