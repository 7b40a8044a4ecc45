"""Random projects for nvcc: a source, its headers, a command line, and changes to each."""

import os
import shutil
from pathlib import Path

from harness import write

STEMS = ("k", "my kernel", "a.b", "kernel_1-x")
PROJECT_NAMES = ("src", "My Project", "build-20261230", "Solver_v2x", "gemm_1798857587123")
# Each language's modes, with the quick modes repeated to be chosen more often.
MODES = {
    ".cu": ["-ptx"] * 5 + ["-cubin"] * 4 + ["-fatbin", "-c", "-dc"],
    ".cpp": ["-c"],
    ".c": ["-c"],
}
OPTIONS = (
    ["-O2"],
    ["-DEXTRA=7"],
    ["-D", "EXTRA=9", "-UOTHER"],
    ["-arch=sm_80"],
    ["--use_fast_math"],
    ["-w"],
    ["-Xcompiler", "-fPIC,-Wall"],
    ["-Xptxas=-O1"],
    ["-frandom-seed=3"],
    ["-MD"],
    ["-MMD", "-MP"],
    ["-MD", "-MF", "{out}/deps", "-MT", "a target"],
)
DEBUG_OPTIONS = (["-lineinfo"], ["-G"], ["-g"])
VARIABLES = (
    {"CPATH": "{root}/late"},
    {"NVCC_APPEND_FLAGS": "-DEXTRA=11"},
    {"LC_ALL": "C.UTF-8"},
    {"LANG": "de_DE.UTF-8"},
    {"DEPENDENCIES_OUTPUT": "{out}/appended"},
)
# Search paths, in which {tools} has the directories that Comparison makes.
SEARCHES = (
    {},
    {"PATH": "{tools}/empty:{path}"},
    {"PATH": "{path}:{tools}/compiler"},
    {"PATH": "{tools}/absent::{tools}/compiler:{path}"},
    {"LD_LIBRARY_PATH": "{tools}/empty:{tools}/absent"},
    {"LD_LIBRARY_PATH": "{tools}/empty:{tools}/library", "PATH": "{tools}/library:{path}"},
)
# The names of links to the toolkit. GCC prefers a system header's real path if that is shorter.
TOOLKIT_LINKS = ("t", "a-link-with-a-name-that-is-longer-than-the-real-path")
# Each entry adds a term to the value that the source computes.
TERMS = (
    "sizeof(__FILE__)",
    "sizeof(__FILE_NAME__)",
    "WHERE[sizeof(WHERE) / 2]",
    "SYSTEM_WHERE_SIZE",
    "__COUNTER__",
    "__LINE__",
)
FAULTS = ("what;", '#include "absent.h"', "#warning look", 'asm("zork");')
DEVICE_PARTS = (
    "__global__ void kernel(int *p) { *p = VALUE; }",
    "__global__ void checked(int *p) { assert(*p == VALUE); }",
    "template <class T> __global__ void each(T *p) { *p = VALUE; }\n"
    "template __global__ void each(int *);",
    "namespace { __global__ void hidden(int *p) { *p = VALUE; } }\n"
    "static void *volatile kept = (void *)hidden;",
    "__global__ void idle() { int unused; }",
    '__global__ void wrong() { asm("zork;"); }',
)
SYSTEM_HEADER = "#define S {}\nenum {{ SYSTEM_WHERE_SIZE = sizeof(__FILE__) }};\n"
ONCE = "#pragma once\n+100\n"


class Project:
    """Everything lies below `root`. Outputs go to `out`, or to the working directory."""

    EXTENSIONS = (".cu",) * 5 + (".cpp",) * 4 + (".c",)

    def __init__(self, root, tools, generator):
        self.root, self.tools, self.random = root, tools, generator
        self.out = root / "out"
        self.out.mkdir(parents=True)
        self.extension = generator.choice(self.EXTENSIONS)
        self.mode = generator.choice(MODES[self.extension])
        self.makes_object = self.mode in ("-c", "-dc")
        self.in_scratch = generator.random() < 0.3
        self.file_name = generator.choice(STEMS) + self.extension
        self.text = self._make_text()
        self._write_headers()
        self._place_source()
        self.spelling = generator.choice(["absolute", "from the root", "inside", "./inside"])
        self.output_name = generator.choice([None, "result", "x.y.z", "a b.o"])
        self._choose_options()
        self.change_search_paths()
        self.change_toolkit_spelling()

    def _make_includes(self):
        chance = self.random.random
        return [
            "#include <assert.h>\n#include <stdio.h>\n#include <h.h>\n#include <system.h>",
            "#ifndef EXTRA\n#define EXTRA 0\n#endif",
            "#ifndef SITE\n#define SITE 5\n#endif",
            '#if __has_include("beside.h")\n#include "beside.h"\n#endif' * (chance() < 0.5),
            '#if __has_include("../optional.h")\n#include "../optional.h"\n#endif'
            * (chance() < 0.2),
            "enum { TWINS = 0\n#include <one/once.h>\n#include <two/once.h>\n};",
        ]

    def _make_value(self, *terms):
        return f"#define VALUE ((int)({' + '.join(['H + S + TWINS + EXTRA + SITE', *terms])}))"

    def _make_report(self):
        """The host side has no external definition, unless a kernel adds a stub."""
        where = self.random.choice(['""', '""', "WHERE", "__builtin_FILE()"])
        report = f'printf("%d %s\\n", VALUE, {where});'
        return f"__attribute__((constructor)) static void report(void) {{ {report} }}"

    def _make_text(self):
        terms = self.random.sample(TERMS, self.random.choice([0, 0, 1, 2]))
        lines = [*self._make_includes(), self._make_value(*terms)]
        if self.extension == ".cu":
            weights = [6, 2, 3, 3, 1, 0.3]
            lines += dict.fromkeys(self.random.choices(DEVICE_PARTS, weights, k=2))
        if self.makes_object:
            lines.append(self._make_report())
        if self.random.random() < 0.1:
            lines.append(self.random.choice(FAULTS))
        return "\n".join(lines) + "\n"

    def _write_headers(self):
        self._write_own_header(self.root / "include/h.h")
        for twin in ("one", "two"):
            os.utime(write(self.root / f"include/{twin}/once.h", ONCE), (1000, 1000))
        first = write(self.root / "v1/system.h", SYSTEM_HEADER.format(1))
        (self.root / "v22").mkdir()
        (self.root / "v22/system.h").hardlink_to(first)
        (self.root / "current_version").symlink_to("v1")

    def _write_own_header(self, path):
        write(path, f"#define H {self.random.randrange(3)}\n#define WHERE __FILE__\n")

    def _place_source(self):
        name = self.random.choice(PROJECT_NAMES)
        if self.in_scratch or self.random.random() < 0.3:
            name += f"{self.random.getrandbits(64):x}"
        self.directory = self.root / name
        self.directory.mkdir(mode=0o700 if self.in_scratch else 0o755, exist_ok=True)
        self.source = write(self.directory / self.file_name, self.text)

    def _choose_options(self):
        chosen = self.random.sample(OPTIONS[:-3], self.random.randrange(3))
        chosen += self.random.sample(OPTIONS[-3:], self.random.randrange(2))
        # Line information of a source in a scratch directory is meant to have the stand-in.
        if not self.in_scratch and self.random.random() < 0.3:
            chosen.append(self.random.choice(DEBUG_OPTIONS))
        if self.mode in ("-ptx", "-cubin", "-fatbin") and self.random.random() < 0.2:
            chosen.append(["-rdc=true"])
        if self.mode not in ("-ptx", "-cubin") and self.extension == ".cu":
            chosen.append(["--no-compress"])  # so that the test can find the process id
        if self.random.random() < 0.3:
            chosen.append([self.random.choice(["-I{source}", "-I{source}-include"])])
        self.options = [word for option in chosen for word in option]
        self.relative_includes = self.random.random() < 0.3
        self.variables = self.random.choice([{}] * 15 + list(VARIABLES))

    @property
    def cwd(self):
        return self.directory if "inside" in self.spelling else self.root

    def _fill(self, word):
        places = {"root": self.root, "out": self.out, "source": self.directory, "tools": self.tools}
        return word.format(**places, path=os.environ["PATH"])

    def environment(self):
        return {name: self._fill(value) for name, value in (self.variables | self.searches).items()}

    def arguments(self, output=None):
        top = Path(os.path.relpath(self.root, self.cwd)) if self.relative_includes else self.root
        source = {
            "absolute": str(self.source),
            "from the root": str(self.source.relative_to(self.root)),
            "inside": self.file_name,
            "./inside": f"./{self.file_name}",
        }[self.spelling]
        words = [self.mode, *map(self._fill, self.options), f"-I{top}/early", f"-I{top}/include"]
        words += ["-isystem", f"{top}/current_version", source]
        if output or self.output_name:
            words += ["-o", str(output or self.output())]
        return words

    def output(self):
        if self.output_name:
            return self.out / self.output_name
        extension = ".o" if self.makes_object else "." + self.mode[1:]
        return self.cwd / (self.source.stem + extension)

    def change(self):
        """Makes a random change, which may be no change, and returns the change's name."""
        changes = [name for name in dir(self) if name.startswith("change_")]
        name = self.random.choice([*changes, "change_directory", "change_file_name", None, None])
        if name:
            getattr(self, name)()
        return name

    def change_header(self):
        self._write_own_header(self.root / "include/h.h")

    def change_shadowing_header(self):
        place = self.random.choice([self.root / "early", Path(f"{self.directory}-include")])
        if place.exists():
            shutil.rmtree(place)
        else:
            self._write_own_header(place / "h.h")

    def change_optional_header(self):
        write(self.root / "optional.h", f"#undef H\n#define H {self.random.randrange(10, 12)}\n")

    def change_time_of_twin(self):
        twin = self.root / f"include/{self.random.choice(['one', 'two'])}/once.h"
        moment = self.random.choice([1000, 1000.5, 2000])
        os.utime(twin, (moment, moment))

    def change_system_link(self):
        link = self.root / "current_version"
        target = "v22" if os.readlink(link) == "v1" else "v1"
        link.unlink()
        link.symlink_to(target)

    def change_system_header(self):
        header = self.root / self.random.choice(["v1", "v22"]) / "system.h"
        header.unlink()
        write(header, SYSTEM_HEADER.format(self.random.randrange(1, 3)))

    def change_directory(self):
        self._place_source()

    def change_file_name(self):
        stem = self.random.choice([*STEMS, f"tmp{self.random.getrandbits(32):x}"])
        self.file_name = stem + self.extension
        self.source = self.source.rename(self.directory / self.file_name)

    def change_neighbour(self):
        write(self.directory / "beside.h", f"#undef H\n#define H {self.random.randrange(20, 22)}\n")

    def change_search_paths(self):
        self.searches = self.random.choice(SEARCHES)

    def change_toolkit_spelling(self):
        self.toolkit_link = self.random.choice([None, *TOOLKIT_LINKS])

    def change_output_name(self):
        self.output_name = self.random.choice([None, "other", "absent/result"])
