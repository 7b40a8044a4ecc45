"""Tests that with predictions under way, every answer is that of the compiler called directly.

A program runs again and again on two nodes that share a directory. Between runs and in the middle
of runs, its headers, target, tree and order change at random. SOAK_AHEAD_RUNS is the number of
runs, and SEED seeds the changes.
"""

import os
import random

from driven_program import Program
from harness import kernel, write

SEED = int(os.environ.get("SEED", "1"))
RUNS = int(os.environ.get("SOAK_AHEAD_RUNS", "14"))
KERNELS = 6
HEADERS = ("first/a.h", "second/a.h", "second/b.h", "own/c.h")


class Project:
    def __init__(self, root, generator):
        self.root, self.generator = root, generator
        self.arch, self.in_memory = 80, 0
        self.order = list(range(KERNELS))
        self.move()

    def edit(self, name=None):
        name = name or self.generator.choice(HEADERS)
        value = self.generator.choice([*range(1000, 1020), "undeclared"])
        write(self.tree / name, f"#define {name[-3].upper()} {value}\n")

    def unshadow(self):
        (self.tree / "first/a.h").unlink(missing_ok=True)

    def move(self):
        self.tree = self.root / f"tree{self.generator.randrange(3)}"
        for name in HEADERS[1:]:
            self.edit(name)

    def retarget(self):
        self.arch = self.generator.choice([75, 80, 86, 89, 90])

    def edit_in_memory(self):
        self.in_memory += 1

    def reorder(self):
        self.order = self.generator.sample(range(KERNELS + 2), KERNELS)

    def change(self):
        changes = [self.unshadow, self.move, self.retarget, self.edit_in_memory, self.reorder]
        self.generator.choice(changes + [self.edit] * 3)()

    def request(self, number):
        includes = ["<a.h>", "<b.h>", f'"{self.tree}/own/c.h"', '"m.h"']
        used = [0, 1 + number % 3]
        prefix = "".join(f"#include {includes[i]}\n" for i in used)
        value = " + ".join([str(number), *("ABCM"[i] for i in used)])
        options = (f"-I{self.tree}/first", "-Isecond", f"-arch=compute_{self.arch}", "--minimal")
        headers = (("m.h", f"#define M {self.in_memory}\n"),)
        return kernel(value, prefix, options=options, headers=headers, cwd=self.tree)


def test_random_changes_between_and_during_runs(warmjit, node, installed, tmp_path):
    generator = random.Random(SEED)
    project = Project(tmp_path, generator)
    (tmp_path / "store").mkdir(mode=0o700)
    nodes = [node(JOBS=3), node(JOBS=2)]
    for _ in range(RUNS):
        fields = {"remote": f"file://{tmp_path}/store"}
        if generator.random() < 0.3:
            fields["base_dirs"] = [str(project.tree)]
        with Program(generator.choice(nodes), **fields) as program:
            for number in project.order:
                if generator.random() < 0.08:
                    project.change()
                request = project.request(number)
                assert program.compile(request) == installed.compile(request)
        if generator.random() < 0.1:
            generator.choice(nodes).stop()
        project.change()
    used = sum(each.stats()["ahead_used"] for each in nodes)
    print(f"{RUNS * KERNELS} answers, of which {used} were compiled ahead")
    assert used > 0
