"""The cache manager that Triton calls, and the files that go in Triton's cache directory."""

from __future__ import annotations

import hashlib
import os
import sys
from pathlib import Path
from typing import Any

import warmjit_shim
from triton.runtime.cache import FileCacheManager

from . import inputs, pipeline, shim
from .sharing import SharedCompile

_GROUP_PREFIX = "__grp__"  # starts the name of the file that lists a kernel's other files


def _put_unless_there(manager: Any, data: bytes, filename: str) -> str:
    """Writes a file through `manager`, unless the file already holds `data`. Returns the path.

    Replacing the file needlessly would break ranks on other nodes that are reading the file.
    """
    path = os.path.join(manager.cache_dir, filename)
    try:
        if Path(path).read_bytes() == data:
            return path
    except OSError:
        pass
    return str(FileCacheManager.put(manager, data, filename))


class SharedManager(FileCacheManager):  # type: ignore[misc]
    """Triton calls get_group() before a compile, put() for each file, and then put_group().

    get_group() tells Triton that nothing is cached, since a kernel in Triton's directory may be
    stale, overridden or damaged. Triton then runs the front end, and the stages get the lowering
    from the daemon (see sharing.py). Launchers and autotuning results are left to the base class.
    """

    # A manager for the subdirectory "warmjit" of the kernel's directory. None if this compile uses
    # Triton's own cache.
    _private: Any = None

    def get_group(self, filename: str) -> dict[str, str] | None:
        call = pipeline.Compile.in_frame(sys._getframe(1))
        if call is not None and warmjit_shim.serves("triton") and self._take_over(call, filename):
            return None
        group: dict[str, str] | None = super().get_group(filename)
        return group

    def _take_over(self, call: pipeline.Compile, group: str) -> bool:
        """Routes the stages of `call` through the daemon, if the kernel can be shared.

        Returns False if the compile is left to Triton's own cache. A kernel that cannot be shared
        but must be compiled afresh still gives True.
        """
        private = self._open_private_directory()
        if private is None:
            shim.count_bypass(call.name, f"cannot write to Triton's directory {self.cache_dir}")
            return False
        triton_has_it = os.path.exists(self._make_path(_GROUP_PREFIX + group))
        try:
            SharedCompile(call, inputs.Inputs.read(call), private, triton_has_it).take_over_stages()
        except inputs.UnknownStagesError as error:
            shim.count_bypass(call.name, str(error))
            return False
        except inputs.UnshareableError as error:
            shim.count_bypass(call.name, str(error))
        self._private = private
        return True

    def _open_private_directory(self) -> Any:
        """Returns a manager for warmjit's subdirectory, or None if that cannot be written.

        A cache directory that is part of a container image is often read-only.
        """
        try:
            private = FileCacheManager(f"{self.key}/warmjit")
        except OSError:
            return None
        if not os.access(private.cache_dir, os.W_OK):
            return None
        return private

    def put(self, data: Any, filename: str, binary: bool = True) -> str:
        """Writes a file, and returns the path from which Triton will load the file.

        Different kernels can have the same Triton key, and so the same directory, where processes
        overwrite each other's files. So the returned path is that of a copy, in a directory named
        after the digest of `data`. The copy keeps the file's name, which torch.compile stores.
        """
        if self._private is None:
            return str(super().put(data, filename, binary))
        if not isinstance(data, bytes):
            data = str(data).encode()
        usual_path = _put_unless_there(self, data, filename)
        if filename.startswith(_GROUP_PREFIX):
            return usual_path
        digest = hashlib.sha256(data).hexdigest()[:32]
        try:
            copies = FileCacheManager(f"{self._private.key}/{digest}")
            return _put_unless_there(copies, data, filename)
        except OSError:  # on a full disk, Triton can still use the file at the usual path
            return usual_path

    def put_group(self, filename: str, group: dict[str, str]) -> Any:
        """Lists the files by the usual paths, where torch.compile also looks, not the copies."""
        if self._private is None:
            return super().put_group(filename, group)
        return super().put_group(filename, {name: self._make_path(name) for name in group})
