"""Runs real frameworks on a GPU, without warmjit and under `warmjit run`. run.sh runs this file."""

import importlib.util
import os
from pathlib import Path

import pytest
from node import NAMES, Node

pytestmark = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="no NVIDIA GPU")


def need_framework_of(name):
    framework = name.partition("_")[0]
    if not importlib.util.find_spec(framework):
        pytest.skip(f"{framework} is not installed")


@pytest.fixture
def node(tmp_path):
    instance = Node(Path(os.environ["BUILD"]) / "bin/warmjit", tmp_path)
    yield instance
    print(instance.command("explain", "--limit", "8"))
    instance.command("stop")


@pytest.mark.parametrize("name", NAMES)
def test_the_numbers_are_the_same_and_a_second_run_compiles_nothing(node, name):
    need_framework_of(name)
    alone = node.run_alone(name)
    assert alone.printed
    compiles = []
    for _ in range(2):
        node.empty(node.own, node.driver_cache)
        served = node.run_served(name)
        print(f"{served.seconds:.1f} s, against {alone.seconds:.1f} s alone\n{served.errors}")
        assert served.printed == alone.printed
        compiles.append(node.stats()["compiles"])
    assert compiles[1] == compiles[0] > 0


@pytest.mark.parametrize("name", ["cupy_raw", "cupy_header"])
def test_an_edited_header_changes_the_numbers(node, name):
    need_framework_of(name)
    before = node.run_served(name, GAIN="3")
    assert node.run_served(name, GAIN="5").printed != before.printed
    assert node.stats()["ahead_used"] > 0
