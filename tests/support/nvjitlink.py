"""The reference: nvJitLink called directly."""

import ctypes

from nvrtc import c_strings, fetch

ANY = 10


def link(library, options, inputs):
    """`inputs` are paths, named as they are spelled. Returns the logs and the code."""
    linker, handle = ctypes.CDLL(str(library)), ctypes.c_void_p()

    def get(what):
        return fetch(linker, f"nvJitLinkGet{what}", handle)

    status = linker.nvJitLinkCreate(ctypes.byref(handle), len(options), c_strings(options))
    for path in inputs:
        data = path.read_bytes() + (b"\0" if path.suffix == ".ptx" else b"")
        size = ctypes.c_size_t(len(data))
        status = status or linker.nvJitLinkAddData(handle, ANY, data, size, bytes(path))
    status = status or linker.nvJitLinkComplete(handle)
    log = (get("ErrorLog")[:-1] + get("InfoLog")[:-1]).decode()
    code = b"" if status else get("LinkedPtx")[:-1] if "-ptx" in options else get("LinkedCubin")
    linker.nvJitLinkDestroy(ctypes.byref(handle))
    return log, code
