"""expand(), skipped(), wrap() and hipify(), which return a view of a source instead of code."""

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
    """The values of the C enum wj_view."""

    REWRITTEN = 1
    EXPANDED = 2
    EXPANDED_ALL = 3
    SKIPPED = 4
    KERNELS = 5


class _Fields(TypedDict, total=False):
    """The fields of Source that can affect a view."""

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
    """A branch that the preprocessor skipped. The lines are the directives around the branch."""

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
    """Returns `source` and your own headers after preprocessing.

    With `everything`, the toolkit's headers are included too. The other arguments mean the same as
    in compile(), both here and in skipped(), wrap() and hipify().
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
    """Returns the branches of `source` and your own headers that the preprocessor skips."""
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
    """Returns `source` with a kernel added for each marked device function.

    With `kernels_only`, returns only the generated kernels, as a separate source.
    """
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
    """Returns `source` translated from CUDA to HIP.

    Code that cannot be translated is left unchanged, and causes a SourceWarning.
    """
    fields["hipify"] = True
    return show(Source(source, **fields), _View.REWRITTEN, arch, library, timeout)
