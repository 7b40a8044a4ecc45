"""A file with a byte-order mark, CRLF or odd characters gives the same result as a clean file.

Users' text is never obeyed as SQL, as JSON or as a terminal's escape sequence.
"""

import contextlib
import json
import os
import pty
import shlex
import tty

import pytest
from harness import kernel, write

BOM = b"\xef\xbb\xbf"
HEADER = b"#pragma once\n#define V \\\n    7\n"
SOURCE = b'#include "h.h"\n__global__ void k(int *p) { *p = V + \\\n N + __LINE__; }\n'
PLAN = b"k.cu --arch compute_80 \\\n  -DN=1\n"
COMPILE = ("compile", "k.cu", "--arch", "compute_80", "-DN=1", "-o", "-")
# Each form takes a file's text, and the characters that start a comment in that kind of file.
FORMS = {
    "CRLF": lambda text, _: text.replace(b"\n", b"\r\n"),
    "no last newline": lambda text, _: text[:-1],
    "Latin-1": lambda text, comment: text + comment + " café ÿ\n".encode("latin-1"),
    "other scripts": lambda text, comment: text + comment + " 核 ядро نواة 🙂".encode(),
}
ODD_NAMES = ["two words", "it's", 'a "b"', "ядро ü", "caf\udce9", "$x;`y`{1,2}*%s"]
# A terminal would retitle the window, clear the screen twice, and write over the start of the line.
HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b2J\rover"


def save(directory, source=SOURCE, header=HEADER, plan=PLAN):
    directory.mkdir(exist_ok=True)
    for name, text in {"k.cu": source, "h.h": header, "plan": plan}.items():
        (directory / name).write_bytes(text)


@pytest.fixture
def clean(warmjit, tmp_path):
    save(tmp_path)
    code = warmjit.run(*COMPILE).stdout
    assert ", 10;" in code
    warmjit.run("clear")
    return code


def test_a_source_a_header_and_a_plan_in_each_form(warmjit, clean, tmp_path):
    for name, form in FORMS.items():
        save(tmp_path, BOM + form(SOURCE, b"//"), form(HEADER, b"//"), BOM + form(PLAN, b"#"))
        assert warmjit.json("warm", "plan")["compiled"] == 1, name
        for more in ((), ("--wrap", "--std-headers")):
            run = warmjit.run(*COMPILE, *more)
            assert (run.stdout, run.stderr) == (clean, ""), name
    assert warmjit.stats()["hits"] == len(FORMS)


def test_views_of_each_form_show_the_same_code(warmjit, tmp_path):
    def views():
        shown = warmjit.run("expand", "k.cu", "--arch", "sm_80", "-DN=1").stdout
        return shown, warmjit.run("expand", "k.cu", "--arch", "sm_80", "--skipped").stdout

    source = SOURCE + b"#if defined(A) && \\\n B\n#endif\n"
    save(tmp_path, source)
    expected = views()
    assert "7 +" in expected[0] and "k.cu:4-6: #if defined(A) && B" in expected[1]
    for name, form in FORMS.items():
        save(tmp_path, BOM + form(source, b"//"), form(HEADER, b"//"))
        assert views() == expected, name


def test_odd_paths(warmjit, clean, tmp_path):
    for name in ODD_NAMES:
        place = tmp_path / name
        write(place / "include/h.h", HEADER.decode())
        write(place / f"{name}.cu", SOURCE.decode().replace('"h.h"', "<h.h>"))
        words = [f"{name}.cu", "--arch", "compute_80", "-DN=1", "-I", f"{place}/include"]
        (place / name).write_bytes(os.fsencode(shlex.join(words)))
        assert warmjit.json("warm", place / name)["compiled"] == 1, name
        assert warmjit.json("compile", *words, "-o", f"{name}.ptx", cwd=place)["cache"] == "hit"
        assert (place / f"{name}.ptx").read_text() == clean
        assert warmjit.run("compile", *words, "-o-", "--wrap", cwd=place).stdout == clean


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (BOM + HEADER, "starts with a byte order mark"),
        (BOM + b"\r\n" + HEADER, "starts with a byte order mark"),
        (HEADER.decode().encode("utf-16"), "is in UTF-16"),
    ],
    ids=["BOM", "BOM alone on its line", "UTF-16"],
)
def test_a_header_that_nvrtc_rejects_for_its_encoding_is_named(
    shared, nvrtc, tmp_path, header, cause
):
    save(tmp_path, header=header)
    request = kernel("V", '#include "h.h"', cwd=tmp_path)
    direct = nvrtc.compile(request)
    assert direct.status != 0 and shared.compile(request) == direct
    lines = shared.run(*COMPILE, status=1, cwd=tmp_path).stderr.splitlines()
    (hint,) = (line for line in lines if "save it as UTF-8" in line)
    assert hint.startswith("warmjit: ") and f"h.h {cause}" in hint


def test_another_error_on_a_first_line_draws_no_such_hint(warmjit, tmp_path):
    save(tmp_path, header=b"@\n" + HEADER)
    assert "warmjit:" not in warmjit.run(*COMPILE, status=1).stderr


def test_sizes(warmjit):
    for text in ("10G", "10GB", "10 GiB", "10g", " 10240 MB\r"):
        warmjit.run("start", env={"WARMJIT_MAX_SIZE": text})
        assert warmjit.stats()["max_size"] == 10 << 30
        warmjit.run("gc", "--max-size", text)
        warmjit.stop()
    for text in ("10,5G", "-1G", "10 Gbit", "1e99"):
        assert f'"{text}"' in warmjit.run("start", status=2, env={"WARMJIT_MAX_SIZE": text}).stderr


def test_text_stays_text_in_the_database_and_in_json(warmjit, tmp_path):
    text = 'x\'); DROP TABLE entries; --\\", "ok": false %s%n ?1 $a'
    write(tmp_path / "k.cu", kernel(1).source)
    command = ("compile", "k.cu", "--arch", "sm_80", "--name", text, f"-I{text}")
    assert warmjit.json(*command)["cache"] == "miss"
    assert warmjit.json("explain")[0]["name"] == text
    warmjit.stop()
    assert warmjit.json(*command)["cache"] == "hit"
    (entry,) = warmjit.json("ls")
    assert entry["name"] == text and f"-I{text}" in entry["options"]
    (failure,) = warmjit.json("warm", "-", stdin=shlex.quote(text).encode(), status=1)["failures"]
    assert text in failure["what"]


def on_a_terminal(warmjit, *arguments):
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    shown = b""
    with warmjit.spawn(*arguments, stdout=theirs, stderr=theirs), open(ours, "rb", 0) as terminal:
        os.close(theirs)
        with contextlib.suppress(OSError):  # a terminal ends with EIO, and not with EOF
            while chunk := terminal.read(4096):
                shown += chunk
    return shown.decode()


@pytest.mark.parametrize(
    "command",
    [
        ("compile", "k.cu", "--arch", "sm_80", "--name", HOSTILE),
        ("compile", "k.cu", "--arch", "sm_80", "--name", HOSTILE, "--json"),
        ("expand", "k.cu", "--arch", "sm_80"),
        ("hipify", "k.cu"),
        ("compile", HOSTILE, "--arch", "sm_80"),
        ("gc", HOSTILE),
    ],
    ids=["log", "json", "view", "hipify", "missing file", "bad argument"],
)
def test_no_escape_sequence_reaches_a_terminal(warmjit, tmp_path, command):
    quoted = HOSTILE.replace("\r", " ")
    write(tmp_path / "k.cu", f'__global__ void k() {{\n\tconst char *unused = "ü{quoted}";\n}}\n')
    shown = on_a_terminal(warmjit, *command)
    assert "\\x1b]0;title\\x07" in shown and not set(shown) & set("\x1b\x07\x9b\r")
    assert shown.endswith("\n") and "\\x0a" not in shown and "\\x09" not in shown


def test_no_escape_sequence_reaches_the_log(warmjit, tmp_path):
    warmjit.cache = tmp_path / "a\x1b[2J\nb"
    warmjit.set(DIR=warmjit.cache)
    warmjit.run("start")
    warmjit.stop()
    assert f"serving {tmp_path}/a?[2J?b with" in (warmjit.cache / "daemon.log").read_text()


def test_a_pipe_gets_the_compilers_own_bytes(warmjit, installed, tmp_path):
    request = kernel("1; int unused", name=HOSTILE)
    write(tmp_path / "k.cu", request.source)
    run = warmjit.run("compile", "k.cu", "--arch", "sm_80", "--name", HOSTILE, "--json")
    log = installed.compile(request).log.decode()
    assert "\x1b[2J" in log and run.stderr == json.loads(run.stdout)["log"] == log
