"""Tests that deploy/uninstall.sh, which `make uninstall` runs, removes warmjit and nothing else."""

import compileall
import os
import subprocess

from harness import ROOT, run, write


def uninstall(build, root):
    command = [ROOT / "deploy/uninstall.sh", build]
    env = os.environ | {"DESTDIR": str(root)}
    return subprocess.run(command, env=env, capture_output=True, text=True)


def test_every_installed_file_goes_and_others_files_stay(build, tmp_path):
    root = tmp_path / "a stage"
    run("cmake", "--install", build, env=os.environ | {"DESTDIR": str(root)})
    (daemon,) = root.glob("**/bin/warmjitd")
    (plugins,) = root.glob("**/warmjit/python")
    (modules,) = root.glob("**/modulefiles/warmjit")
    assert compileall.compile_dir(plugins, quiet=1)
    others = {write(daemon.with_name("other"), "x"), write(modules / "0.1.0", "an older module")}

    done = uninstall(build, root)
    assert done.returncode == 0 and f"left {modules}/0.1.0," in done.stderr.replace("//", "/")
    left = set(root.rglob("*"))
    assert {path for path in left if not path.is_dir()} == others
    assert {path for path in left if "warmjit" in path.name} == {modules}


def test_a_prefix_without_warmjit_is_named_in_an_error(build, tmp_path):
    done = uninstall(build, tmp_path)
    assert done.returncode == 1 and f"not installed in {tmp_path}" in done.stderr
