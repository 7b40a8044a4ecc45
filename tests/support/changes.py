"""The ways in which an #include can come to reach different bytes, for tests of staleness.

Each change is a generator that builds a tree under `root`, yields, and then changes the tree. The
change takes the macro V, as `#include <top.h>` defines it with `-I early -I late`, from 1 to 2.
"""

import mmap
import os
import shutil

from harness import write

CHANGES = {}
ONE, TWO = "#define V 1\n", "#define V 2\n"


def change(function):
    CHANGES[function.__name__] = function
    return function


def nested(root):
    write(root / "late/top.h", '#include "sub/value.h"\n')
    return write(root / "late/sub/value.h", ONE)


def keeping_times(path, edit):
    before = path.stat()
    edit()
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def relink(link, target):
    link.with_name("new link").symlink_to(target)
    link.with_name("new link").replace(link)


@change
def edited_with_size_and_mtime_kept(root):
    header = nested(root)
    yield
    keeping_times(header, lambda: header.write_text(TWO))


@change
def replaced_by_rename_with_mtime_kept(root):
    header = nested(root)
    other = write(root / "other.h", TWO)
    yield
    keeping_times(header, lambda: other.replace(header))


@change
def removed_and_written_again(root):
    header = nested(root)
    yield
    header.unlink()
    header.write_text(TWO)


@change
def edited_through_a_hard_link(root):
    (root / "alias.h").hardlink_to(nested(root))
    yield
    (root / "alias.h").write_text(TWO)


@change
def edited_through_a_mapping(root):
    header = nested(root)
    yield
    with header.open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
        mapping[:] = TWO.encode()


@change
def appended_to_by_a_writer_that_stays_open(root):
    header = nested(root)
    yield
    with header.open("a") as file:
        file.write("#undef V\n" + TWO)
        file.flush()
        yield


@change
def shadowed_by_an_earlier_directory(root):
    nested(root)
    (root / "early").mkdir()
    yield
    write(root / "early/top.h", TWO)


@change
def shadowed_by_a_directory_that_did_not_exist(root):
    nested(root)
    write(root / "staged/top.h", TWO)
    yield
    (root / "staged").rename(root / "early")


@change
def shadowed_beside_the_including_file(root):
    write(root / "late/top.h", '#include "deep/er/value.h"\n')
    write(root / "early/deep/er/value.h", ONE)
    yield
    write(root / "late/deep/er/value.h", TWO)


@change
def unshadowed(root):
    write(root / "early/top.h", ONE)
    write(root / "late/top.h", TWO)
    yield
    (root / "early/top.h").unlink()


@change
def a_directory_in_the_way_becomes_a_header(root):
    nested(root)
    (root / "early/top.h").mkdir(parents=True)
    yield
    (root / "early/top.h").rmdir()
    write(root / "early/top.h", TWO)


@change
def a_file_in_the_way_becomes_a_directory(root):
    nested(root)
    write(root / "early", "")
    yield
    (root / "early").unlink()
    write(root / "early/top.h", TWO)


@change
def has_include_becomes_true(root):
    write(root / "late/top.h", f"#if __has_include(<extra.h>)\n{TWO}#else\n{ONE}#endif\n")
    yield
    write(root / "late/extra.h", "")


@change
def has_include_becomes_false(root):
    write(root / "late/top.h", f"#if __has_include(<extra.h>)\n{ONE}#else\n{TWO}#endif\n")
    write(root / "late/extra.h", "")
    yield
    (root / "late/extra.h").unlink()


@change
def a_computed_include_is_edited(root):
    write(root / "late/top.h", "#define NAME(x) <x.h>\n#include NAME(value)\n")
    write(root / "late/value.h", ONE)
    yield
    write(root / "late/value.h", TWO)


@change
def a_parent_directory_is_swapped(root):
    nested(root)
    shutil.copytree(root / "late", root / "next")
    write(root / "next/sub/value.h", TWO)
    yield
    (root / "late").rename(root / "old")
    (root / "next").rename(root / "late")


@change
def a_link_to_the_header_is_retargeted(root):
    write(root / "one.h", ONE)
    write(root / "two.h", TWO)
    (root / "late").mkdir()
    (root / "late/top.h").symlink_to("../one.h")
    yield
    relink(root / "late/top.h", "../two.h")


@change
def the_middle_of_a_chain_of_links_is_retargeted(root):
    write(root / "v1/top.h", ONE)
    write(root / "v2/top.h", TWO)
    (root / "links").mkdir()
    (root / "links/current").symlink_to("../v1")
    (root / "late").symlink_to(root / "links/current")
    yield
    relink(root / "links/current", "../v2")


@change
def a_dangling_link_gets_its_target(root):
    nested(root)
    (root / "early").mkdir()
    (root / "early/top.h").symlink_to("../far/away.h")
    yield
    write(root / "far/away.h", TWO)


@change
def dot_dot_leads_out_of_a_link(root):
    write(root / "real/inner/top.h", '#include "../value.h"\n')
    write(root / "real/value.h", ONE)
    write(root / "value.h", ONE)
    (root / "late").symlink_to("real/inner")
    yield
    write(root / "real/value.h", TWO)


def included_twice(root, first, second):
    """Returns the paths of a.h and b.h, which top.h includes. Only a.h is written.

    V is `first` if #pragma once takes b.h for the same file as a.h, and otherwise `second`.
    """
    write(root / "late/top.h", '#include "a.h"\n#include "b.h"\n')
    text = (
        f"#pragma once\n#ifndef V\n#define V {first}\n#else\n#undef V\n#define V {second}\n#endif\n"
    )
    return write(root / "late/a.h", text), root / "late/b.h"


@change
def a_link_becomes_a_copy(root):
    a, b = included_twice(root, 1, 2)
    b.hardlink_to(a)
    yield
    b.unlink()
    shutil.copy2(a, b)


@change
def a_copy_becomes_a_link(root):
    a, b = included_twice(root, 2, 1)
    shutil.copy2(a, b)
    yield
    b.unlink()
    b.symlink_to(a)
