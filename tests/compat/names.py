"""Lists the public names of a build (symbols, flags, settings and so on) for names.txt."""

import os
import re
import shutil
import sys

from harness import ROOT, run, setting_names

PYTHON_NAMES = """
import inspect, typing, warmjit
from warmjit._views import _Fields

for name in warmjit.__all__:
    item = getattr(warmjit, name)
    print(name)
    for value in typing.get_args(item):
        print(name, "has", value)
    if inspect.isclass(item) and issubclass(item, Exception):
        for base in item.__mro__[1:-2]:
            print(name, "is", base.__name__)
        for attribute in vars(item("")):
            print(f"{name}.{attribute}")
    elif inspect.isclass(item) or inspect.isfunction(item):
        for place, p in enumerate(inspect.signature(item).parameters.values()):
            where = f" at {place}" if p.kind == p.POSITIONAL_OR_KEYWORD else ""
            for keyword in _Fields.__annotations__ if p.kind == p.VAR_KEYWORD else [p.name]:
                optional = p.kind == p.VAR_KEYWORD or p.default is not p.empty
                print(f"{name}({keyword}){where}")
                if optional:
                    print(f"{name}({keyword}) is optional")
"""


def header():
    return re.sub(r"/\*.*?\*/", "", (ROOT / "include/warmjit/warmjit.h").read_text(), flags=re.S)


def prototypes():
    return [" ".join(text.split()) for text in re.findall(r"^WJ_API ([^;]*;)", header(), re.M)]


def constants():
    return re.findall(r"\b(WJ_\w+)(?: = | \()(-?\d+)", header())


def symbols(build):
    listing = run("nm", "-D", "--defined-only", build / "lib/libwarmjit.so.1")
    return re.findall(r" [B-Z] (\S+)", listing)


def flags(warmjit):
    """Returns {command: {flag: whether the flag takes a value}}.

    The flags are read from the completion script, which is generated from getopt's table.
    """
    found = {}
    script = warmjit.run("completion", "fish").stdout
    for command, kind, name, valued in re.findall(r"_is (\w+)' -([sl]) (\S+)( -r)?", script):
        found.setdefault(command, {})[("-" if kind == "s" else "--") + name] = bool(valued)
    return found


def python_names(warmjit, build):
    package = warmjit.directory / "python/warmjit"
    if not package.exists():
        shutil.copytree(ROOT / "client/python/warmjit", package)
        os.symlink(build / "lib", package / "lib")
    env = warmjit.env | warmjit.shim_env
    return run(sys.executable, "-c", PYTHON_NAMES, cwd=package.parent, env=env).splitlines()


def current(warmjit, build):
    settings = setting_names()
    metrics = warmjit.run("stats", "--prometheus").stdout
    return [
        *(f"symbol {name}" for name in symbols(build)),
        *(f"prototype {text}" for text in prototypes()),
        *(f"constant {name} == {value}" for name, value in constants()),
        *(
            f"command {command} {flag}{' VALUE' * valued}"
            for command, table in flags(warmjit).items()
            for flag, valued in table.items()
        ),
        *(f"variable WARMJIT_{name}" for name in settings),
        *(f"counter {name}" for name in warmjit.json("stats")),
        *(f"metric {text}" for text in re.findall("^# TYPE (.*)", metrics, re.M)),
        *(f"python {name}" for name in python_names(warmjit, build)),
    ]
