"""expand(), skipped(), wrap() and hipify(), which show a source instead of compiling it."""

from __future__ import annotations

import enum
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

from warmjit._api import Source, SourceText, StrPath, show

if TYPE_CHECKING:
    from typing_extensions import Unpack

_REGION = re.compile(r"^(.*?):(\d+)-(\d+): (.*)$", re.MULTILINE)


class _View(enum.IntEnum):
    """wj_view."""

    REWRITTEN = 1
    EXPANDED = 2
    EXPANDED_ALL = 3
    SKIPPED = 4
    KERNELS = 5


class _Fields(TypedDict, total=False):
    """Those of a Source that bear on its text."""

    name: str | None
    options: Sequence[str]
    defines: Mapping[str, object]
    include_paths: Sequence[StrPath]
    headers: Mapping[str, SourceText]
    std_headers: bool
    wrap: bool
    hipify: bool


@dataclass(frozen=True)
class Region:
    """A conditional branch that was left out. The lines are those of the directives around it."""

    file: str
    line: int
    last_line: int
    condition: str
    """Such as "#ifdef X", or "#else of #ifdef X"."""


def expand(
    source: SourceText,
    *,
    arch: str | None = None,
    everything: bool = False,
    library: StrPath | None = None,
    timeout: float | None = None,
    **fields: Unpack[_Fields],
) -> str:
    """`source` and your own headers after preprocessing; with `everything`, the toolkit's too.

    The other arguments are compile()'s, here and in skipped(), wrap() and hipify().
    """
    view = _View.EXPANDED_ALL if everything else _View.EXPANDED
    return show(Source(source, **fields), view, arch, library, timeout)


def skipped(
    source: SourceText,
    *,
    arch: str | None = None,
    library: StrPath | None = None,
    timeout: float | None = None,
    **fields: Unpack[_Fields],
) -> list[Region]:
    """The conditional branches of `source` and your own headers that preprocessing leaves out."""
    listing = show(Source(source, **fields), _View.SKIPPED, arch, library, timeout)
    return [
        Region(file, int(line), int(last_line), condition)
        for file, line, last_line, condition in _REGION.findall(listing)
    ]


def wrap(
    source: SourceText,
    *,
    arch: str | None = None,
    kernels_only: bool = False,
    library: StrPath | None = None,
    timeout: float | None = None,
    **fields: Unpack[_Fields],
) -> str:
    """`source` with a kernel for each marked device function; or those, as a unit of their own."""
    fields["wrap"] = True
    view = _View.KERNELS if kernels_only else _View.REWRITTEN
    return show(Source(source, **fields), view, arch, library, timeout)


def hipify(
    source: SourceText,
    *,
    arch: str | None = None,
    library: StrPath | None = None,
    timeout: float | None = None,
    **fields: Unpack[_Fields],
) -> str:
    """`source` translated from CUDA to HIP. What cannot be stays, with a SourceWarning."""
    fields["hipify"] = True
    return show(Source(source, **fields), _View.REWRITTEN, arch, library, timeout)
