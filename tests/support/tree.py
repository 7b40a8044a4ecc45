"""A small tree of headers, and random changes to the tree.

There are few names and few texts, so that paths collide, shadow each other and come back to what
they were.
"""

import contextlib
import mmap
import os
import shutil

from changes import keeping_times, relink
from harness import write

DIRECTORIES = ("early", "late", "late/sub", "spare", "spare/sub")
NAMES = ("a.h", "b.h", "c.h")
# Padded to one length, so that every header has the same size.
INCLUDES = ("<c.h>    ", '"c.h"    ', '"sub/a.h"', '"sub/b.h"', '"../c.h" ', "<sub/c.h>")
# Nothing changes in "last", so most compiles succeed.
SEARCHED = ("early", "late", "last")


def text(number):
    """Returns a header whose variables show in the code whether it was read once or twice."""
    include = INCLUDES[number % len(INCLUDES)]
    return f"""#pragma once
#ifndef ONCE_{number}
#define ONCE_{number}
__device__ int once_{number};
#if __has_include({include})
#include {include}
#endif
#elif !defined TWICE_{number}
#define TWICE_{number}
__device__ int twice_{number};
#endif
"""


def remove(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def swap(one, other):
    aside = one.rename(one.with_name("aside"))
    try:
        other.rename(one)
    finally:
        aside.rename(other if os.path.lexists(one) else one)


class Tree:
    def __init__(self, root, generator):
        self.root, self.random = root, generator
        self.history = []
        # The descriptor of a file or directory that is unreadable until the next change.
        self.denied = None
        for name in NAMES:
            write(root / "last" / name, self.text())
        for _ in range(12):
            write(self.file(), self.text())

    def text(self):
        return text(self.random.randrange(10, 22))

    def _path(self, name):
        self.history.append(f"    {name}")
        return self.root / name

    def directory(self):
        return self._path(self.random.choice(DIRECTORIES))

    def file(self):
        return self._path(f"{self.random.choice(DIRECTORIES)}/{self.random.choice(NAMES)}")

    def change(self):
        """Makes one random change, skipping changes that fail in the tree's present state."""
        if self.denied:
            os.fchmod(self.denied, 0o755)
            os.close(self.denied)
            self.denied = None
        while True:
            change = self.random.choice(CHANGES)
            self.history.append(change.__name__)
            with contextlib.suppress(OSError, RuntimeError):  # RuntimeError means a loop of links
                return change(self)
            self.history.append("    failed")

    def create(self):
        write(self.file(), self.text())

    def edit_unseen(self):
        path = self.file()
        keeping_times(path, lambda: path.write_text(self.text()))

    def replace_unseen(self):
        path = self.file()
        keeping_times(path, lambda: write(self.root / "new", self.text()).replace(path))

    def touch(self):
        os.utime(self.file())

    def deny_reading(self):
        path = self.random.choice([self.file, self.directory])()
        self.denied = os.open(path, os.O_RDONLY)
        os.fchmod(self.denied, 0)

    def change_mode(self):
        self.file().chmod(self.random.choice([0o700, 0o744, 0o755]))

    def edit_through_a_mapping(self):
        path = self.file()

        def edit():
            with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
                mapping[:] = self.text().encode()

        keeping_times(path, edit)

    def remove_file(self):
        self.file().unlink()

    def rename_file(self):
        self.file().replace(self.file())

    def swap_files(self):
        swap(self.file(), self.file())

    def copy_file(self):
        shutil.copy2(self.file(), self.root / "new")
        (self.root / "new").replace(self.file())

    def hard_link(self):
        link = self.file()
        remove(link)
        link.hardlink_to(self.file())

    def link_file(self):
        link = self.file()
        remove(link.with_name("new link"))
        relink(link, os.path.relpath(self.file(), link.parent))

    def link_directory(self):
        link, target = self.directory(), self.directory()
        if link.resolve() not in (target.resolve(), *target.resolve().parents):
            remove(link)
            link.symlink_to(target)

    def swap_directories(self):
        swap(self.directory(), self.directory())

    def renew_directory(self):
        directory = self.directory()
        remove(directory)
        for name in self.random.sample(NAMES, self.random.randrange(len(NAMES) + 1)):
            write(directory / name, self.text())

    def block_with_a_directory(self):
        path = self.file()
        remove(path)
        path.mkdir()


CHANGES = (
    *[Tree.create, Tree.edit_unseen, Tree.replace_unseen, Tree.renew_directory] * 2,
    *[Tree.touch, Tree.remove_file, Tree.rename_file, Tree.swap_files, Tree.copy_file],
    *[Tree.hard_link, Tree.link_file, Tree.link_directory, Tree.swap_directories],
    *[Tree.block_with_a_directory, Tree.deny_reading, Tree.change_mode],
    Tree.edit_through_a_mapping,
)
