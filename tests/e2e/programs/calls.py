"""Makes valid and invalid calls to a compiler library, and prints every status and output.

calls.py nvrtc|nvjitlink|hiprtc|'hiprtc link' LIBRARY [FILE_TO_LOAD_FIRST...]
"""

import ctypes
import hashlib
import re
import sys
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path

scene, path, *first = sys.argv[1:]
vendor = scene.split()[0]
for file in first:
    ctypes.CDLL(file)
library = ctypes.CDLL(path)
PREFIX = {"nvjitlink": "nvJitLink"}.get(vendor, vendor)
GUARD = b"\xaa" * 8
TEMPLATE = b"""#include "h.h"
__global__ void anchor() {}
template <class T> __global__ void k(T *p) { *p = V; }
"""


def call(name, *arguments):
    function = getattr(library, PREFIX + name, None) or getattr(library, f"__{PREFIX}{name}_12_0")
    status = function(*arguments)
    print(name, status)
    return status


def strings(*items):
    return (c_char_p * len(items))(*items)


def fetch(handle, what):
    """Prints and returns an output or log, read into a buffer that reveals any overrun."""
    size = c_size_t(12345)
    if call(f"Get{what}Size", handle, byref(size)):
        return print(size.value)
    data = ctypes.create_string_buffer(b"\xbb" * size.value + GUARD)
    call(f"Get{what}", handle, data)
    raw = re.sub(rb"comgr-\w{6}", b"comgr-XXXXXX", data.raw)
    if b"Compile time" in raw:  # ptxas logs its own time, so the log's size varies
        return print(re.sub(rb"time = [\d.]+", b"time", raw))
    print(size.value, raw if "Log" in what else hashlib.sha256(raw).hexdigest())
    return data.raw[: size.value]


def lowered(program, expression):
    name = c_char_p()
    call("GetLoweredName", program, expression, byref(name))
    print(name.value)
    return name


def build(source, *options, name=b"k.cu", expressions=(b"k<int>",)):
    print("--", source[-30:], options)
    program = c_void_p()
    call(
        "CreateProgram", byref(program), source, name, 1, strings(b"#define V 1\n"), strings(b"h.h")
    )
    for expression in expressions:
        call("AddNameExpression", program, expression)
    call("CompileProgram", program, len(options), strings(*options))
    return program


def look(program):
    every = ["CUBIN", "PTX", "LTOIR", "NVVM", "OptiXIR", "Code", "Bitcode"]
    items = [what for what in every if hasattr(library, f"{PREFIX}Get{what}")]
    return {what: fetch(program, what) for what in ["ProgramLog", *items]}


def is_careless():
    """Returns whether this is NVRTC before 12.4, which crashes on a NULL size or lowered name."""
    major, minor = ctypes.c_int(), ctypes.c_int()
    getattr(library, f"{PREFIX}Version")(byref(major), byref(minor))
    return vendor == "nvrtc" and (major.value, minor.value) < (12, 4)


def compiler_calls(target, variations):
    for source, *options in [
        (TEMPLATE, *target),
        (TEMPLATE + b"#warning look\n", *target),
        (TEMPLATE + b"nonsense\n", *target),
        (TEMPLATE + b'__global__ void late() { asm("nonsense;"); }', *target),
        (TEMPLATE, *target, b"--no-such-option"),
        *((TEMPLATE, *options) for options in variations),
    ]:
        program = build(source, *options)
        look(program)
        if b"nonsense" not in source and b"--no-such-option" not in options:
            lowered(program, b"k<int>")
        call("DestroyProgram", byref(program))

    misuses = [
        lambda program: lowered(program, b"k<float>"),
        lambda program: call("AddNameExpression", program, b"k<float>"),
        lambda program: call("GetLoweredName", program, None, None),
        lambda program: call("GetProgramLogSize", program, None),
    ]
    for misuse in misuses[:-2] if is_careless() else misuses:
        program = build(TEMPLATE, *target)
        name = lowered(program, b"k<int>")
        misuse(program)
        look(program)
        print(name.value)  # the earlier pointer must still be valid
        call("DestroyProgram", byref(program))
    lowered(build(b"nonsense", *target), b"k<int>")
    call("CreateProgram", None, TEMPLATE, None, 0, None, None)


def nvrtc_calls():
    target = [b"-arch=sm_80"]
    variations = [[], [b"-arch=compute_80"], [b"-arch=sm_80", b"-dlto"], [b"--optix-ir"]]
    compiler_calls(target, [*variations, [b"-arch=sm_11"], [b"-arch=sm_80", b"-G"]])
    for name in (None, b"", b"/tmp/warmjit-test-absent/k.cu"):
        look(build(TEMPLATE + b"#warning look\n", *target, name=name))

    program = build(TEMPLATE, *target)
    if hasattr(library, "nvrtcGetPCHCreateStatus"):
        call("GetPCHCreateStatus", program)
        for option in (b"--create-pch=k.pch", b"--use-pch=k.pch"):
            precompiled = build(TEMPLATE, *target, option)
            call("GetPCHCreateStatus", precompiled)
            look(precompiled)
    # A second compile of the same program.
    call("CompileProgram", program, 1, strings(b"-arch=sm_90"))
    look(program)
    if hasattr(library, "nvrtcGetTileIR"):
        fetch(build(TEMPLATE, *target), "TileIR")

    call("CreateProgram", byref(program), TEMPLATE, None, 0, None, None)
    look(program)
    lowered(program, b"k<int>")
    call("CompileProgram", program, -1, None)
    call("CompileProgram", None, 0, None)
    call("DestroyProgram", None)
    if not hasattr(library, "nvrtcSetFlowCallback"):
        return
    cancel = ctypes.CFUNCTYPE(ctypes.c_int, c_void_p, c_void_p)(lambda *_: 1)
    call("CreateProgram", byref(program), b"__global__ void k() {}", None, 0, None, None)
    call("SetFlowCallback", program, cancel, None)
    call("CompileProgram", program, 0, None)


def nvjitlink_calls():
    types = {"cubin": 1, "ptx": 2, "ltoir": 3, "o": 5}

    def link(options, *files):
        print("--", options, files)
        handle = c_void_p()
        if call("Create", byref(handle), len(options), strings(*options)):
            return None
        for file in files:
            kind = types[file.rpartition(".")[2]]
            if file.endswith(".o"):
                call("AddFile", handle, kind, file.encode())
            else:
                data = Path(file).read_bytes() + b"\0" * (kind == types["ptx"])
                call("AddData", handle, kind, data, c_size_t(len(data)), file.encode())
        call("Complete", handle)
        return handle

    arch, lto = b"-arch=sm_90", b"-lto"
    for wanted, options, *files in [
        ("Cubin", [arch], "entry.cubin", "physics.o"),
        ("Cubin", [arch, b"-verbose"], "entry.ptx", "physics.o"),
        ("Cubin", [arch, lto], "entry.ltoir", "physics-lto.o"),
        ("Ptx", [arch, lto, b"-ptx"], "entry.ltoir", "physics-lto.o"),
        ("Cubin", [arch, lto, b"-ptx"], "entry.ltoir", "physics-lto.o"),
        ("Ptx", [arch], "entry.cubin", "physics.o"),
        ("Cubin", [arch], "entry.cubin"),
        ("Cubin", [arch], "entry.ltoir", "physics.o"),
        ("Cubin", [arch], "entry.cubin", "missing.o"),
        ("Cubin", [arch]),
        ("Cubin", [b"-nonsense"]),
    ]:
        if handle := link(options, *files):
            for what in ("ErrorLog", "InfoLog", f"Linked{wanted}", "ErrorLog"):
                fetch(handle, what)
            call("Destroy", byref(handle))
    handle = link([arch], "entry.cubin", "physics.o")
    call("GetLinkedCubinSize", handle, None)
    fetch(handle, "LinkedCubin")
    call("Complete", None)


def hiprtc_calls():
    target = [b"--offload-arch=gfx90a", b"-cuid=fixed"]
    compiler_calls(target, [[b"-cuid=of-the-device"]])
    hiprtc_link_calls()


def hiprtc_link_calls():
    def bitcode(source, unit):
        program = c_void_p()
        library.hiprtcCreateProgram(byref(program), source, unit, 0, None, None)
        call("CompileProgram", program, 2, strings(b"-fgpu-rdc", b"-cuid=" + unit))
        size = c_size_t()
        call("GetCodeSize", program, byref(size))
        print(size.value)
        call("GetBitcodeSize", program, byref(size))
        data = ctypes.create_string_buffer(size.value)
        call("GetBitcode", program, data)
        return data.raw

    entry = bitcode(b"__device__ int f(); __global__ void k(int *p) { *p = f(); }", b"entry")
    Path("f.bc").write_bytes(bitcode(b"__device__ int f() { return 12345; }", b"f"))
    for files, misuse in (([b"f.bc"], False), ([b"f.bc"], True), ([], False), ([b"no.bc"], False)):
        state, code, size = c_void_p(), c_void_p(), c_size_t()
        call("LinkCreate", 0, None, None, byref(state))
        call("LinkAddData", state, 100, entry, c_size_t(len(entry)), b"entry", 0, None, None)
        for file in files:
            call("LinkAddFile", state, 100, file, 0, None, None)
        if misuse:
            call("LinkComplete", state, None, None)
        if not call("LinkComplete", state, byref(code), byref(size)):
            print(size.value, hashlib.sha256(ctypes.string_at(code, size.value)).hexdigest())
        call("LinkDestroy", state)


globals()[f"{scene.replace(' ', '_')}_calls"]()
