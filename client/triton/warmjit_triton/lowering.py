"""Runs Triton's stages, and holds the outputs of all the stages, which are called a lowering.

A lowering is stored as files. Each stage's output is a file named after the stage. The file "notes"
is a JSON object with `metadata` and `source_times`.

Older releases of ptxas write the size and mtime of each source file into the cubin. This module
calls that data the source times.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

_NOTES = "notes"
_BINARY_STAGES = ("cubin", "hsaco")
_SOURCE_FILE = re.compile(r'^\s*\.file\s+\d+\s+"(.*)"', re.MULTILINE)


def _as_json(value: Any) -> str:
    return json.dumps(value, default=vars)  # as Triton writes its metadata


def _source_times(ptx: str) -> list[list[int] | None] | None:
    """Returns the size and mtime of each source file that `ptx` names.

    A missing file gives an item of None. If a name cannot be parsed, the whole result is None.
    """
    times: list[list[int] | None] = []
    for path in _SOURCE_FILE.findall(ptx):
        if "\\" in path or '"' in path:
            return None
        try:
            status = os.stat(path)
        except OSError:
            times.append(None)
        else:
            times.append([status.st_size, status.st_mtime_ns // 10**9])
    return times


@dataclass(frozen=True)
class Lowering:
    outputs: dict[str, str | bytes]  # by the name of the stage
    metadata: dict[str, Any]  # the items that the stages added to Triton's metadata, or changed
    source_times: list[list[int] | None] | None  # as in the cubin; None if not known

    def to_files(self) -> dict[str, bytes]:
        files = {}
        for name, output in self.outputs.items():
            if isinstance(output, str):
                output = output.encode()
            files[name] = output
        notes = {"metadata": self.metadata, "source_times": self.source_times}
        return {**files, _NOTES: _as_json(notes).encode()}

    @staticmethod
    def from_files(files: dict[str, bytes]) -> Lowering:
        outputs: dict[str, str | bytes] = {}
        for name, data in files.items():
            if name in _BINARY_STAGES:
                outputs[name] = data
            elif name != _NOTES:
                outputs[name] = data.decode()
        return Lowering(outputs, **json.loads(files[_NOTES]))

    def comparable_with(self, other: Lowering) -> Lowering:
        """Returns a version of this lowering that is fit to compare with `other`.

        Cubins with different source times always differ, so in that case the result has the cubin
        of `other`.
        """
        if self.source_times is not None and self.source_times == other.source_times:
            return self
        outputs = {**self.outputs, "cubin": other.outputs["cubin"]}
        return replace(self, outputs=outputs, source_times=other.source_times)


@dataclass(frozen=True)
class Stages:
    """The stages that a kernel has yet to pass through, and the arguments of the first stage."""

    functions: dict[str, Callable[[Any, dict[str, Any]], Any]]
    module: Any
    metadata: dict[str, Any]
    code_has_source_times: bool

    def run(self) -> Lowering:
        before = {name: _as_json(value) for name, value in self.metadata.items()}
        outputs: dict[str, str | bytes] = {}
        source_times: list[list[int] | None] | None = []
        module = self.module
        for name, function in self.functions.items():
            if name == "cubin" and self.code_has_source_times:
                module, source_times = self._assemble(module)
            else:
                module = function(module, self.metadata)
            if name in _BINARY_STAGES:
                outputs[name] = module
            else:
                outputs[name] = str(module)  # the next stage changes the module in place
        changed = {
            name: value
            for name, value in self.metadata.items()
            if before.get(name) != _as_json(value)
        }
        return Lowering(outputs, changed, source_times)

    def _assemble(self, ptx: str) -> tuple[bytes, list[list[int] | None] | None]:
        """Runs ptxas. Returns the cubin and the source times, which are None if in doubt."""
        source_times = _source_times(ptx)
        cubin = self.functions["cubin"](ptx, self.metadata)
        if source_times != _source_times(ptx):
            return cubin, None
        return cubin, source_times

    def adopt(self, stored: Lowering) -> Lowering:
        """Uses a stored lowering instead of calling run(), and returns the lowering for Triton.

        If the source times in the stored cubin differ from the source files here, runs ptxas again.
        The other outputs are still reused, as when torch.compile writes the same source on many
        nodes.
        """
        self.metadata.update(stored.metadata)
        if not self.code_has_source_times:
            return stored
        ptx = str(stored.outputs.get("ptx", self.module))
        if stored.source_times is not None and stored.source_times == _source_times(ptx):
            return stored
        cubin, source_times = self._assemble(ptx)
        outputs = {**stored.outputs, "cubin": cubin}
        return replace(stored, outputs=outputs, source_times=source_times)
