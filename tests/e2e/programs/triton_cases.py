"""Compiles one Triton kernel for each line of JSON on standard input, and answers with a line.

A case has the `file` whose `kernel` to compile; the kernel's `constants`, `options` and `target`;
the `variables` and the `directory` to compile with; and `setup`, Python code to run first. With
`fork`, a child process compiles the case, and so leaves no state behind in this process.

The answer has a digest of the output of each stage, the `metadata`, the `file names`, what was
`printed` and whether the PTX `has calls`; or else the type of the `error`.
"""

import contextlib
import gc
import hashlib
import inspect
import io
import json
import linecache
import os
import re
import runpy
import sys
from unittest import mock

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, compiler


def forget_what_triton_remembers(target):
    """Clears the values that Triton memoizes, such as ptxas's release, as in a new process."""
    backend = type(compiler.make_backend(target))
    tool = getattr(getattr(triton, "knobs", None), "NvidiaTool", None)
    remembered = [*backend.add_stages.__globals__.values(), getattr(tool, "from_path", None)]
    for value in remembered:
        if hasattr(value, "cache_clear"):
            value.cache_clear()


def load_source(case):
    linecache.clearcache()
    for name in ("cfg", "helpers"):
        sys.modules.pop(name, None)
    sys.path_importer_cache.pop(os.path.dirname(case["file"]), None)
    with mock.patch.object(sys, "path", [os.path.dirname(case["file"]), *sys.path]):
        kernel = runpy.run_path(case["file"])["kernel"]
    if "constants" in inspect.signature(ASTSource).parameters:  # Triton 3.1
        return ASTSource(kernel, {"p": "*fp32"}, case["constants"])
    signature = {"p": "*fp32"} | dict.fromkeys(case["constants"], "constexpr")
    return ASTSource(kernel, signature, case["constants"])


def compile_case(case):
    target = GPUTarget(*case["target"])
    forget_what_triton_remembers(target)
    source = case["file"]
    if source.endswith(".py"):
        source = load_source(case)
    exec(case["setup"], {"triton": triton, "backend": type(compiler.make_backend(target))})
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        compiled = triton.compile(source, target=target, options=case["options"])
    answer = {"metadata": repr(compiled.metadata), "printed": printed.getvalue()}
    group = getattr(compiled, "metadata_group", {})
    answer["file names"] = [os.path.basename(path) for path in group.values()]
    answer["has calls"] = "callseq" in compiled.asm.get("ptx", "")
    for stage, output in compiled.asm.items():
        if isinstance(output, str):
            output = output.encode()
        elif "DISABLE_PTXAS_OPT" in case["variables"]:
            # With -g, ptxas 13.4 notes the name of Triton's temporary file, which never repeats.
            output = re.sub(rb"tmp\w{8}\.ptx", b"temporary", output)
        answer[stage] = hashlib.sha256(output).hexdigest()
    return answer


def answer_case(case):
    os.chdir(case["directory"])
    with mock.patch.dict(os.environ, case["variables"] | {"PWD": case["directory"]}):
        try:
            answer = compile_case(case)
        except Exception as error:
            print(repr(error), file=sys.stderr)
            answer = {"error": type(error).__name__}
    print(json.dumps(answer), flush=True)


sys.dont_write_bytecode = True
# triton_key() hashes half a gigabyte. Call it once here, so that no child has to.
(getattr(compiler, "triton_key", None) or triton.runtime.cache.triton_key)()
gc.freeze()
for line in sys.stdin:
    case = json.loads(line)
    if not case["fork"]:
        answer_case(case)
        # A child could not end the threads of an inherited MLIR context, so free the contexts now.
        gc.collect()
    elif (child := os.fork()) == 0:
        answer_case(case)
        os._exit(0)
    elif os.waitpid(child, 0)[1]:
        sys.exit("a child has crashed")
