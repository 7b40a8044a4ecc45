"""The command line: outputs, exit statuses and messages."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from harness import ROOT, kernel, setting_names, write

COMPILE = ("compile", "k.cu", "--arch", "sm_80")
TEMPLATE = (
    "#include <h.h>\ntemplate <class T> __global__ void k(T *p) { *p = V + N; }\n#warning w\n"
)


@pytest.fixture(autouse=True)
def source(tmp_path):
    return write(tmp_path / "k.cu", kernel(1).source)


@pytest.mark.parametrize(
    ("arguments", "options", "kind"),
    [
        (["--arch", "sm_90"], ["-arch=sm_90"], "cubin"),
        (["--arch", "compute_90"], ["-arch=compute_90"], "ptx"),
        (["--arch=sm_90", "--emit", "ptx"], ["-arch=sm_90"], "ptx"),
        (["--arch", "sm_90", "--emit", "ltoir"], ["-arch=sm_90", "-dlto"], "ltoir"),
        (["--arch", "sm_90", "--emit=ltoir", "--", "-dlto"], ["-arch=sm_90", "-dlto"], "ltoir"),
        (["--arch", "sm_90", "--", "-dlto"], ["-arch=sm_90", "-dlto"], "ltoir"),
        (
            ["--arch", "compute_90", "--emit", "optixir"],
            ["-arch=compute_90", "--optix-ir"],
            "optixir",
        ),
    ],
)
def test_compile_gives_what_the_compiler_does(
    warmjit, installed, tmp_path, arguments, options, kind
):
    write(tmp_path / "src/t.cu", TEMPLATE)
    write(tmp_path / "inc/h.h", "#define V 1\n")
    request = kernel(0, options=(*options, "-Iinc", "-DN=4"), name="src/t.cu", cwd=tmp_path)
    expected = installed.compile(replace(request, source=TEMPLATE, expressions=("k<int>",)))
    common = ("-I", "inc", "src/t.cu", "-DN=4", "--name-expr", "k<int>", "-o", "out")
    for cache in ("miss", "hit"):
        report = warmjit.json("compile", *common, *arguments, env={"PWD": str(tmp_path)})
        assert (report["cache"], report["log"]) == (cache, expected.log.decode())
        assert report["lowered"] == {"k<int>": expected.lowered[0].decode()}
        code = expected.outputs[kind]
        assert (tmp_path / "out").read_bytes() == (code[:-1] if kind == "ptx" else code)
        (tmp_path / "out").unlink()


def test_an_output_that_is_right_already_is_only_touched(warmjit, tmp_path):
    write(tmp_path / "k.cu", kernel(1).source)
    out, arguments = tmp_path / "out", ("compile", "k.cu", "--arch", "sm_80", "-o", "out")
    warmjit.run(*arguments)
    code, inode = out.read_bytes(), out.stat().st_ino
    os.utime(out, (0, 0))
    warmjit.run(*arguments)
    assert out.stat().st_ino == inode and out.stat().st_mtime > 0
    out.write_bytes(code[:-1] + bytes([code[-1] ^ 1]))
    warmjit.run(*arguments)
    assert out.read_bytes() == code


@pytest.mark.parametrize("option", ["-I", "-D"])
def test_an_empty_value_does_not_swallow_the_next_option(warmjit, option):
    assert "is empty" in warmjit.run(*COMPILE, option, "", "-DN=4", status=2).stderr


@pytest.mark.parametrize(
    "arguments", ["gone.cu --arch sm_80", "k.cu --arch compute_80 --emit cubin"]
)
def test_json_says_why_too(warmjit, arguments):
    report = warmjit.json("compile", *arguments.split(), status=2)
    assert not report["ok"] and report["message"].startswith(("cannot read", "the compiler makes"))


def test_standard_streams_and_in_memory_headers(warmjit, tmp_path):
    write(tmp_path / "on disk", "#define V 7000\n")
    arguments = ("-", "--arch", "compute_80", "-o", "-", "--header", "h.h=on disk", "-DN=3")
    run = warmjit.run("compile", *arguments, "--name-expr=k<int>", stdin=TEMPLATE.encode())
    assert "7003" in run.stdout and "warning" in run.stderr


def test_bad_source_gives_the_log_and_status_1(warmjit, installed, source, tmp_path):
    source.write_text("nonsense\n")
    write(tmp_path / "out", "precious")
    log = installed.compile(replace(kernel(0), source="nonsense\n")).log.decode()
    for _ in range(2):
        assert warmjit.run(*COMPILE, "-o", "out", status=1).stderr == log
    assert warmjit.json(*COMPILE, status=1).items() >= {"ok": False, "log": log}.items()
    assert (tmp_path / "out").read_text() == "precious"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("compile gone.cu --arch sm_80", "cannot read gone.cu: No such file"),
        ("compile . --arch sm_80", "Is a directory"),
        ("compile k.cu --arch sm_11", "unknown target sm_11; NVRTC"),
        ("compile k.cu --arch ampere", "unknown target ampere"),
        ("compile k.cu", "needs a target"),
        ("compile --arch sm_80", "needs a FILE"),
        ("compile k.cu k.cu --arch sm_80", "one FILE"),
        ("compile k.cu --arch", "no value after --arch"),
        ("compile k.cu --arch sm_80 --fast", "unknown option --fast"),
        ("compile k.cu --arch sm_80 -- --fast", "unrecognized option --fast"),
        ("compile k.cu --arch sm_80 --emit exe", '--emit is "exe"'),
        ("compile k.cu --arch compute_80 --emit cubin", "makes no cubin for compute_80"),
        ("compile k.cu --arch sm_80 -o no/such/dir", "cannot write no/such/dir"),
        ("compile k.cu --arch sm_80 -o /dev/full", "No space left"),
        ("compile k.cu --arch sm_80 -o ./k.cu", "would overwrite the source"),
        ("compile k.cu --arch sm_80 --header x", "NAME=FILE"),
        ("compile k.cu --arch sm_80 --timeout soon", '--timeout is "soon"'),
        ("gc --max-size lots", '--max-size is "lots"'),
        ("ls -n 0", '--limit is "0"'),
        ("stop now", "unexpected argument now"),
        ("frobnicate", "unknown command frobnicate"),
    ],
)
def test_bad_input_gives_one_line_and_status_2(warmjit, arguments, words):
    run = warmjit.run(*arguments.split(), status=2)
    assert words in run.stderr and run.stderr.count("\n") == 1 and not run.stdout


@pytest.mark.parametrize("library", ["/nowhere/libnvrtc.so", "/nowhere", ".", "k.cu", "libm"])
def test_a_missing_toolkit_gives_one_line(warmjit, library):
    if library == "libm":
        library = re.search(r"/\S*/libm[.-]\S*", Path("/proc/self/maps").read_text())[0]
    run = warmjit.run(*COMPILE, status=3, env={"WARMJIT_NVRTC": library})
    assert re.fullmatch(r"warmjit: cannot load NVRTC: .*; set WARMJIT_NVRTC .*\n", run.stderr)


def test_nvrtc_without_its_builtins_gives_one_line(warmjit, releases, tmp_path):
    shutil.copy(releases("13.5").path, tmp_path)
    run = warmjit.run(*COMPILE, status=3, env={"WARMJIT_NVRTC": ".", "LD_LIBRARY_PATH": ""})
    assert "libnvrtc-builtins" in run.stderr and run.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("variable", "folder"),
    [
        ("CUDA_HOME", "lib64"),
        ("CONDA_PREFIX", "targets/x86_64-linux/lib"),
        ("VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib"),
        ("LD_LIBRARY_PATH", ""),
    ],
)
def test_the_compiler_is_found(warmjit, releases, tmp_path, variable, folder):
    prefix = tmp_path / "odd [name]*"
    (prefix / folder).mkdir(parents=True)
    (prefix / folder / "libnvrtc.so.12").symlink_to(releases("12.9").path)
    unset = ["WARMJIT_NVRTC", "CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX", "VIRTUAL_ENV"]
    env = dict.fromkeys([*unset, "PATH", "HOME"], "") | {variable: str(prefix)}
    warmjit.run(*COMPILE, env=env)
    assert warmjit.json("ls")[0]["compiler"] == "NVRTC 12.9"


@pytest.mark.parametrize("text", ["\ufeff{}", "{}// caf\udce9", "// 核\r\n{}"])
def test_sources_as_editors_save_them(warmjit, installed, source, tmp_path, text):
    source.write_bytes(text.format(kernel(1).source).encode(errors="surrogateescape"))
    warmjit.run(*COMPILE, "-o", "out")
    assert (tmp_path / "out").read_bytes() == installed.compile(kernel(1)).outputs["cubin"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf_16_is_refused_by_name(warmjit, source, encoding):
    source.write_text(kernel(1).source, encoding)
    assert "UTF-16" in warmjit.run(*COMPILE, status=2).stderr


def test_lines_that_end_in_cr_alone_are_refused_by_name(warmjit, source):
    source.write_text("// all of it" + kernel(1).source, newline="\r")
    assert "CR alone" in warmjit.run(*COMPILE, status=2).stderr


def test_odd_names_stay_text(warmjit, tmp_path):
    name = 'a "b" ü\udcff\x1b[2J\n.cu'
    write(tmp_path / name, "#warning w\n")
    assert "ü\ufffd" in warmjit.json("compile", name, "--arch", "sm_80")["log"]
    assert warmjit.json("ls")[0]["name"] == name.replace("\udcff", "\ufffd")
    for command in ("ls", "explain"):
        assert 'a "b" ü\\xff\\x1b[2J\\x0a.cu' in warmjit.run(command).stdout


def test_timeout(warmjit, gate):
    assert (
        "timed out"
        in warmjit.run(*COMPILE, "--timeout", "50ms", "--", gate.option, status=3).stderr
    )


def test_doctor(warmjit):
    report = warmjit.run("doctor", env={"WARMJIT_MAXSIZE": "1G"}).stdout
    assert "FAIL" not in report and "is then a hit" in report and "WARMJIT_MAXSIZE is not" in report
    broken = {"WARMJIT_JOBS": "many", "WARMJIT_NVRTC": "/nowhere/libnvrtc.so"}
    report = warmjit.run("doctor", status=3, env=broken).stdout
    assert re.search("FAIL.*WARMJIT_JOBS", report) and re.search("FAIL.*/nowhere", report)


def test_every_command_and_option_has_help_and_docs(warmjit):
    manual = "".join(page.read_text() for page in ROOT.glob("docs/**/*.md"))
    commands = re.findall(r"^  (\w+) ", warmjit.run("--help").stdout, re.MULTILINE)
    assert len(commands) >= 10
    for command in commands:
        text = warmjit.run("help", command).stdout
        assert command == "nvcc" or text == warmjit.run(command, "--help").stdout
        assert text.startswith(f"Usage: warmjit {command}") and f"warmjit {command}" in manual
        assert all(option in manual for option in re.findall(r"--[a-z-]+", text))
    warmjit.run("status", status=3)  # none of that has started a daemon
    assert all(f"`{counter}`" in manual for counter in warmjit.stats())


def test_every_setting_is_documented():
    settings = setting_names()
    documented = re.findall(
        r"^\| `WARMJIT_(\w+)", (ROOT / "docs/reference/settings.md").read_text(), re.MULTILINE
    )
    assert sorted(settings) == sorted(documented)
