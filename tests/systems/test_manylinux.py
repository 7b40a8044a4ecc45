"""Tests that the wheel of `make wheel`, which WHEEL names, meets its manylinux tag."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from harness import ROOT, run

GLIBC = ROOT / ".deps/old-toolchain/x86_64-conda-linux-gnu/sysroot/lib64"
TAG = "manylinux_2_28_x86_64"


@pytest.fixture
def wheel():
    return Path(os.environ["WHEEL"])


def test_auditwheel_agrees_with_the_tag(wheel):
    assert wheel.name.endswith(f"-py3-none-{TAG}.whl")
    verdict = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel).split())
    assert f'is consistent with the following platform tag: "{TAG}"' in verdict


def test_glibc_2_28_finds_every_library_and_symbol(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    files = [*tmp_path.glob("warmjit/bin/*"), *tmp_path.glob("warmjit/lib/*.so*")]
    assert len(files) >= 5
    loader = [GLIBC / "ld-2.28.so", "--inhibit-cache", "--library-path", GLIBC]
    as_ldd = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_BIND_NOW": "1", "LD_WARN": "1"}
    for file in files:
        done = subprocess.run([*loader, file], env=as_ldd, capture_output=True, text=True)
        assert done.returncode == 0 and not done.stderr, done.stderr
        assert f"{GLIBC}/libc.so.6" in done.stdout and "not found" not in done.stdout


def test_each_library_in_the_wheel_has_its_notice(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        (index,) = [name for name in names if name.endswith("licenses/third-party/README")]
        listed = archive.read(index).decode()
        notices = [name for name in names if "/third-party/" in name and name[-1] != "/"]
        texts = {name.split("/")[3]: archive.read(name) for name in notices}
        record = archive.read(index.split("/")[0] + "/RECORD").decode()
    copied = re.findall(r"warmjit\.libs/lib(\w+)-", " ".join(names))
    assert copied
    for library in (*copied, "openssl", "zstd", "msgpack"):
        assert library.rstrip("3") in listed, library
    assert b"Apache License" in texts["openssl"] and b"Permission is hereby" in texts["libuv"]
    assert all(name in record for name in notices)
