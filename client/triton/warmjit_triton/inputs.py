"""Collects everything that Triton's stages depend on, and makes the cache key.

The stages start from the front end's IR, which contains every constant and every called function,
however the kernel referred to each. The stages also read options, settings and files. A setting is
an environment variable, or a knob: Triton's name for a variable that Python code can also set.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import warmjit_shim
from triton._C.libtriton import get_cache_invalidating_env_vars

from . import files, patches, setting_writes
from .pipeline import NVIDIA_BACKEND, TRITON_DIRECTORY, Compile, why_unknown

# Entries from warmjit 0.2 have Triton's own key, which never starts like this, and so are not
# found.
_KEY_FORMAT = "lowering 1 "

_KNOB_GROUPS = ("compilation", "language", "runtime", "nvidia", "amd")
# Variables that are missing from Triton's own key, but are read by Triton's library, LLVM, ptxas or
# lld.
_NATIVE_VARIABLES = (
    "AMDGPU_ENABLE_STATIC_SIM",
    "AMDGPU_STATIC_SIM_INLINE",
    "CAN_FINALIZE_DEBUG",
    "DUMP_KNOBS_TO_FILE",
    "LLD_REPRODUCE",
    "LLD_VERSION",
    "LLVM_OVERRIDE_PRODUCER",
    "TRITON_REPRODUCER_PATH",
)
# Settings that only give the path of a file. If the stages read that file, the key has the
# contents.
_LOCATES_A_FILE = re.compile(
    r"TRITON_(PTXAS|PTXAS_BLACKWELL|CUOBJDUMP|NVDISASM|HIP_LLD|AMD_CODEGEN|LIB[A-Z]+)_PATH"
)
# Settings under which the stages print or write something, or read files that are not in the key.
_NEEDS_A_COMPILE = re.compile(
    "DUMP|TIMING|DIAGNOSTICS|REMARK|LLVM_DEBUG|REPRODUCE|_LOC$|ALWAYS_COMPILE|KERNEL_OVERRIDE"
    "|SWAP_MIR|PLUGIN_PATH|ENABLE_ASAN"
)
# The options of ptxas that name no file and print nothing, including each option's value.
_PLAIN_PTXAS_OPTIONS = re.compile(
    r"( *(-O[0-3]|(-O|--opt-level|--?maxrregcount|--?fmad|--?register-usage-level|-dlcm|-dscm"
    r"|--def-load-cache|--def-store-cache|--?allow-expensive-optimizations|-Ofc|--Ofast-compile"
    r"|--?maxntid|--?minnctapersm)[ =][\w,]+))* *"
)
_OFF = ("", "0", "false", "off", "none")
_ON = ("1", "true", "on")
# Python files that the stages run, besides the back end's file. Some releases lack some files.
_SHARED_CODE = ("compiler/compiler.py", "knobs.py", "_instrumentation.py", "_utils.py")
_ADDRESS_IN_A_NAME = re.compile(r"(?<= at )0x[0-9a-f]{8,}(?=>)")
# Before this release, ptxas puts the size and mtime of each source file in a cubin.
_PTXAS_WITHOUT_SOURCE_TIMES = (13, 4)


class UnshareableError(Exception):
    """The kernel must be compiled in this process, and not shared. The message says why."""


class UnknownStagesError(Exception):
    """The stages are not Triton's own, so Triton's own cache is used. The message says why."""


# ---- Settings. ----


@functools.lru_cache
def _variables_named_in(path: str) -> list[str]:
    """Returns the environment variables that a Python file reads by name.

    Before release 3.4, Triton has no knobs, and reads the environment directly.
    """
    return re.findall(r"""(?:environ\.get|getenv)\(["'](\w+)["']""", Path(path).read_text("utf-8"))


def _knob_values() -> dict[str, Any]:
    """Returns the value of each knob, by the name of the knob's environment variable."""
    values = {}
    for group_name in _KNOB_GROUPS:
        group = getattr(sys.modules.get("triton.knobs"), group_name, None)
        for name, knob in getattr(group, "knob_descriptors", {}).items():
            if _LOCATES_A_FILE.fullmatch(knob.key):  # reading such a knob can start a program
                continue
            try:
                values[knob.key] = getattr(group, name)
            except RuntimeError as error:  # Triton fails only on using a malformed value
                values[knob.key] = str(error)
    return values


def _read_settings(call: Compile) -> dict[str, Any]:
    names = [*_NATIVE_VARIABLES, *_variables_named_in(f"{TRITON_DIRECTORY}/compiler/compiler.py")]
    if os.path.isfile(call.backend_file):
        names += _variables_named_in(call.backend_file)
    variables = {
        name: os.environ.get(name) for name in names if not _LOCATES_A_FILE.fullmatch(name)
    }
    return {**variables, **get_cache_invalidating_env_vars(), **_knob_values()}


# Settings that have changed LLVM in this process. LLVM's options and plug-ins are global, and stay
# in effect after the compile that asked for the change.
_lasting_changes: list[str] = []


def _note_lasting_changes(call: Compile, settings: dict[str, Any]) -> None:
    if _lasting_changes:
        return
    if str(settings.get("DISABLE_LLVM_OPT")).lower() not in _OFF + _ON:
        _lasting_changes.append("DISABLE_LLVM_OPT")
    if "attention" in str(getattr(call.options, "schedule_hint", None)).lower():  # may be a list
        _lasting_changes.append("schedule_hint")
    _lasting_changes.extend(name for name in settings if "PLUGIN_PATH" in name and settings[name])


def _check_shareable(call: Compile, settings: dict[str, Any]) -> None:
    """Raises UnshareableError if the settings or the options call for a real compile."""
    _note_lasting_changes(call, settings)
    for name, value in settings.items():
        if str(value).lower() not in _OFF and _NEEDS_A_COMPILE.search(name):
            raise UnshareableError(f"{name} is set")
    if _lasting_changes:
        raise UnshareableError(f"{_lasting_changes[0]} has changed LLVM for the whole process")
    if getattr(call.options, "ir_override", None):
        raise UnshareableError("the option ir_override is set")
    if not _PLAIN_PTXAS_OPTIONS.fullmatch(getattr(call.options, "ptx_options", None) or ""):
        raise UnshareableError("ptx_options has an option that may read or write a file")


# ---- Files. ----


def _find_ptxas(call: Compile) -> tuple[str, str]:
    """Returns the path and the release of the ptxas that the back end will run."""
    get_ptxas = call.backend_globals.get("get_ptxas")
    if get_ptxas is None:
        found = call.backend_globals["_path_to_binary"]("ptxas")
    elif getattr(get_ptxas, "__wrapped__", get_ptxas).__code__.co_argcount:
        found = get_ptxas(call.backend.target.arch)
    else:
        found = get_ptxas()
    if isinstance(found, tuple):
        return found
    return found.path, found.version


def _checked_program(command: str) -> str:
    """Returns the path of `command`. Raises UnshareableError unless the file is an ELF program."""
    path = shutil.which(command) or command
    with open(path, "rb") as program:
        if program.read(4) != b"\x7fELF":
            raise UnshareableError(f"{path} is a script, and what it runs is not known")
    return path


def _loaded_code(call: Compile) -> list[str]:
    """Returns the files of code that this process has loaded, other than Triton's library."""
    paths = [f"{TRITON_DIRECTORY}/{name}" for name in _SHARED_CODE]
    paths = [call.backend_file, *filter(os.path.exists, paths)]
    if "get_amd_codegen_path" in call.backend_globals:
        paths.append(call.backend_globals["get_amd_codegen_path"]())
    return paths


def _has_only_been_linked(path: str, status: os.stat_result) -> bool:
    """Returns whether a new hard link, rather than a change, explains the file's new ctime.

    uv and conda make such links when creating another environment. Writing to the file would have
    changed the mtime, and replacing the file would have changed the directory's ctime.
    """
    directories = os.path.dirname(path), os.path.dirname(os.path.realpath(path))
    times = [status.st_mtime_ns, *(os.stat(directory).st_ctime_ns for directory in directories)]
    return status.st_nlink > 1 and max(times) <= warmjit_shim.start_time()


def _check_unchanged_since_start(paths: Iterable[str]) -> None:
    """Raises UnshareableError if any file has changed since this program started.

    The digest of such a file would not describe the code that the program has already loaded.
    """
    started = warmjit_shim.start_time()
    for path in paths:
        status = os.stat(path)
        if status.st_ctime_ns > started and not _has_only_been_linked(path, status):
            raise UnshareableError(f"{path} has changed since the program started")


# ---- The stages and the IR. ----


def _describe_stages(call: Compile) -> list[dict[str, Any]]:
    if reason := why_unknown(call):
        raise UnknownStagesError(reason)
    try:
        return patches.describe(call)
    except patches.ForeignError as error:
        raise UnknownStagesError(f"the program has replaced Triton's {error}") from None


def addresses_in(ir: str) -> list[str]:
    """Returns the addresses of Python objects in the names of functions that will be inlined.

    Triton names a called function after the repr() of the constant arguments, such as tl.exp, and a
    repr() can hold an address. Inlining removes the names, so the key can ignore the addresses.
    """
    if "noinline = true" in ir:
        return []
    return list(dict.fromkeys(_ADDRESS_IN_A_NAME.findall(ir)))


@dataclass(frozen=True)
class Inputs:
    """Everything that the stages of a compile read, except for the IR and the metadata."""

    settings: dict[str, Any]
    writes_by_other_threads: int
    attributes: list[dict[str, Any]]
    states: list[files.FileState]
    ptxas_release: str | None

    @staticmethod
    def read(call: Compile) -> Inputs:
        """Collects the inputs of `call` as of now.

        Raises UnshareableError or UnknownStagesError if some input cannot be accounted for.
        """
        writes = setting_writes.by_other_threads()
        settings = _read_settings(call)
        _check_shareable(call, settings)
        attributes = _describe_stages(call)
        try:
            paths = _loaded_code(call)
            # The library needs no digest here, since Triton's own key includes that digest.
            library = str(sys.modules["triton._C.libtriton"].__file__)
            _check_unchanged_since_start([library, *paths])
            paths += [os.fspath(path) for _, path in call.options.extern_libs]
            ptxas_release = None
            if call.backend_file == NVIDIA_BACKEND:
                ptxas, ptxas_release = _find_ptxas(call)
                paths.append(_checked_program(ptxas))
            elif hasattr(call.backend, "path_to_rocm_lld"):
                paths.append(_checked_program(str(call.backend.path_to_rocm_lld())))
            return Inputs(settings, writes, attributes, files.states_of(paths), ptxas_release)
        except OSError as error:
            raise UnshareableError(f"cannot read {error.filename}: {error.strerror}") from None

    def still_hold(self, call: Compile) -> bool:
        """Returns whether the inputs of `call` are the same now as when this object was read."""
        try:
            return Inputs.read(call) == self
        except (UnshareableError, UnknownStagesError):
            return False

    @property
    def code_has_source_times(self) -> bool:
        if self.ptxas_release is None:
            return False
        return tuple(map(int, self.ptxas_release.split("."))) < _PTXAS_WITHOUT_SOURCE_TIMES

    def key(self, stages: Iterable[str], ir: str, metadata: dict[str, Any]) -> str:
        """Returns the cache key. `metadata` holds Triton's own key, the target and the options.

        The key is a digest, so that no path and no value of a variable ends up in the cache.
        """
        for number, address in enumerate(addresses_in(ir)):
            ir = ir.replace(f" at {address}>", f" at address {number}>")
        libraries = [name for name, _ in metadata["extern_libs"]]
        described = {
            "stages": list(stages),
            "metadata": {**metadata, "extern_libs": libraries},
            "settings": self.settings,
            "attributes": self.attributes,
            "files": [state.digest for state in self.states],
            "ptxas": self.ptxas_release,
            "ir": ir,
        }
        text = json.dumps(described, sort_keys=True, default=repr)
        return _KEY_FORMAT + hashlib.sha256(text.encode()).hexdigest()
