"""Tests that a remote cache or a bundle contains no source and no environment variable's value."""

import hashlib
import re
import struct

import msgpack
import pytest
from earlier_releases import ZSTD, rewrite_manifests, through
from harness import kernel, until, write
from nvcc import NVCC
from stores import SharedDirectory

SECRET = re.compile(rb"SECRET\w*")
HIDES_G = """__device__ int SECRET_function() { return 1; }
#ifdef WITH_G
__device__ int g() { return 2; }
#endif
__global__ void k(int *p) { *p = g(); }
"""


def opened(frames):
    return b"".join(through(ZSTD.ZSTD_decompress, frame) for frame in frames)


def contents_of(bundle):
    """Returns the bundle's blocks, decompressed; see server/share/bundle_format.h."""
    data = bundle.read_bytes()
    count, _, index = struct.unpack_from("<IQQ", data, 20)
    places = [struct.unpack_from("<QQ", data, index + 48 * i) for i in range(count)]
    return opened(data[offset : offset + size] for offset, size in places)


def test_the_hints_after_a_failed_compile_publish_no_source(warmjit, remote, tmp_path):
    write(tmp_path / "k.cu", HIDES_G)
    warmjit.set(REMOTE=remote.url)
    line = ("k.cu", "--arch", "sm_80")
    assert "try -DWITH_G" in warmjit.run("compile", *line, status=1).stderr
    warmjit.run("run", "--record", "recording", warmjit.program, "expand", *line)
    warmjit.compile(kernel(1), remote=remote.url)
    assert warmjit.stats()["entries"] > 2

    warmjit.run("warm", "recording")
    assert warmjit.json("export", "all.wjb")["entries"] == 1
    assert "no kernel" in warmjit.run("export", "for.wjb", "--for", "recording", status=2).stderr
    warmjit.stop()
    assert remote.count() == 1
    assert not SECRET.findall(opened(remote.entries()) + contents_of(tmp_path / "all.wjb"))


def as_release_two_stored_it(warmjit, variables):
    """Rewrites each stored manifest to hold the values of `variables`, as in release 0.2."""

    def value_of(reference):
        index, offset, size = map(int, reference.groups())
        return variables[index][offset : offset + size].encode()

    def revealed(item):
        if isinstance(item, list):
            return [revealed(part) for part in item]
        if isinstance(item, bytes):
            return re.sub(rb"\0variable (\d+) (\d+) (\d+)\0", value_of, item)
        return item

    def rewrite(manifest):
        manifest = msgpack.packb(revealed(msgpack.unpackb(manifest)))
        assert SECRET.search(manifest)
        return manifest

    rewrite_manifests(warmjit, rewrite)


@pytest.mark.parametrize(
    ("remote", "is_old"),
    [("redis", False), ("directory", True)],
    indirect=["remote"],
    ids=["new", "stored by 0.2"],
)
def test_no_route_out_has_a_value_and_each_still_hits(
    warmjit, node, remote, hiprtc, tmp_path, is_old
):
    warmjit.library = hiprtc
    early = tmp_path / "SECRET_headers"
    write(early / "v.h", "#define V 1\n")
    variables = [f"CPATH=/opt/SECRET_missing:{early}", "HIPRTC_TOKEN=SECRET_token"]
    request = kernel(
        "V",
        "#if !__has_include(<never.h>)\n#include <v.h>\n#endif",
        options=("--offload-arch=gfx90a",),
    )
    fields = {"environment": variables}
    expected = warmjit.compile(request, **fields)
    assert expected.status == 0
    if is_old:
        as_release_two_stored_it(warmjit, variables)

    assert warmjit.compile(request, remote=remote.url, background=True, **fields).cache == "hit"
    warmjit.run("export", "first.wjb")
    until(remote.count)
    importer = node()
    importer.run("import", "first.wjb")
    importer.run("export", "second.wjb")
    first, second = (contents_of(tmp_path / f"{name}.wjb") for name in ("first", "second"))
    assert first == second
    for contents in (first, opened(remote.entries())):
        assert b"HIPRTC_TOKEN" in contents and b"/never.h" in contents
        assert not SECRET.findall(contents)
        # With the source's digest, a reader could test guesses against the key.
        assert hashlib.sha256(request.source.encode()).digest() not in contents

    readers = [
        (importer, {}),
        (node(), {"remote": remote.url}),
        (node(), {"bundles": [f"{tmp_path}/second.wjb"]}),
    ]
    for reader, source in readers:
        answer = reader.compile(request, **fields, **source)
        assert (answer.cache, answer) == ("hit", expected)
    write(early / "never.h", "")
    assert importer.compile(request, **fields).cache == "miss"
    assert importer.reason().startswith(f"header {early}/never.h now exists")


def test_a_log_that_lists_a_variable_stays_here(warmjit, tmp_path):
    for value in ("SECRET", "other"):
        request = kernel(1, f"#warning NVRTC_TOKEN={value}")
        assert (
            value.encode() in warmjit.compile(request, environment=["NVRTC_TOKEN=a/b:SECRET"]).log
        )
    assert warmjit.json("export", "k.wjb")["entries"] == 1
    assert not SECRET.findall(contents_of(tmp_path / "k.wjb"))


def test_export_says_what_it_leaves_out(warmjit, tmp_path):
    warmjit.env["NVRTC_TOKEN"] = "SECRET"
    write(tmp_path / "shows.cu", kernel(1, "#warning NVRTC_TOKEN=SECRET").source)
    write(tmp_path / "other.cu", kernel(1, "#warning MY_NVRTC_TOKEN=SECRET").source)
    reason = "shows.cu may not be shared: its log shows the value of NVRTC_TOKEN"
    write(tmp_path / "plan", "shows.cu --arch sm_80")
    assert reason in warmjit.run("export", "k.wjb", "--for", "plan", status=2).stderr
    write(tmp_path / "plan", "{shows,other}.cu --arch sm_80")
    done = warmjit.run("export", "k.wjb", "--for", "plan")
    assert reason in done.stderr and "Wrote 1 entry" in done.stdout


def test_explain_compares_with_a_shared_entry(warmjit, node):
    request = kernel("N", options=("-arch=sm_80", "-DN=1"))
    variables = ["NVRTC_A=1", "NVRTC_B=1"]
    warmjit.compile(request, environment=variables)
    warmjit.run("export", "k.wjb")
    other = node()
    for options, environment, reason in [
        (["-arch=sm_80", "-DN=2"], variables, "-DN=2 was -DN=1"),
        (request.options, variables[:1], "variable NVRTC_B was dropped"),
        (request.options, ["NVRTC_A=1", "NVRTC_B=2"], "record: one of NVRTC_A, NVRTC_B"),
    ]:
        other.run("clear")
        other.run("import", "k.wjb")
        other.compile(request, options=options, environment=environment)
        assert other.reason().endswith(reason)


@pytest.mark.usefixtures("sanitizer_runtime")
def test_nvcc_publishes_none_of_its_search_paths(warmjit, node, tmp_path):
    shared = SharedDirectory(tmp_path / "remote")
    warmjit.set(REMOTE=shared.url)
    write(tmp_path / "k.cu", kernel(1).source)
    libraries = tmp_path / "SECRET_libraries"
    libraries.mkdir()
    warmjit.env |= {
        "LC_API_TOKEN": "SECRET1",
        "GCC_REGISTRY_PASSWORD": "SECRET2",
        "LD_LIBRARY_PATH": f"/opt/SECRET3:{libraries}/:$ORIGIN/SECRET10",
        "PATH": f"/opt/SECRET 4:{warmjit.env['PATH']}",
        "CPATH": f"/opt/SECRET5:{tmp_path}//SECRET_libraries/../SECRET_libraries",
        "LIBRARY_PATH": "SECRET6",
        "NVCC_APPEND_FLAGS": "-DKEY=SECRET7 -I/opt/SECRET8 -isystem=/opt/SECRET9",
        "NVCC_PREPEND_FLAGS": '-I"/opt/my SECRET11" -ISECRET12',
    }
    line = (NVCC, "-ptx", "k.cu")
    warmjit.run(*line)
    warmjit.stop()
    assert shared.count() == 1 and not SECRET.findall(opened(shared.entries()))
    other = node()
    other.run(*line)
    assert (other.stats()["hits"], other.stats()["compiles"]) == (1, 0)
