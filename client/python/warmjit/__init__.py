"""Compile and link GPU kernels through the warmjit daemon, which compiles each kernel once.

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
    SourceWarning,
    Timeout,
    ToolchainError,
    UsageError,
)
from warmjit._views import Region, expand, hipify, skipped, wrap

__version__ = _version()
__all__ = [
    "CompileError",
    "Error",
    "Kind",
    "Region",
    "Result",
    "ServiceError",
    "Source",
    "SourceWarning",
    "Timeout",
    "ToolchainError",
    "UsageError",
    "compile",
    "expand",
    "hipify",
    "link",
    "skipped",
    "stats",
    "wrap",
]
