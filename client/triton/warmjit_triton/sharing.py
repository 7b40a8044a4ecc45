"""Gets a kernel's lowering from the daemon, or on a miss runs the stages and uploads the result."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import time
import zipfile
from dataclasses import dataclass
from typing import Any

from . import shim
from .inputs import Inputs, addresses_in
from .lowering import Lowering, Stages
from .pipeline import Compile
from .shim import Progress

_INPUTS_CHANGED = "Triton's tools or settings changed during the compile"
_HAS_AN_ADDRESS = "its code has the address of a Python object in it"


def _cpu_time() -> int:
    """Returns the CPU time of this thread plus the process's finished children, in nanoseconds."""
    times = os.times()
    return time.thread_time_ns() + int((times.children_user + times.children_system) * 1e9)


@dataclass(frozen=True)
class SharedCompile:
    call: Compile
    inputs: Inputs
    directory: Any  # a FileCacheManager that keeps lowerings when there is no daemon
    triton_has_it: bool  # without warmjit, Triton's own cache would have answered

    def take_over_stages(self) -> None:
        """Replaces the stages of this compile with functions that use the cache.

        The first replacement gets the whole lowering, and each replacement returns that stage's
        part. Triton still runs the front end, and writes the outputs to Triton's directory.

        On a miss the daemon gives this process a claim, which makes other processes wait for the
        result. The claim ends with the call of _lower(), so no failure can leave a process waiting.
        """
        self.call.backend.add_stages = self._add_stages

    def _add_stages(self, stages: dict[str, Any], *arguments: Any) -> None:
        del self.call.backend.add_stages  # safe: each compile has a separate back end
        self.call.backend.add_stages(stages, *arguments)
        functions = dict(stages)
        names = list(stages)
        outputs: dict[str, str | bytes] = {}

        def run_stage(name: str, module: Any, metadata: dict[str, Any]) -> str | bytes:
            if not outputs:
                remaining = {later: functions[later] for later in names[names.index(name) :]}
                timed = self.inputs.code_has_source_times
                outputs.update(self._lower(Stages(remaining, module, metadata, timed)).outputs)
            return outputs[name]

        for name in names:
            stages[name] = functools.partial(run_stage, name)

    def _lower(self, stages: Stages) -> Lowering:
        ir = str(stages.module)
        key = self.inputs.key(stages.functions, ir, stages.metadata)
        with contextlib.closing(shim.Request(self.call.name, key, self.triton_has_it)) as request:
            progress = request.wait()
            if progress is Progress.FOUND:
                return stages.adopt(Lowering.from_files(request.files()))
            if progress is Progress.TO_VERIFY:
                fresh = stages.run()
                stored = Lowering.from_files(request.files())
                request.verify(fresh.comparable_with(stored).to_files())
                return fresh
            if progress is Progress.TO_COMPILE:
                return self._compile_for(request, ir, stages)
        if progress is Progress.REFUSED:
            raise RuntimeError("warmjit's daemon has failed, and WARMJIT_STRICT is on")
        return self._lower_without_daemon(key, ir, stages)

    def _why_not_to_store(self, ir: str, lowering: Lowering) -> str | None:
        """Returns why a fresh lowering must not be cached, or None if caching is safe."""
        if not self.inputs.still_hold(self.call):
            return _INPUTS_CHANGED
        for address in addresses_in(ir):  # the key ignores the addresses
            if any(address.encode() in data for data in lowering.to_files().values()):
                return _HAS_AN_ADDRESS
        return None

    def _compile_for(self, request: shim.Request, ir: str, stages: Stages) -> Lowering:
        began = _cpu_time()
        lowering = stages.run()
        spent = max(_cpu_time() - began, 1)
        if reason := self._why_not_to_store(ir, lowering):
            shim.count_bypass(self.call.name, reason)
        else:
            request.supply(lowering.to_files(), spent)
        return lowering

    def _lower_without_daemon(self, key: str, ir: str, stages: Stages) -> Lowering:
        """Caches the lowering in Triton's directory, so that the next run is as fast as usual.

        The file is a ZIP archive, whose checksums reveal any damage. The file is never uploaded.
        """
        filename = f"{key.split()[-1]}.zip"
        if files := _read_archive(self.directory.get_file(filename)):
            return stages.adopt(Lowering.from_files(files))
        lowering = stages.run()
        if not self._why_not_to_store(ir, lowering):
            with contextlib.suppress(OSError):
                self.directory.put(_make_archive(lowering.to_files()), filename)
        return lowering


def _read_archive(path: str | None) -> dict[str, bytes] | None:
    if path is None:
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except Exception:  # zipfile reports damage with errors of many types
        return None


def _make_archive(files: dict[str, bytes]) -> bytes:
    written = io.BytesIO()
    with zipfile.ZipFile(written, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return written.getvalue()
