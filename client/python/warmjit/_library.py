"""Loads libwarmjit as `c`, through ctypes, which releases the GIL during each call."""

import ctypes
import os
from ctypes import POINTER, c_char_p, c_double, c_int, c_size_t, c_ulonglong, c_void_p
from typing import Any

EachCounter = ctypes.CFUNCTYPE(None, c_char_p, c_ulonglong, c_void_p)

# For each function, named without "wj_": the return type, and then the types of the parameters.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "request_new": (c_void_p, c_char_p, c_char_p),
    "request_new_link": (c_void_p,),
    "request_free": (None, c_void_p),
    "request_set_compiler": (c_int, c_void_p, c_char_p),
    "request_set_arch": (c_int, c_void_p, c_char_p),
    "request_set_library": (c_int, c_void_p, c_char_p),
    "request_set_lto": (c_int, c_void_p, c_int),
    "request_add_option": (c_int, c_void_p, c_char_p),
    "request_add_define": (c_int, c_void_p, c_char_p, c_char_p),
    "request_add_include_path": (c_int, c_void_p, c_char_p),
    "request_add_header": (c_int, c_void_p, c_char_p, c_char_p),
    "request_add_name_expression": (c_int, c_void_p, c_char_p),
    "request_add_output": (c_int, c_void_p, c_int),
    "request_add_tool": (c_int, c_void_p, c_int),
    "request_set_view": (c_int, c_void_p, c_int),
    "request_add_input": (c_int, c_void_p, c_char_p, c_char_p, c_size_t),
    "request_add_input_file": (c_int, c_void_p, c_char_p),
    "request_add_unit": (c_int, c_void_p, c_void_p),
    "batch_new": (c_void_p,),
    "batch_free": (None, c_void_p),
    "submit": (c_void_p, c_void_p, c_void_p),
    "wait": (c_void_p, c_void_p, c_int),
    "stats": (c_void_p, EachCounter, c_void_p),
    "result_free": (None, c_void_p),
    "result_status": (c_int, c_void_p),
    "result_message": (c_char_p, c_void_p),
    "result_warning": (c_char_p, c_void_p),
    "result_log": (c_char_p, c_void_p),
    "result_info_log": (c_char_p, c_void_p),
    "result_printed": (c_char_p, c_void_p),
    "result_cache": (c_int, c_void_p),
    "result_compile_seconds": (c_double, c_void_p),
    "result_code": (c_void_p, c_void_p, POINTER(c_size_t)),
    "result_output": (c_void_p, c_void_p, c_int, POINTER(c_size_t)),
    "result_lowered_name": (c_char_p, c_void_p, c_size_t),
}

c = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "lib/libwarmjit.so.1"))
for _name, (_result, *_parameters) in _SIGNATURES.items():
    _function = getattr(c, f"wj_{_name}")
    _function.restype, _function.argtypes = _result, _parameters


def text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def version() -> str:
    return text(c.wj_version())
