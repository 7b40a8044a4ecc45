"""Includes go one way: down the layers of docs/internals.md, and never round in a circle."""

import graphlib
import re
from pathlib import PurePath

import pytest
from harness import ROOT

# What each folder is built on. It may also include whatever those may.
BELOW = {
    "common": [],
    "protocol": ["common"],
    "rewrite": ["common"],
    "client/lib": ["protocol"],
    "client/program": ["client/lib"],
    "client/cli": ["client/program", "rewrite"],
    "client/shim": ["client/program"],
    "server/base": ["protocol"],
    "server/manifest": ["server/base", "rewrite"],
    "server/cache": ["server/manifest"],
    "server/share": ["server/cache"],
    "server/snapshot/prefix": ["server/base", "rewrite"],
    "server/toolchain": ["server/cache"],
    "server/snapshot": ["server/toolchain", "server/snapshot/prefix"],
    "server/runners": ["server/snapshot"],
    "server/jobs": ["server/share", "server/runners"],
    "server/history": ["server/manifest"],
    "server/daemon": ["server/jobs", "server/history"],
    "server/worker/memory": ["server/base"],
    "server/worker/trace": ["server/manifest", "server/worker/memory"],
    "server/worker/compilers": ["server/worker/trace", "server/snapshot/prefix"],
    "server/worker/tools": ["server/worker/compilers"],
    "server/worker/snapshot": ["server/worker/compilers"],
    "server/worker": ["server/worker/tools", "server/worker/snapshot"],
}


def layer_of(path):
    return next((str(up) for up in PurePath(path).parents if str(up) in BELOW), None)


def reach_of(layer):
    return {layer}.union(*(reach_of(lower) for lower in BELOW[layer]))


def faults(includes):
    """Of a map from each file to those that it includes. A .c and its .h count as one module."""
    found = []
    modules = graphlib.TopologicalSorter()
    for path, headers in includes.items():
        if not layer_of(path):
            found.append(f"{path} is in no layer")
            continue
        allowed = reach_of(layer_of(path))
        found += [f"{path} includes {name}" for name in headers if layer_of(name) not in allowed]
        modules.add(path[:-2], *{name[:-2] for name in headers} - {path[:-2]})
    try:
        modules.prepare()
    except graphlib.CycleError as error:
        found.append("a cycle: " + ", ".join(sorted(set(error.args[1]))))
    return found


def test_includes_go_one_way():
    includes = {
        str(path.relative_to(ROOT)): re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
        for top in {layer.split("/")[0] for layer in BELOW}
        for path in (ROOT / top).rglob("*.[ch]")
    }
    assert {layer_of(path) for path in includes} >= set(BELOW)
    assert faults(includes) == []


@pytest.mark.parametrize(
    ("includes", "fault"),
    [
        ({"server/cache/a.c": ["server/jobs/b.h"]}, "server/cache/a.c includes server/jobs/b.h"),
        (
            {"server/worker/a.c": ["server/cache/b.h"]},
            "server/worker/a.c includes server/cache/b.h",
        ),
        ({"server/new/a.c": []}, "server/new/a.c is in no layer"),
        (
            {"common/a.c": ["common/b.h"], "common/b.c": ["common/a.h"]},
            "a cycle: common/a, common/b",
        ),
    ],
)
def test_the_check_finds_each_kind_of_fault(includes, fault):
    assert faults(includes) == [fault]
