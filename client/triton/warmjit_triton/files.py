"""Computes and remembers the digests of the tools and libraries that Triton's stages read."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Iterable
from typing import NamedTuple

from . import shim

# A file that changed within this time could change again and keep the same timestamps, which can be
# as coarse as two seconds. So only the digest of an older ("settled") file is remembered.
_SETTLING_NANOSECONDS = 2_100_000_000
_CHUNK_SIZE = 1 << 20


class Stamp(NamedTuple):
    path: str
    device: int
    inode: int
    size: int
    mtime: int
    ctime: int


class FileState(NamedTuple):
    stamp: Stamp
    digest: str


_settled_digests: dict[Stamp, str] = {}


def _stamp_of(path: str) -> Stamp:
    if not os.path.isabs(path):
        path = os.path.join(os.getcwd(), path)
    # NFS answers stat() from an attribute cache, whereas opening the file asks the server.
    with open(path, "rb", buffering=0) as file:
        status = os.fstat(file.fileno())
    times = status.st_mtime_ns, status.st_ctime_ns
    return Stamp(path, status.st_dev, status.st_ino, status.st_size, *times)


def _hash_file(path: str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(_CHUNK_SIZE):
            digest.update(chunk)
    return digest.hexdigest()


def states_of(paths: Iterable[str]) -> list[FileState]:
    """Returns the stamp and the digest of each file.

    Asks the daemon for any digest that is not remembered, and reads the files only if the daemon
    cannot answer.
    """
    settled_before = time.time_ns() - _SETTLING_NANOSECONDS
    stamps = [_stamp_of(path) for path in paths]
    digests = {stamp: _settled_digests[stamp] for stamp in stamps if stamp in _settled_digests}
    unknown = [stamp for stamp in stamps if stamp not in digests]
    if unknown:
        found = shim.digests_from_daemon([stamp.path for stamp in unknown])
        if found is None:
            found = [_hash_file(stamp.path) for stamp in unknown]
        for index, stamp in enumerate(unknown):
            digests[stamp] = found[index]
            if stamp.ctime < settled_before:
                _settled_digests[stamp] = found[index]
    return [FileState(stamp, digests[stamp]) for stamp in stamps]
