"""Calls nvJitLink directly, for the reference answers that tests compare warmjit's with."""

import ctypes

from nvrtc import c_strings, fetch

ANY = 10  # NVJITLINK_INPUT_ANY, which the first releases lack
TYPES = {".cubin": 1, ".ptx": 2, ".ltoir": 3}


class Linker:
    """nvJitLink's functions. Before 12.3, they have only names such as __nvJitLinkCreate_12_1."""

    def __init__(self, path):
        self._library = ctypes.CDLL(str(path))

    def __getattr__(self, name):
        return getattr(self._library, name, None) or getattr(self._library, f"__{name}_12_0")


def link(library, options, inputs):
    """Links the files `inputs`, each named by its path as given. Returns the logs and the code."""
    linker, handle = Linker(library), ctypes.c_void_p()

    def get(what):
        return fetch(linker, f"nvJitLinkGet{what}", handle)

    status = linker.nvJitLinkCreate(ctypes.byref(handle), len(options), c_strings(options))
    # Keep the contents alive: the first releases do not copy them, and read them again at the end.
    contents = [path.read_bytes() + (b"\0" if path.suffix == ".ptx" else b"") for path in inputs]
    for path, data in zip(inputs, contents, strict=True):
        size = ctypes.c_size_t(len(data))
        kind = TYPES.get(path.suffix, ANY)
        status = status or linker.nvJitLinkAddData(handle, kind, data, size, bytes(path))
    status = status or linker.nvJitLinkComplete(handle)
    log = (get("ErrorLog")[:-1] + get("InfoLog")[:-1]).decode()
    code = b"" if status else get("LinkedPtx")[:-1] if "-ptx" in options else get("LinkedCubin")
    linker.nvJitLinkDestroy(ctypes.byref(handle))
    return log, code
