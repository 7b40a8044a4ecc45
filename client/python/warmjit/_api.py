"""compile(), link() and stats(). Each builds a wj_request and runs the request in libwarmjit."""

import contextlib
import math
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

from warmjit._arguments import StrPath, is_ptx_text, source_text, string, strings, target
from warmjit._library import EachCounter, c, text
from warmjit._results import KINDS, Kind, Result, Timeout, UsageError, check, unpack, unpack_text

__all__ = ["Kind", "Source", "SourceText", "StrPath", "compile", "link", "show", "stats"]

SourceText = str | bytes | os.PathLike[str]

# Python notices Ctrl-C only between calls into C, so a long wait is cut into slices of this length.
_SLICE_SECONDS = 0.1
# Idle batches are reused, to keep each batch's connection open. No lock is needed, since a list's
# pop() and append() are atomic.
_idle_batches: list[int] = []


@dataclass(frozen=True)
class Source:
    """A source for link() to compile. Each field means the same as compile()'s argument."""

    text: SourceText
    name: str | None = None
    options: Sequence[str] = ()
    defines: Mapping[str, object] = field(default_factory=dict)
    include_paths: Sequence[StrPath] = ()
    headers: Mapping[str, SourceText] = field(default_factory=dict)
    name_expressions: Sequence[str] = ()
    std_headers: bool = False
    wrap: bool = False
    hipify: bool = False


@contextlib.contextmanager
def _freeing_request(request: int) -> Iterator[int]:
    try:
        yield request
    finally:
        c.wj_request_free(request)


def _macro_value(value: object) -> bytes | None:
    """Returns the text of a value in `defines`. True and False become 1 and 0."""
    if value is None:
        return None
    if not isinstance(value, bytes):
        value = str(int(value) if isinstance(value, bool) else value)
    return string(value, "a value of defines")


@contextlib.contextmanager
def _request_for(source: Source) -> Iterator[int]:
    """Yields a wj_request that compiles `source`, and frees the request afterwards."""
    code = source_text(source.text, "source")
    path = source.text if isinstance(source.text, os.PathLike) else None
    name = path if source.name is None else source.name
    with _freeing_request(
        c.wj_request_new(None if name is None else string(name, "name"), code)
    ) as request:
        for directory in strings(source.include_paths, "include_paths"):
            c.wj_request_add_include_path(request, directory)
        for macro, value in source.defines.items():
            c.wj_request_add_define(request, string(macro, "a key of defines"), _macro_value(value))
        for option in strings(source.options, "options"):
            c.wj_request_add_option(request, option)
        for header, contents in source.headers.items():
            c.wj_request_add_header(
                request,
                string(header, "a key of headers"),
                source_text(contents, f"headers[{header!r}]"),
            )
        for expression in strings(source.name_expressions, "name_expressions"):
            c.wj_request_add_name_expression(request, expression)
        for tool, wanted in enumerate((source.std_headers, source.wrap, source.hipify)):  # wj_tool
            if wanted:
                c.wj_request_add_tool(request, tool)
        yield request


def _submit_and_wait(request: int, timeout: float | None) -> int:
    """Runs `request`, and returns a wj_result for the caller to free. Raises Timeout."""
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    try:
        batch = _idle_batches.pop()
    except IndexError:
        batch = c.wj_batch_new()
    try:
        job = c.wj_submit(batch, request)
        while True:
            left = max(deadline - time.monotonic(), 0)
            result: int | None = c.wj_wait(job, math.ceil(min(left, _SLICE_SECONDS) * 1000))
            if result:
                break
            if left <= _SLICE_SECONDS:
                raise Timeout("timed out")
    except BaseException:
        c.wj_batch_free(batch)
        raise
    _idle_batches.append(batch)
    return result


@contextlib.contextmanager
def _result_of(
    request: int, arch: str | None, library: StrPath | None, timeout: float | None
) -> Iterator[int]:
    """Runs `request` for the target `arch`, yields the wj_result, and then frees the result."""
    if arch is not None:
        c.wj_request_set_arch(request, target(arch))
    if library is not None:
        c.wj_request_set_library(request, string(library, "library"))
    result = _submit_and_wait(request, timeout)
    try:
        yield result
    finally:
        c.wj_result_free(result)


def _run(
    request: int,
    arch: str,
    emit: Kind | None,
    library: StrPath | None,
    timeout: float | None,
    expressions: Sequence[str],
) -> Result:
    if emit is not None and emit not in KINDS:
        raise UsageError(f"emit is {emit!r}; expected one of {', '.join(KINDS)}")
    if emit is not None:
        c.wj_request_add_output(request, KINDS.index(emit))
    with _result_of(request, arch, library, timeout) as result:
        return unpack(result, expressions)


def show(
    source: Source, view: int, arch: str | None, library: StrPath | None, timeout: float | None
) -> str:
    """Returns the text of `source` in a view, which is a value of wj_view."""
    with _request_for(source) as request:
        c.wj_request_set_view(request, view)
        with _result_of(request, arch, library, timeout) as result:
            return unpack_text(result)


def compile(
    source: SourceText,
    *,
    arch: str,
    name: str | None = None,
    options: Sequence[str] = (),
    defines: Mapping[str, object] | None = None,
    include_paths: Sequence[StrPath] = (),
    headers: Mapping[str, SourceText] | None = None,
    name_expressions: Sequence[str] = (),
    std_headers: bool = False,
    wrap: bool = False,
    hipify: bool = False,
    compiler: str | None = None,
    emit: Kind | None = None,
    library: StrPath | None = None,
    timeout: float | None = None,
) -> Result:
    """Compiles `source` with NVRTC for an `arch` such as "sm_90", or with hiprtc for "gfx90a".

    `source` is the text, or the Path of a file; a Path is also the default `name`. `headers` maps
    the name of each in-memory header to the header's text. `std_headers` supplies <cstdint> and
    similar headers, `wrap` generates a kernel for each marked device function, and `hipify`
    translates CUDA for an AMD target. `compiler` chooses "nvrtc" or "hiprtc" regardless of `arch`.
    `emit` is the kind of code to return, by default the kind that a GPU can load. `timeout` is in
    seconds.

    A failure raises a subclass of Error, which holds the compiler's log.
    """
    inputs = (options, defines or {}, include_paths, headers or {}, name_expressions)
    unit = Source(source, name, *inputs, std_headers=std_headers, wrap=wrap, hipify=hipify)
    with _request_for(unit) as request:
        if compiler is not None:
            c.wj_request_set_compiler(request, string(compiler, "compiler"))
        return _run(request, arch, emit, library, timeout, name_expressions)


def _code_of(item: object, number: int) -> bytes | None:
    """Returns the code of a link's input, or None if the input is the path of a file."""
    if isinstance(item, Result):
        return item.code
    if isinstance(item, bytes | bytearray | memoryview):
        return bytes(item)
    if isinstance(item, str) and is_ptx_text(item):
        return item.encode(errors="surrogateescape")
    if isinstance(item, str) and "\n" in item and not os.path.exists(item):
        raise UsageError(f"input {number} is neither PTX nor a path; put a source in a Source()")
    if not isinstance(item, str | os.PathLike):
        raise TypeError(f"input {number} must be a Source, a Result, code or a path, not {item!r}")
    return None


def link(
    inputs: Iterable[Source | Result | bytes | StrPath],
    *,
    arch: str,
    lto: bool = False,
    options: Sequence[str] = (),
    emit: Kind | None = None,
    library: StrPath | None = None,
    timeout: float | None = None,
) -> Result:
    """Links `inputs`, which may be sources, results, code in memory, or paths of files.

    Sources are compiled first, in parallel. `options` and `library` apply to the linker. The result
    has the lowered names of all the sources.
    """
    if isinstance(inputs, str | bytes) or not isinstance(inputs, Iterable):
        raise TypeError("inputs must be a list")
    expressions: list[str] = []
    with _freeing_request(c.wj_request_new_link()) as request:
        c.wj_request_set_lto(request, lto)
        for option in strings(options, "options"):
            c.wj_request_add_option(request, option)
        for number, item in enumerate(inputs, 1):
            if isinstance(item, Source):
                with _request_for(item) as unit:
                    c.wj_request_add_unit(request, unit)
                expressions += item.name_expressions
            elif (code := _code_of(item, number)) is not None:
                c.wj_request_add_input(request, f"input {number}".encode(), code, len(code))
            else:
                c.wj_request_add_input_file(request, string(cast(StrPath, item), f"input {number}"))
        return _run(request, arch, emit, library, timeout, expressions)


def stats() -> dict[str, int]:
    """Returns the daemon's counters, with the same names as in `warmjit stats --json`."""
    counters: dict[str, int] = {}

    def add(name: bytes, value: int, _context: object) -> None:
        counters[text(name)] = value

    result = c.wj_stats(EachCounter(add), None)
    try:
        check(result)
    finally:
        c.wj_result_free(result)
    return counters
