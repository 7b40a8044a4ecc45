"""Result and the exceptions, and the conversion of libwarmjit's wj_result to either."""

import ctypes
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from warmjit._library import c, text

# In the order of wj_output and wj_cache.
Kind = Literal["cubin", "ptx", "ltoir", "optixir", "hsaco", "bitcode"]
Cache = Literal["hit", "miss", "joined", "bypass"]
KINDS: tuple[Kind, ...] = get_args(Kind)
_CACHE_OUTCOMES: tuple[Cache, ...] = get_args(Cache)


@dataclass(frozen=True)
class Result:
    code: bytes = field(repr=False)
    """The compiler's bytes. PTX ends with a NUL, as the driver expects."""
    kind: Kind
    log: str
    lowered: dict[str, str]
    """Maps each name expression to the lowered (mangled) name."""
    cache: Cache
    compile_seconds: float


class Error(Exception):
    """A request produced no code. `log` is the compiler's log, and may be empty."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message, log)
        self.message = message
        self.log = log

    def __str__(self) -> str:
        return f"{self.message}\n{self.log}".rstrip()


class CompileError(Error):
    """The code does not compile or link."""


class UsageError(Error, ValueError):
    """A bad argument, option, target or setting."""


class ServiceError(Error):
    """warmjit failed, or the compiler crashed."""


class ToolchainError(Error):
    """The compiler cannot be found or loaded."""


class Timeout(Error, TimeoutError):
    """The time ran out. A compile that had begun is still finished and cached."""


class SourceWarning(UserWarning):
    """A source tool rewrote the source, but met something that needs the author's attention."""


_ERRORS = {1: CompileError, 2: UsageError, 4: ToolchainError}

# warmjit's hints name options of the `warmjit` command. Each pair gives the Python equivalent. The
# compiler's log is never reworded.
_HINTS_IN_PYTHON = (
    ("try --std-headers, or WARMJIT_STD_HEADERS=1", "try std_headers=True"),
    ("try --std-headers, or ", "try std_headers=True, or the options "),
    ("--std-headers has no", "std_headers has no"),
    ("--std-headers needs", "std_headers needs"),
    ("try --hipify", "try hipify=True"),
    ("only 'compile --hipify'", "only compile(hipify=True)"),
    ("name its directory with -I", "name its directory in include_paths"),
    ("link with LTO", "link with lto=True"),
)


def _reworded(message: str) -> str:
    for for_command, for_python in _HINTS_IN_PYTHON:
        message = message.replace(for_command, for_python)
    return message


def check(result: int) -> str:
    """Returns the log of a wj_result. Issues the result's warning, and raises on a failure."""
    parts = (c.wj_result_printed, c.wj_result_log, c.wj_result_info_log)
    log = "".join(text(part(result)) for part in parts)
    if warning := c.wj_result_warning(result):
        warnings.warn(f"warmjit: {text(warning)}", RuntimeWarning, stacklevel=5)
    if status := c.wj_result_status(result):
        raise _ERRORS.get(status, ServiceError)(_reworded(text(c.wj_result_message(result))), log)
    return log


def unpack(result: int, expressions: Sequence[str]) -> Result:
    """Copies a wj_result into a Result. `expressions` are the request's name expressions."""
    log = check(result)
    size = ctypes.c_size_t()
    for index, kind in enumerate(KINDS):
        if code := c.wj_result_output(result, index, ctypes.byref(size)):
            names = (text(c.wj_result_lowered_name(result, i)) for i in range(len(expressions)))
            return Result(
                ctypes.string_at(code, size.value),
                kind,
                log,
                dict(zip(expressions, names, strict=True)),
                _CACHE_OUTCOMES[c.wj_result_cache(result)],
                c.wj_result_compile_seconds(result),
            )
    raise UsageError("the compiler makes no such output for this target and these options", log)


def unpack_text(result: int) -> str:
    """Returns the text in the wj_result of a view. Any log becomes a SourceWarning."""
    if log := check(result):
        warnings.warn(_reworded(log.rstrip()), SourceWarning, stacklevel=4)
    size = ctypes.c_size_t()
    shown = c.wj_result_code(result, ctypes.byref(size))
    return ctypes.string_at(shown, size.value).decode(errors="surrogateescape") if shown else ""
