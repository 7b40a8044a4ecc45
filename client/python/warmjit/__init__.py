"""Compile and link GPU kernels through the warmjit daemon, which compiles each once.

>>> kernel = warmjit.compile("__global__ void k() {}", arch="sm_90")
>>> kernel.code[:4]
b'\\x7fELF'
"""

from warmjit._api import Kind, Source, compile, link, stats
from warmjit._library import version as _version
from warmjit._results import (
    CompileError,
    Error,
    Result,
    ServiceError,
    Timeout,
    ToolchainError,
    UsageError,
)

__version__ = _version()
__all__ = [
    "CompileError",
    "Error",
    "Kind",
    "Result",
    "ServiceError",
    "Source",
    "Timeout",
    "ToolchainError",
    "UsageError",
    "compile",
    "link",
    "stats",
]
