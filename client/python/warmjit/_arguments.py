"""Converts the caller's arguments to the bytes that libwarmjit takes.

Where a function has the parameter `argument`, that is the name to use in an error message.
"""

import codecs
import os
import re
from collections.abc import Iterable

from warmjit._results import UsageError

Text = str | bytes
StrPath = str | os.PathLike[str]

_SOURCE_LIMIT = 256 << 20
_PTX = re.compile(r"^[ \t]*\.version[ \t]+\d", re.MULTILINE)


def _spelling(value: object, argument: str) -> Text:
    if not isinstance(value, bytes | os.PathLike):
        raise TypeError(f"{argument} must be a string, not {value!r}")
    return os.fspath(value)


def string(value: Text | StrPath, argument: str) -> bytes:
    spelled = value if isinstance(value, str) else _spelling(value, argument)
    raw = spelled if isinstance(spelled, bytes) else spelled.encode(errors="surrogateescape")
    if 0 in raw:
        raise UsageError(f"{argument} holds a NUL, at which the compiler would stop")
    return raw


def strings(values: Iterable[Text | StrPath], argument: str) -> list[bytes]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"{argument} must be a list of strings, not {values!r}")
    item = f"an item of {argument}"
    return [string(value, item) for value in values]


def target(arch: str) -> bytes:
    if not isinstance(arch, str | bytes):
        raise TypeError(f'arch must be a string such as "sm_90" or "gfx90a", not {arch!r}')
    return string(arch, "arch")


def _read(path: os.PathLike[str], argument: str) -> bytes:
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            too_long = size > _SOURCE_LIMIT
            # read() allocates as much as it is asked for.
            raw = b"" if too_long else file.read(size + 1)
            if len(raw) > size:  # a pipe, or a file that has grown
                raw += file.read(_SOURCE_LIMIT - size)
    except OSError as error:
        raise UsageError(f"cannot read {argument}, {os.fspath(path)}: {error.strerror}") from error
    if too_long or len(raw) > _SOURCE_LIMIT:
        raise UsageError(f"{os.fspath(path)} is longer than the limit of 256 MiB")
    return raw


def source_text(value: Text | os.PathLike[str], argument: str) -> bytes:
    """Returns the bytes of a source or a header.

    A string is used unchanged. A file, or bytes, may come from an editor: a UTF-8 byte-order mark
    is dropped, and an encoding or line ending that the compiler would misread is an error.
    """
    if isinstance(value, str):
        return string(value, argument)
    if isinstance(value, os.PathLike):
        raw, name = _read(value, argument), os.fspath(value)
    elif isinstance(value, bytes):
        raw, name = value, argument
    else:
        raise TypeError(f"{argument} must be a string, bytes or a path, not {value!r}")
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UsageError(f"{name} is in UTF-16; save it as UTF-8")
    if b"\r" in raw and b"\n" not in raw:
        raise UsageError(f"{name} ends its lines with CR alone; save it with LF")
    return string(raw.removeprefix(codecs.BOM_UTF8), name)


def is_ptx_text(value: object) -> bool:
    return isinstance(value, str) and "\n" in value and bool(_PTX.search(value))
