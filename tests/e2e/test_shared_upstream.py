"""WARMJIT_UPSTREAM: a store that is read after the remote cache, and never written."""

import pytest
from harness import kernel, write
from stores import SharedDirectory

COMPILE = ("compile", "k.cu", "--arch", "compute_80")


def test_the_upstream_is_read_after_the_remote_cache(warmjit, node, remote, tmp_path):
    own = SharedDirectory(tmp_path / "own")
    for value in (1, 2):
        warmjit.compile(kernel(value), remote=remote.url)
    node().compile(kernel(2), remote=own.url)
    before = sorted(remote.entries())
    for value, outcome, origin in ((1, "hit", "upstream"), (2, "hit", "remote")):
        user = node()
        assert user.compile(kernel(value), remote=own.url, upstream=remote.url).cache == outcome
        assert [entry["origin"] for entry in user.json("ls")] == [origin]
    assert user.compile(kernel(3), remote=own.url, upstream=remote.url).cache == "miss"
    assert (own.count(), sorted(remote.entries())) == (2, before)


def test_a_damaged_entry_stays_in_the_upstream(warmjit, node, remote):
    warmjit.compile(kernel(1), remote=remote.url)
    remote.damage()
    before = remote.entries()
    user = node()
    assert user.compile(kernel(1), upstream=remote.url).cache == "miss"
    user.stop()
    assert remote.entries() == before


def test_a_condemned_result_is_neither_served_nor_withdrawn(warmjit, node, remote):
    warmjit.compile(kernel(1), remote=remote.url)
    user = node()
    with user.send(kernel(1), upstream=remote.url, verifies=True) as connection:
        receipt = connection.reply()["receipt"]
    user.ask("condemn", {"receipt": receipt})
    assert user.compile(kernel(1), upstream=remote.url).cache == "miss"
    user.stop()
    assert remote.count() == 1


def test_the_variable_works_without_a_remote_cache(warmjit, node, tmp_path):
    site = f"file://{tmp_path}/site"
    user = node(REMOTE="none", UPSTREAM=site)
    write(tmp_path / "k.cu", kernel(1).source)
    warmjit.run(*COMPILE, env={"WARMJIT_REMOTE": site, "WARMJIT_UPSTREAM": "none"})
    assert user.json(*COMPILE, cwd=tmp_path)["cache"] == "hit"
    (tmp_path / "site").chmod(0o777)
    said = user.run(*COMPILE, "-DOTHER", cwd=tmp_path).stderr
    assert "doing without the upstream cache" in said and "anyone may write" in said


@pytest.mark.parametrize("url", ["/site", "file://site"])
def test_a_malformed_address_names_the_variable(warmjit, tmp_path, url):
    write(tmp_path / "k.cu", kernel(1).source)
    said = warmjit.run(*COMPILE, env={"WARMJIT_UPSTREAM": url}, status=2).stderr
    assert "WARMJIT_UPSTREAM" in said and "file:///DIRECTORY" in said
