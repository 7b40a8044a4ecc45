"""Tests that after random changes to headers, the answer is that of the compiler called directly.

Two nodes share random trees of headers, a remote cache and bundles. The trees are changed in turn,
so that in a long run each tree's timestamps grow old enough for the daemon to trust. `make soak`
runs this at length. SOAK_EDITS is the total number of changes, and SEED seeds the choice of
changes.
"""

import itertools
import os
import random
import time
from collections import Counter

import modes
import pytest
from conftest import RELEASES
from harness import SETTLING_SECONDS, Warmjit, kernel, sibling, until
from tree import SEARCHED, Tree
from wire import RefusedError

SEED = int(os.environ.get("SEED", "1"))
EDITS = int(os.environ.get("SOAK_EDITS", "280"))
EDITS_FOR_EACH_TREE = 20
TREE_LIMIT = 24
# Ways to name a directory of the tree.
BASES = ("", "./", "{}/", "/dev/..{}/")
# The first #include can be in a snapshot. The second follows the snapshot, and may reach the same
# headers again.
INCLUDES = "#include <a.h>\n__device__ int between;\n#include <b.h>"


class Subject:
    """A tree of headers, and the kernels that are compiled against the tree."""

    def __init__(self, root, generator, nvrtc):
        self.tree = Tree(root, generator)
        base = generator.choice(BASES).format(root)
        quick = ["--minimal"] * (nvrtc.version >= (12, 4))
        options = ("-arch=compute_80", *quick, *(f"-I{base}{name}" for name in SEARCHED))
        self.requests = [kernel(value, INCLUDES, options=options, cwd=root) for value in range(2)]
        self.expected = {}  # the direct compiler's answers since the tree last changed

    def change(self):
        self.tree.change()
        self.expected.clear()

    def has_an_unreadable_path(self):
        """Returns whether reading some path in the tree fails with an error other than absence.

        The daemon tells the client to compile by itself when a compile meets such a path.
        """
        for top, *names in os.walk(self.tree.root):
            for name in itertools.chain(*names):
                try:
                    os.stat(os.path.join(top, name))
                except (FileNotFoundError, NotADirectoryError):
                    pass
                except OSError:  # a loop of links
                    return True
        return self.tree.denied is not None


class Cluster:
    def __init__(self, nodes, nvrtc, redis, generator):
        self.nodes, self.nvrtc, self.redis, self.random = nodes, nvrtc, redis, generator
        self.bundle = nodes[0].directory / "shared.wjb"
        self.outcomes = Counter()
        self._tags = itertools.count()

    def check(self, node, subject, request):
        sharing = self.random.choice(
            [{}, {"remote": self.redis.url}, {"bundles": [str(self.bundle)]}]
        )
        story = "\n".join(subject.tree.history[-200:])
        try:
            answer = node.compile(request, **sharing)
        except RefusedError as refusal:
            assert refusal.kind == "handback" and subject.has_an_unreadable_path(), story
            self.outcomes["handed back"] += 1
            return
        if request not in subject.expected:
            with modes.heeded():
                subject.expected[request] = self.nvrtc.compile(request)
        assert answer == subject.expected[request], story
        self.outcomes[answer.cache] += 1

    def check_new_kernels(self, node, subject, count):
        """Checks `count` new kernels. Two in a row are enough to take a snapshot and use it."""
        for _ in range(count):
            self.check(node, subject, sibling(subject.requests[0], next(self._tags)))

    def visit(self, subject, edits):
        node, other = self.random.sample(self.nodes, 2)
        request = self.random.choice(subject.requests)
        if self.random.random() < 0.2:
            self.check_new_kernels(node, subject, 3)
        for known in subject.requests:
            if known in subject.expected:
                self.check(node, subject, known)
        for _ in range(edits):
            subject.change()
        self.check(node, subject, request)
        self.check(other, subject, request)
        self.outcomes["edits"] += edits

        event = self.random.random()
        if event < 0.02:
            node.stop()
        elif event < 0.06 and node.stats()["entries"]:
            node.ask("export", {"path": str(self.bundle)})
            other.ask("gc", {"max_size": 0})

    def counter(self, name):
        return sum(node.stats()[name] for node in self.nodes)

    def check_that_entries_travel(self, subject):
        """Checks a hit from the remote cache and from a bundle, which a short run might miss."""
        first, second = self.nodes
        request = sibling(subject.requests[0], "travels")
        stores = first.stats()["remote_stores"]
        first.compile(request, remote=self.redis.url)
        until(lambda: first.stats()["remote_stores"] > stores)
        first.ask("export", {"path": str(self.bundle)})
        for sharing in ({"remote": self.redis.url}, {"bundles": [str(self.bundle)]}):
            second.ask("gc", {"max_size": 0})
            answer = second.compile(request, **sharing)
            assert (answer.cache, answer) == ("hit", self.nvrtc.compile(request))


@pytest.fixture
def nodes(build, tmp_path, nvrtc):
    """Two nodes: one learns of changes from inotify, and the other checks files, as on NFS."""
    made = []
    for watch in (1, 0):
        (tmp_path / f"node{watch}").mkdir()
        made.append(Warmjit(build, tmp_path / f"node{watch}", nvrtc.path, WATCH=watch))
        made[-1].launcher = modes.LAUNCHER
    yield made
    for node in made:
        node.close()


def test_random_changes(nodes, nvrtc, redis, tmp_path):
    generator = random.Random(f"{SEED} {nvrtc.version}")
    edits = -(-EDITS // len(RELEASES))
    count = min(edits // EDITS_FOR_EACH_TREE + 1, TREE_LIMIT)
    subjects = [Subject(tmp_path / f"tree{i}", generator, nvrtc) for i in range(count)]
    time.sleep(SETTLING_SECONDS)

    cluster = Cluster(nodes, nvrtc, redis, generator)
    cluster.check_that_entries_travel(subjects[0])
    for node in nodes:
        node.await_self_test()
        cluster.check_new_kernels(node, subjects[0], 3)
    for subject in itertools.cycle(subjects):
        if cluster.outcomes["edits"] >= edits:
            break
        cluster.visit(subject, generator.choice([1, 1, 3]))

    used = {
        name: cluster.counter(name)
        for name in ("snapshot_uses", "bundle_entries", "remote_entries")
    }
    print(f"\nNVRTC {nvrtc.version}, seed {SEED}: {dict(cluster.outcomes)}, {used}")
    assert cluster.outcomes["hit"] and cluster.outcomes["miss"]
    assert used["snapshot_uses"]
