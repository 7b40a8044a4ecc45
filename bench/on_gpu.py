"""Whole programs on a real GPU, with warmjit and with the frameworks' and the driver's own caches.

    PYTHONPATH=tests/gpu python bench/on_gpu.py build/bin/warmjit ROUNDS [PROGRAM]...

The programs are those of tests/gpu/programs. Each figure is the median wall time of ROUNDS
processes, and the columns take turns.
"""

import contextlib
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from node import NAMES, Node

# What is cached as each run starts.
COLUMNS = (
    "Alone: nothing",
    "Alone: the driver's cache",
    "Alone: the driver's and the framework's",
    "warmjit: nothing",
    "warmjit: its own cache",
    "warmjit: every cache",
)
COLUMNS_AFTER_AN_EDIT = ("Alone", "warmjit, WARMJIT_AHEAD=0", "warmjit")


@contextlib.contextmanager
def new_node(warmjit: Path) -> Iterator[Node]:
    with tempfile.TemporaryDirectory() as place:
        node = Node(warmjit, Path(place))
        try:
            yield node
        finally:
            node.command("stop")


def time_each_state(node: Node, name: str) -> Iterator[float]:
    yield node.run_alone(name).seconds
    node.empty(node.own)
    yield node.run_alone(name).seconds
    yield node.run_alone(name).seconds
    node.empty(node.own, node.driver_cache)
    yield node.run_served(name).seconds
    node.empty(node.own, node.driver_cache)
    yield node.run_served(name).seconds
    yield node.run_served(name).seconds


def time_an_edit(node: Node, name: str) -> Iterator[float]:
    """CuPy's own cache is emptied for the first run, since that cache would not see the edit."""
    node.run_alone(name, GAIN="3")
    node.run_served(name, GAIN="3")
    node.empty(node.own)
    yield node.run_alone(name, GAIN="5").seconds
    node.command("stop")
    yield node.run_served(name, GAIN="5", WARMJIT_AHEAD="0").seconds
    node.command("stop")
    yield node.run_served(name, GAIN="7").seconds


def print_table(
    columns: tuple[str, ...], names: list[str], time_row: Callable[[Node, str], Iterator[float]]
) -> None:
    print("| Program |", " | ".join(columns), "|")
    for name in names:
        rounds = []
        for _ in range(int(sys.argv[2])):
            with new_node(Path(sys.argv[1]).resolve()) as node:
                rounds.append(list(time_row(node, name)))
        medians = (f"{statistics.median(times):.2f} s" for times in zip(*rounds, strict=True))
        print("|", " | ".join([name, *medians]), "|", flush=True)


print_table(COLUMNS, sys.argv[3:] or NAMES, time_each_state)
print_table(COLUMNS_AFTER_AN_EDIT, ["cupy_header"], time_an_edit)
