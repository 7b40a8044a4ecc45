"""Keeps the modules that CuPy builds for its legacy FFT callbacks from going stale.

CuPy names each module after a digest of the callbacks' text, and builds no module that is on disk
already. The digest leaves out the headers that a callback includes. A build links all of cuFFT,
which warmjit cannot cache, so CuPy's cache stays on, and a digest of the headers joins the text.
"""

from __future__ import annotations

import hashlib
import os
import re
import subprocess
import tempfile
from typing import Any

import warmjit_shim

_TEXTS = ("cb_load", "cb_store")  # the first two parameters of set_cufft_callbacks


def _list_headers(callbacks: dict[str, str], directory: str) -> list[str]:
    """Asks nvcc for the files that `callbacks` include. Writes a source in `directory`."""
    import cupy

    source = os.path.join(directory, "callbacks.cu")
    with open(source, "w") as file:
        file.write("\n".join(["#include <cufftXt.h>", *callbacks.values(), ""]))
    command = (cupy.cuda.get_nvcc_path() or "nvcc").split(" ")
    command += ["-M", "-MT", "rule", "-std=c++17", "-rdc=true", source]
    command.append(f"-arch=sm_{cupy.cuda.Device().compute_capability}")
    command.append(f"-I{os.path.dirname(cupy.__file__)}/_core/include")
    command += [f"-DHAS_{name[len('cb_') :].upper()}_CALLBACK" for name in callbacks]
    rule = subprocess.run(command, cwd=directory, capture_output=True, check=True).stdout
    words = re.findall(r"(?:\\ |\S)+", os.fsdecode(rule).partition(":")[2].replace("\\\n", " "))
    paths = [os.path.join(directory, word.replace("\\ ", " ")) for word in words]
    return [path for path in paths if path != source]


def _digest_headers(callbacks: dict[str, str]) -> str:
    """Returns a digest of the headers. If those are unknown, no module may match the answer."""
    digest = hashlib.sha256()
    try:
        with tempfile.TemporaryDirectory() as directory:
            for path in _list_headers(callbacks, directory):
                with open(path, "rb") as header:
                    digest.update(hashlib.sha256(header.read()).digest())
    except (OSError, subprocess.CalledProcessError):
        digest.update(os.urandom(16))
    return digest.hexdigest()


def adjust(module: Any) -> None:
    """Replaces set_cufft_callbacks in the module cupy.fft._callback."""
    if not isinstance(getattr(module, "set_cufft_callbacks", None), type):
        return
    original = module.set_cufft_callbacks
    # A program enters the context for each transform, and CuPy builds once in each process.
    digests: dict[tuple[tuple[str, str], ...], str] = {}

    def initialize(self: Any, *arguments: Any, **keywords: Any) -> None:
        given = dict(zip(_TEXTS, arguments)) | keywords  # noqa: B905 (Python 3.9 has no `strict`)
        callbacks = {name: given[name] for name in _TEXTS if isinstance(given.get(name), str)}
        including = [name for name, text in callbacks.items() if "include" in text]
        is_legacy = keywords.get("cb_ver", "legacy") == "legacy"
        if including and is_legacy and warmjit_shim.serves("nvcc"):
            key = tuple(callbacks.items())
            if key not in digests:
                digests[key] = _digest_headers(callbacks)
            name = including[0]
            marked = f"{callbacks[name]}\n// headers: {digests[key]}\n"
            if name in keywords:
                keywords[name] = marked
            else:
                index = _TEXTS.index(name)
                arguments = (*arguments[:index], marked, *arguments[index + 1 :])
        original.__init__(self, *arguments, **keywords)

    members = {"__init__": initialize, "__doc__": original.__doc__, "__module__": module.__name__}
    module.set_cufft_callbacks = type(original.__name__, (original,), members)
