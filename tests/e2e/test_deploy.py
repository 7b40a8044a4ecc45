"""Tests the systemd units, the modulefile, the Slurm example and `stats --prometheus`."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, kernel, run, write
from wire import socket_path


def test_systemd_accepts_the_units(prefix, build, warmjit, tmp_path):
    unit = warmjit.run("env", "--unit").stdout.strip()
    instance = re.fullmatch(r"warmjit@(\w+)\.socket", unit)[1]
    for template in (prefix / "share/systemd/user").iterdir():
        text = re.sub(r'(?m)^ExecStart=".*/bin/', f'ExecStart="{prefix}/bin/', template.read_text())
        write(tmp_path / "units" / template.name, text)
    listens = re.search("ListenStream=(.*)", (tmp_path / "units/warmjit@.socket").read_text())[1]
    assert listens.replace("%U", str(os.geteuid())).replace("%i", instance) == socket_path(
        warmjit.cache
    )
    env = os.environ | {"XDG_RUNTIME_DIR": str(tmp_path), "SYSTEMD_UNIT_PATH": f"{tmp_path}/units:"}
    command = ["systemd-analyze", "--user", "verify", unit, unit.replace("socket", "service")]
    checked = subprocess.run(command, env=env, capture_output=True, text=True)
    assert checked.returncode == 0 and "warmjit" not in checked.stderr, checked.stderr


@contextlib.contextmanager
def activator(warmjit, path):
    settings = [
        f"-E{name}" for name in warmjit.env if name.startswith(("WARMJIT", "ASAN", "UBSAN"))
    ]
    command = ["systemd-socket-activate", "-l", path, *settings, f"{warmjit.program}d"]
    with subprocess.Popen(command, env=warmjit.env, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "Listening" in process.stderr.readline()
            yield process
        finally:
            process.kill()
            Path(path).unlink()


@pytest.mark.first_use
def test_socket_activation(warmjit, tmp_path):
    warmjit.run("env", "--unit")
    write(tmp_path / "k.cu", kernel(1).source)
    with activator(warmjit, socket_path(warmjit.cache)) as process:
        assert warmjit.json("compile", "k.cu", "--arch", "sm_80")["cache"] == "miss"
        assert warmjit.status()["pid"] == process.pid
        warmjit.stop()
        assert process.wait() == 0
        # The socket belongs to systemd, which needs it for the next start.
        assert Path(socket_path(warmjit.cache)).is_socket()


def test_a_unit_for_another_cache_is_refused(warmjit, node):
    other = node()
    other.run("env", "--unit")
    with activator(warmjit, socket_path(other.cache)) as process:
        other.connect(greet=False).close()
        assert "warmjit env --unit" in process.stderr.read() and process.wait() == 2


def test_the_modulefile(prefix):
    script = (
        'eval "$(modulecmd bash load warmjit)"; command -v warmjit; pkg-config --exists warmjit'
    )
    env = {"PATH": "/usr/bin:/bin", "MODULEPATH": f"{prefix}/share/modulefiles"}
    assert run("bash", "-ec", script, env=env) == f"{prefix}/bin/warmjit\n"


@pytest.mark.parametrize("by", ["site", "user"])
def test_unloading_the_module_turns_warmjit_off(prefix, tmp_path, by):
    place = shutil.copytree(prefix, tmp_path / "prefix", symlinks=True)
    (modulefile,) = place.glob("share/modulefiles/warmjit/*")
    turn_on = 'eval "$(warmjit env)"'
    if by == "site":
        modulefile.write_text(modulefile.read_text() + "turn_on_warmjit\n")
        turn_on = "true"
    show = "echo $LD_PRELOAD $PYTHONPATH $_WARMJIT_PLUGINS $PATH"
    script = f"""{show}; eval "$(modulecmd bash load warmjit)"; {turn_on}; {show}
        eval "$(warmjit env)"; {show}; eval "$(modulecmd bash unload warmjit)"; {show}"""
    env = {"PATH": "/usr/bin:/bin", "MODULEPATH": f"{place}/share/modulefiles"}
    env |= {"LD_PRELOAD": "libm.so.6", "PYTHONPATH": "/mine"}
    env["ASAN_OPTIONS"] = "verify_asan_link_order=0"  # for a sanitized build
    before, loaded, as_env_has_it, after = run("bash", "-ec", script, env=env).splitlines()
    assert loaded == as_env_has_it and "libwarmjit-shim.so" in loaded and after == before


@pytest.mark.parametrize("others", ["", "libm.so.6 "])
@pytest.mark.parametrize("name", ["prefix", "a prefix"])
def test_unloading_the_module_removes_the_shim_however_it_is_listed(prefix, tmp_path, name, others):
    place = shutil.copytree(prefix, tmp_path / name, symlinks=True)
    script = f'''eval "$(modulecmd bash load warmjit)"; eval "$(warmjit env)"
        LD_PRELOAD="{others}$LD_PRELOAD"; eval "$(modulecmd bash unload warmjit)"
        echo "${{LD_PRELOAD-unset}}"'''
    env = {"PATH": "/usr/bin:/bin", "MODULEPATH": f"{place}/share/modulefiles"}
    env["ASAN_OPTIONS"] = "verify_asan_link_order=0"  # for a sanitized build
    assert run("bash", "-ec", script, env=env).strip() == (others.strip() or "unset")


# Scripts that stand in for Slurm's commands. Each job runs at once, as if on a node of its own.
SLURM = {
    "sbatch": """echo "sbatch $*" >>log; while [[ $1 == -* ]]; do shift; done
        export SLURM_JOB_ID=test$$ SLURM_JOB_NUM_NODES=1
        [[ $1 == */run.sh ]] && export WARMJIT_DIR=$COMPUTE_NODE
        "$@" >>output && echo 41\\;cluster""",
    "sbcast": 'echo "sbcast $3" >>log; cp "$2" "$3"',
    "srun": 'while [[ $1 == -* ]]; do shift; done; exec "$@"',
}


def test_the_slurm_example(warmjit, node, tmp_path):
    for name, script in SLURM.items():
        write(tmp_path / "slurm" / name, f"#!/bin/bash\n{script}\n").chmod(0o755)
    write(tmp_path / "k.cu", kernel("N").source)
    write(tmp_path / "plan", "k.cu --arch sm_80 -DN={1,nope}")
    compute = node()
    path = f"{tmp_path}/slurm:{warmjit.program.parent}:{os.environ['PATH']}"
    env = warmjit.env | warmjit.shim_env | {"PATH": path, "COMPUTE_NODE": str(compute.cache)}
    site = node()
    site.run("compile", "k.cu", "--arch", "sm_80", "-DN=2")
    site.run("export", "site.wjb")
    env["WARMJIT_BUNDLES"] = str(tmp_path / "site.wjb")
    program = ("sh", "-ec", "for n in 1 2; do warmjit compile k.cu --arch sm_80 -DN=$n; done")
    run(ROOT / "deploy/slurm/submit.sh", "plan", "job.wjb", *program, cwd=tmp_path, env=env)
    _, second, copied = (tmp_path / "log").read_text().splitlines()
    assert "--dependency=afterok:41 " in second and not Path(copied.split()[1]).exists()
    assert (compute.stats()["hits"], compute.stats()["compiles"]) == (2, 0)


def test_prometheus(warmjit, tmp_path):
    warmjit.cache = Path(os.fsdecode(bytes(tmp_path) + b'/a"b\\c\nd\xff\x1b\r\n'))
    warmjit.set(DIR=warmjit.cache)
    for _ in range(3):
        warmjit.compile(kernel(1))
    stats = warmjit.stats()
    assert "share" in warmjit.run("stats", "--prometheus", "--json", status=2).stderr
    text = warmjit.run("stats", "--prometheus").stdout
    label = re.escape(f'cache="{tmp_path}/a\\"b\\\\c\\nd\ufffd\\\\x1b\\\\x0d\\n"')
    sample = rf'# HELP (\w+) .+\n# TYPE \1 (counter|gauge)\n\1{{user="[^"]+",{label}}} ([\d.]+)\n'
    assert re.fullmatch(f"(?:{sample})+", text)
    found = {name: (kind, float(value)) for name, kind, value in re.findall(sample, text)}
    assert len(found) == len(stats) and found["warmjit_hits_total"] == ("counter", 2)
    assert found["warmjit_size_bytes"] == ("gauge", stats["bytes"])
    assert found["warmjit_compile_seconds_total"][1] == round(stats["compile_ns"] / 1e9, 3)
