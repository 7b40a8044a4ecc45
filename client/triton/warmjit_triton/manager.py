"""What Triton calls, and the files in Triton's directory."""

from __future__ import annotations

import hashlib
import os
import sys
from pathlib import Path
from typing import Any

from triton.runtime.cache import FileCacheManager

from . import inputs, pipeline, shim
from .sharing import SharedCompile

_GROUP_PREFIX = "__grp__"  # of the file in which Triton lists a kernel's other files


def _put_unless_there(manager: Any, data: bytes, filename: str) -> str:
    """Replacing a file would fail the ranks that are reading it on other nodes."""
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
    stale, overridden or damaged. Launchers and autotuning results are left to the base class.
    """

    # The subdirectory "warmjit" of the kernel's directory; None if Triton's own cache is in use.
    _private: Any = None

    def get_group(self, filename: str) -> dict[str, str] | None:
        call = pipeline.Compile.in_frame(sys._getframe(1))
        if call is not None and not shim.is_disabled() and self._take_over(call):
            return None
        group: dict[str, str] | None = super().get_group(filename)
        return group

    def _take_over(self, call: pipeline.Compile) -> bool:
        """Returns False if this compile is left to Triton's own cache."""
        private = self._open_private_directory()
        if private is None:
            shim.count_bypass(call.name, f"cannot write to Triton's directory {self.cache_dir}")
            return False
        try:
            SharedCompile(call, inputs.Inputs.read(call), private).take_over_stages()
        except inputs.UnknownStagesError as error:
            shim.count_bypass(call.name, str(error))
            return False
        except inputs.UnshareableError as error:
            shim.count_bypass(call.name, str(error))
        self._private = private
        return True

    def _open_private_directory(self) -> Any:
        """Returns None if nothing can be written, as when an image has Triton's cache in it."""
        try:
            private = FileCacheManager(f"{self.key}/warmjit")
        except OSError:
            return None
        if not os.access(private.cache_dir, os.W_OK):
            return None
        return private

    def put(self, data: Any, filename: str, binary: bool = True) -> str:
        """Returns the path from which Triton will load the file.

        Different kernels can have one key of Triton's, and so one directory, in which processes
        overwrite each other's files. So the path is that of a copy, in a directory that is named
        by its contents. The copy keeps the file's name, which torch.compile stores.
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
        except OSError:  # a full disk does not stop Triton from using the files that are there
            return usual_path

    def put_group(self, filename: str, group: dict[str, str]) -> Any:
        """Lists the files under their usual names, by which torch.compile also finds them."""
        if self._private is None:
            return super().put_group(filename, group)
        return super().put_group(filename, {name: self._make_path(name) for name in group})
