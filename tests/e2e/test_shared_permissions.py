"""Tests that files in a shared directory grant no more access than the directory's ACLs allow."""

import os
import struct
import subprocess

import pytest
from containers import as_another_user
from harness import kernel, needs_root, write

pytestmark = needs_root

TEAM, GUESTS = 5000, 5001
# Each user's id and group. The directory belongs to root and TEAM.
USERS = {
    "named": (1234, 6000),
    "member": (1235, TEAM),
    "guest": (1236, GUESTS),
    "stranger": (1237, 6000),
}
TAGS = {"u": (0x01, 0x02), "g": (0x04, 0x08), "m": (0x10,), "o": (0x20,)}


def set_acl(path, kind, text):
    """Sets an ACL. `text` is as for setfacl, in the kernel's order, with rights as a digit."""
    value = struct.pack("<I", 2)
    for entry in text.split(","):
        tag, who, rights = entry.split(":")
        value += struct.pack("<HHi", TAGS[tag][bool(who)], int(rights), int(who or -1))
    os.setxattr(path, f"system.posix_acl_{kind}", value)


def as_user(name):
    user, group = USERS[name]
    return ("setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups")


def rights_on(path, name):
    """Returns the user's rights, tested from within the directory so that no ancestor counts."""
    script = '[ -r "$0" ] && printf r; [ -w "$0" ] && printf w; true'
    place, target = (path, ".") if path.is_dir() else (path.parent, path.name)
    command = [*as_user(name), "sh", "-c", script, target]
    return subprocess.check_output(command, cwd=place, text=True)


def rights_below(root):
    """Returns each user's rights, which must be the same on all three directories and the entry."""
    paths = list(root.rglob("*"))
    assert len(paths) == 4
    return {name: "|".join({rights_on(path, name) for path in paths}) for name in USERS}


def make_root(place, access, default):
    root = place / "dir"
    root.mkdir()
    os.chown(root, 0, TEAM)
    set_acl(root, "access", access)
    if default:
        set_acl(root, "default", default)
    return root


WRITER = "u::7,u:1234:7,g::5,m::7,o::5"


@pytest.mark.parametrize(
    ("access", "default", "expected"),
    [
        (WRITER, None, "rw r r r"),
        (WRITER, WRITER, "rw r r r"),
        ("u::7,u:1234:7,g::0,m::7,o::0", None, "rw - - -"),
        ("u::7,u:1234:0,g::7,g:5001:5,m::7,o::5", None, "- rw r r"),
        ("u::7,u:1234:7,g::7,m::5,o::0", None, "r r - -"),
        ("u::7,g::7,o::0", "u::7,u:1234:7,g::7,g:5001:7,m::7,o::7", "- rw - -"),
        ("u::7,u:1234:7,g::7,m::7,o::5", "u::7,u:1234:5,g::5,m::7,o::0", "r r - -"),
        ("u::7,g::5,o::5", "u::7,g::5,g:5001:0,m::5,o::5", "r r - r"),
    ],
    ids=[
        "one more writer",
        "also by default",
        "one user and not the group",
        "one user shut out",
        "a mask",
        "a wider default",
        "a narrower default",
        "a group shut out by default",
    ],
)
def test_entries_have_the_rights_that_both_acls_give(warmjit, tmp_path, access, default, expected):
    root = make_root(tmp_path, access, default)
    warmjit.run("start", umask=0)
    warmjit.compile(kernel(1), remote=f"file://{root}")
    warmjit.stop()
    assert [rights or "-" for rights in rights_below(root).values()] == expected.split()


def test_a_default_acl_that_the_root_has_dropped_is_not_inherited(warmjit, tmp_path):
    root = make_root(tmp_path, "u::7,g::7,o::0", None)
    (root / "1").mkdir(mode=0o700)
    set_acl(root / "1", "default", "u::7,u:1234:7,g::7,m::7,o::0")
    warmjit.compile(kernel(1), remote=f"file://{root}")
    warmjit.stop()
    assert {rights_on(path, "named") for path in (root / "1").rglob("*")} == {""}


def test_a_writer_from_another_group_gives_that_group_nothing(warmjit, build):
    with as_another_user(warmjit, build, *USERS["named"]) as writer:
        write(writer.directory / "k.cu", kernel(1).source)
        root = make_root(writer.directory, "u::7,u:1234:7,g::7,m::7,o::0", None)
        os.chown(root, USERS["guest"][0], TEAM)
        writer.set(REMOTE=f"file://{root}")
        assert writer.run("compile", "k.cu", "--arch", "sm_80").stderr == ""
        writer.stop()
        assert rights_below(root) == {"named": "rw", "member": "rw", "guest": "rw", "stranger": ""}


@pytest.mark.parametrize("umask", [0o022, 0o077])
def test_an_owner_outside_the_group_keeps_the_setgid_bit(warmjit, build, umask):
    with as_another_user(warmjit, build, *USERS["named"]) as writer:
        write(writer.directory / "k.cu", kernel(1).source)
        root = writer.directory / "dir"
        root.mkdir()
        os.chown(root, USERS["named"][0], TEAM)
        root.chmod(0o2750)
        writer.set(REMOTE=f"file://{root}")
        writer.run("compile", "k.cu", "--arch", "sm_80", umask=umask)
        writer.stop()
        assert rights_below(root) == {"named": "rw", "member": "r", "guest": "", "stranger": ""}


def test_what_the_group_may_write_against_the_acl_is_not_served(warmjit, node, tmp_path):
    root = make_root(tmp_path, WRITER, None)
    url = f"file://{root}"
    warmjit.set(REMOTE=url)
    warmjit.compile(kernel(1), remote=url)
    warmjit.stop()
    assert node().compile(kernel(1), remote=url).cache == "hit"
    # Give each path the permissions that release 0.2 gave.
    for path in sorted(root.rglob("*"), reverse=True):
        os.removexattr(path, "system.posix_acl_access")
        assert rights_on(path, "member") == "rw"
        assert node().compile(kernel(1), remote=url, remote_read_only=True).cache == "miss"
    assert "clear --remote" in warmjit.run("doctor", status=3).stdout

    warmjit.run("clear", "--remote")
    warmjit.compile(kernel(2), remote=url)
    warmjit.stop()
    assert rights_below(root)["member"] == "r"


def test_a_bundle_follows_a_default_acl_or_the_file_that_it_replaces(warmjit, tmp_path):
    def rights_after_export():
        warmjit.run("export", bundle, umask=0o022)
        return [rights_on(bundle, name) for name in ("named", "member", "stranger")]

    bundle = make_root(tmp_path, "u::7,g::5,o::5", "u::7,u:1234:4,g::0,m::7,o::0") / "k.wjb"
    warmjit.compile(kernel(1))
    assert rights_after_export() == ["r", "", ""]
    os.chown(bundle, 0, TEAM)
    set_acl(bundle, "access", "u::6,u:1237:4,g::4,m::4,o::0")
    assert rights_after_export() == ["", "r", "r"]
    bundle.chmod(0o600)
    assert rights_after_export() == ["", "", ""]
