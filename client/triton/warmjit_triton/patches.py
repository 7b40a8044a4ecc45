"""Detects a program's changes (monkey patches) to the code and values that Triton's stages use.

Each attribute of the back end and of Triton's library is reduced to a description, which goes into
the cache key. An attribute that cannot be described, such as a function from outside Triton, is
called foreign. While any attribute is foreign, no kernel is shared.
"""

from __future__ import annotations

import functools
import hashlib
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from .pipeline import TRITON_DIRECTORY, Compile

_PLAIN_TYPES = (type(None), type(...), bool, int, float, str, bytes, slice, re.Pattern)
_NATIVE_FUNCTION_TYPES = ("builtin_function_or_method", "nb_func", "nb_method")
# By the name of a wrapper's type, the attributes that hold what the wrapper calls.
_WRAPPED = {
    "staticmethod": ("__func__",),
    "classmethod": ("__func__",),
    "abstractclassmethod": ("__func__",),
    "instancemethod": ("__func__",),
    "property": ("fget",),
    "partial": ("func", "args", "keywords"),
    "_lru_cache_wrapper": ("__wrapped__",),
}
_CLASS_PACKAGES = ("triton", "builtins", "typing", "pathlib")
# Attributes that Python, Triton and nanobind set as the program runs, and that affect no kernel.
_BOOKKEEPING = ("_abc_impl", "_torch_available", "iterator")
_LIBRARY = "triton._C.libtriton"


class ForeignError(Exception):
    """The stages may run code that is not Triton's. The argument is the attribute's name."""


@functools.lru_cache(maxsize=1024)
def _digest_of_code(code: CodeType) -> str:
    """Returns a digest of a function's bytecode, names and constants.

    The file name alone proves nothing: a program can compile an edited function under the name of
    Triton's file.
    """
    described = code.co_code, code.co_names, _describe(code.co_consts, "")
    return hashlib.sha256(repr(described).encode()).hexdigest()


def _describe(value: Any, backend_module: str) -> Any:
    """Returns a description of `value` that is the same in every process.

    Raises ForeignError for a kind of value that an unchanged Triton does not have.
    """
    kind = type(value)
    if kind.__name__ in _NATIVE_FUNCTION_TYPES:
        return value.__module__, value.__name__
    if kind in _PLAIN_TYPES or kind.__module__ == "typing":
        return repr(value)
    if kind is FunctionType:
        if value.__code__.co_filename.startswith(f"{TRITON_DIRECTORY}/"):
            return _describe((value.__code__, value.__defaults__), backend_module)
        if value.__globals__.get("__name__") == "dataclasses":
            return value.__name__
    elif kind is CodeType:
        return _digest_of_code(value)
    elif kind is ModuleType:
        return value.__name__
    elif kind in (tuple, list):
        return [_describe(item, backend_module) for item in value]
    elif kind in (set, frozenset):
        return sorted(repr(_describe(item, backend_module)) for item in value)
    elif kind is dict:
        return _describe(list(value.items()), backend_module)
    elif kind is MethodType:
        return _describe((value.__func__, value.__self__), backend_module)
    elif kind.__name__ in _WRAPPED:
        return [_describe(getattr(value, name), backend_module) for name in _WRAPPED[kind.__name__]]
    elif isinstance(value, type):
        if value.__module__.split(".")[0] in (*_CLASS_PACKAGES, backend_module):
            return value.__qualname__
    elif kind.__module__.startswith("triton."):
        if hasattr(kind, "__members__") or hasattr(kind, "__dataclass_fields__"):
            return repr(value)
    raise ForeignError


def _is_opaque(value: Any) -> bool:
    """Returns whether `value` is a native constant with no readable value, such as OPTIMIZE_O3."""
    kind = type(value)
    return str(kind.__module__).startswith(_LIBRARY) and not hasattr(kind, "__members__")


def _describe_namespace(namespace: Mapping[str, Any], backend_module: str) -> dict[str, Any]:
    described = {}
    opaque_ids = set()
    for name, value in list(namespace.items()):
        if name in _BOOKKEEPING or (name.startswith("__") and type(value) is not FunctionType):
            continue
        if _is_opaque(value):
            if id(value) in opaque_ids:  # a constant has been replaced by another constant
                raise ForeignError(name)
            opaque_ids.add(id(value))
            continue
        try:
            described[name] = _describe(value, backend_module)
        except (ForeignError, RecursionError):
            raise ForeignError(name) from None
    return described


def _namespaces_below(module: ModuleType) -> Iterator[Mapping[str, Any]]:
    """Yields the namespace of `module`, and of each submodule and native class below.

    Leaves out enumerations, and also the IR builders, which only the front end uses.
    """
    yield vars(module)
    for name, value in list(vars(module).items()):
        if isinstance(value, ModuleType) and value.__name__.startswith(f"{module.__name__}."):
            yield from _namespaces_below(value)
        elif isinstance(value, type) and value.__module__.startswith(_LIBRARY):
            if hasattr(value, "__members__") or "builder" in name.lower():
                continue
            yield vars(value)


def _check_how_tools_are_run() -> None:
    """Raises ForeignError if the program has patched subprocess, through which ptxas is run."""
    functions = {"Popen": subprocess.Popen.__init__}
    for name in ("run", "call", "check_call", "check_output"):
        functions[name] = getattr(subprocess, name)
    for name, function in functions.items():
        if type(function) is not FunctionType or function.__globals__ is not vars(subprocess):
            raise ForeignError(f"subprocess.{name}")


def describe(call: Compile) -> list[dict[str, Any]]:
    """Describes the attributes that the stages of this compile use, or raises ForeignError."""
    _check_how_tools_are_run()
    namespaces = [vars(call.backend), call.backend_globals]
    namespaces += [vars(base) for base in type(call.backend).__mro__ if base is not object]
    namespaces += _namespaces_below(sys.modules[_LIBRARY])
    backend_module = call.backend_globals["__name__"]
    return [_describe_namespace(namespace, backend_module) for namespace in namespaces]
