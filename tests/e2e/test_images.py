"""Tests that two file system images, mounted in turn at one path, are told apart.

The images' files have different contents, but the same device, inode, size and times.
"""

import os
import shutil
import subprocess

import pytest
from harness import cc, kernel, needs_mounts, needs_root, run, write

pytestmark = [needs_root, needs_mounts]

EPOCH = 1_700_000_000
MOUNTS = {
    "squashfs": "mount -o loop,ro $1.squashfs image",
    "ext4": "mount -o loop,ro $1.ext4 image",
    "overlay": "mount -o loop,ro $1.squashfs low && mount -t overlay -o lowerdir=low:none o image",
}
# The start of each test's script, which runs in its own mount namespace. `use` mounts an image, and
# `ask` compiles and prints hit or miss and the kernel's constant.
PRELUDE = """set -e
use() { %s; stat -c '%%d %%i %%s %%.9Y %%.9Z' image/$2 >>stamps; }
drop() { umount image; ! mountpoint -q low || umount low; }
ask() { "$W" compile $1 --arch compute_80 -I image -o out --json | grep -o 'hit\\|miss'
        grep -o '7[0-9]\\{3\\};' out; }
trap '"$W" stop' EXIT
"""


def make_images(directory, name):
    for path in (*directory.iterdir(), directory):
        os.utime(path, (EPOCH, EPOCH))
    image = directory.with_name(name)
    run("mksquashfs", directory, f"{image}.squashfs", "-all-time", str(EPOCH), "-quiet")
    run("/sbin/mkfs.ext4", "-q", "-d", directory, f"{image}.ext4", "2M")
    for path in directory.iterdir():
        run("/sbin/debugfs", "-w", "-R", f"sif {path.name} ctime @{EPOCH}", f"{image}.ext4")


def play(warmjit, mount, script, *launcher):
    """Runs `script`, and returns the words that it printed.

    Any process may take a loop device, so the script is repeated until both images get the same
    device.
    """
    place = warmjit.directory
    for name in ("image", "low", "none"):
        (place / name).mkdir()
    command = [*launcher, "unshare", "-m", "sh", "-c", PRELUDE % MOUNTS[mount] + script]
    env = warmjit.env | {"W": str(warmjit.program)}
    for _ in range(5):
        write(place / "stamps", "")
        printed = run(*command, cwd=place, env=env, stdin=subprocess.DEVNULL)
        if len(set((place / "stamps").read_text().splitlines())) == 1:
            return printed.split()
        shutil.rmtree(warmjit.cache)
    raise AssertionError(f"the images never looked alike: {(place / 'stamps').read_text()}")


@pytest.fixture(params=["new kernel", "old kernel"])
def launcher(request, tmp_path):
    return [cc("without_statx.c", tmp_path / "old")] if request.param == "old kernel" else []


@pytest.mark.parametrize("between", ["restart", "unwatched"])
@pytest.mark.parametrize("mount", MOUNTS)
def test_each_image_gets_its_own_code(warmjit, tmp_path, launcher, mount, between):
    for value in ("7111", "7222"):
        make_images(write(tmp_path / "tree/h.h", f"#define V {value}\n").parent, value)
    for i in range(4):
        write(tmp_path / f"k{i}.cu", kernel(f"V; p[1] = {i}", "#include <h.h>").source)
    warmjit.set(WATCH=int(between == "restart"))
    pause = '"$W" stop' if between == "restart" else ":"
    script = f"""use 7111 h.h; ask k0.cu; ask k0.cu; {pause}; ask k0.cu; ask k1.cu; ask k2.cu
    {pause}; drop; use 7222 h.h; ask k3.cu; ask k0.cu; ask k0.cu
    {pause}; drop; use 7111 h.h; ask k0.cu"""
    assert " ".join(play(warmjit, mount, script, *launcher)) == (
        "miss 7111; hit 7111; hit 7111; miss 7111; miss 7111; "
        "miss 7222; miss 7222; hit 7222; hit 7111;"
    )


def test_each_image_has_its_own_compiler(warmjit, gated_library, tmp_path, launcher):
    (tmp_path / "tree").mkdir()
    for name in ("one", "two"):
        (tmp_path / "tree/libnvrtc.so").write_bytes(gated_library.read_bytes() + name.encode())
        make_images(tmp_path / "tree", name)
    write(tmp_path / "k.cu", kernel(7000).source)
    warmjit.set(NVRTC=tmp_path / "image/libnvrtc.so")
    steps = [f'use {name} libnvrtc.so; ask k.cu; "$W" stop; drop' for name in ("one", "two", "one")]
    assert play(warmjit, "squashfs", "\n".join(steps), *launcher)[::2] == ["miss", "miss", "hit"]
