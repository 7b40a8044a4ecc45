"""The reference: nvJitLink called directly."""

import ctypes

from nvrtc import c_strings

ANY = 10


def link(library, options, inputs):
    """`inputs` are paths, named as they are spelled. Returns the logs and the code."""
    linker, handle = ctypes.CDLL(str(library)), ctypes.c_void_p()

    def fetch(what):
        size = ctypes.c_size_t()
        if getattr(linker, f"nvJitLinkGet{what}Size")(handle, ctypes.byref(size)) or not size.value:
            return b""
        data = ctypes.create_string_buffer(size.value)
        getattr(linker, f"nvJitLinkGet{what}")(handle, data)
        return data.raw

    status = linker.nvJitLinkCreate(ctypes.byref(handle), len(options), c_strings(options))
    for path in inputs:
        data = path.read_bytes() + (b"\0" if path.suffix == ".ptx" else b"")
        size = ctypes.c_size_t(len(data))
        status = status or linker.nvJitLinkAddData(handle, ANY, data, size, bytes(path))
    status = status or linker.nvJitLinkComplete(handle)
    log = (fetch("ErrorLog")[:-1] + fetch("InfoLog")[:-1]).decode()
    code = b"" if status else fetch("LinkedPtx")[:-1] if "-ptx" in options else fetch("LinkedCubin")
    linker.nvJitLinkDestroy(ctypes.byref(handle))
    return log, code
