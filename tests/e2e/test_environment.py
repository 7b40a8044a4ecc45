"""What `warmjit env` and `warmjit run` export does no harm where warmjit cannot work."""

import re
import shutil
import sys

import pytest
from harness import kernel, run, shared_library, write
from shim import compile_one, plainly, shimmed

pytestmark = pytest.mark.usefixtures("sanitizer_runtime")

CUPY = """import os
def _get_bool_env_variable(name, default): return bool(int(os.environ.get(name, default)))
def _compile_with_cache_cuda(backend, cache_in_memory=False): return cache_in_memory
_compile_with_cache_hip = _compile_with_cache_cuda
"""
# Prints what is compiled without its framework's cache, and checks what a child would inherit.
CACHES_OFF = """import ctypes, importlib, subprocess, sitecustomize
importlib.reload(sitecustomize)
inherited = subprocess.check_output("env")
import cupy.cuda.compiler as cupy, torch
off = [name for name in ("nvrtc", "nvcc") if cupy._compile_with_cache_cuda(name)]
off += [name for name in ("hiprtc", "hipcc") if cupy._compile_with_cache_hip(name)]
torch.c10.read_switch.restype = ctypes.c_char_p
print(*off, *["torch"] * (torch.c10.read_switch() == b"0"))
assert subprocess.check_output("env") == inherited
"""
ALL = "nvrtc nvcc hiprtc torch"


def write_frameworks(warmjit, *link_options):
    """Writes stand-ins for CuPy and PyTorch into the working directory."""
    place = warmjit.directory
    for name in ("sitecustomize.py", "cupy/__init__.py", "torch/cuda.py"):
        write(place / name, "")
    write(place / "cupy/cuda/compiler.py", CUPY)
    c10 = shared_library("reads_switch.c", place / "libc10.so", *link_options)
    write(
        place / "torch/__init__.py", f"import ctypes; c10 = ctypes.CDLL('{c10}'); import torch.cuda"
    )
    warmjit.env |= {"PYTHONPATH": str(place), "WARMJIT_STRICT": "0"}


@pytest.mark.parametrize(
    ("prefix_words", "off"),
    [
        ("", ALL),
        ("PYTHONPATH=.", ALL),
        ("PYTHONPATH=.:$PYTHONPATH", ALL),
        ("LD_PRELOAD=", ""),
        ("LD_PRELOAD= PYTHONPATH=.", ""),
        ("WARMJIT_BINDIR=/nowhere", ""),
        ("WARMJIT_DISABLE=1", ""),
        ("WARMJIT_SKIP=nvrtc,ptxas", "nvcc hiprtc"),
        ("CUPY_CACHE_IN_MEMORY=0", "torch"),
        ("USE_PYTORCH_KERNEL_CACHE=1", "nvrtc nvcc hiprtc"),
        ("$WARMJIT run --keep-caches", ""),
        ("$WARMJIT run --keep-caches $WARMJIT run", ALL),
    ],
)
def test_caches_are_off_only_where_the_daemon_serves(warmjit, prefix_words, off):
    write_frameworks(warmjit)
    script = f'{prefix_words} "$0" -c "$1"'
    command = ("sh", "-c", script, sys.executable, CACHES_OFF)
    assert warmjit.run("run", *command, env={"WARMJIT": warmjit.program}).stdout == f"{off}\n"


@pytest.mark.parametrize("case", ["trimmed path", "imported first", "colon in prefix"])
def test_cupys_cache_is_off_however_the_program_comes_to_import_cupy(warmjit, prefix, case):
    write_frameworks(warmjit)
    place = warmjit.directory
    script = "import cupy.cuda.compiler as cupy; print(cupy._compile_with_cache_cuda('nvrtc'))"
    program = warmjit.program
    if case == "trimmed path":
        script = f"import sys; sys.path = [p for p in sys.path if 'jit/python' not in p]; {script}"
    elif case == "imported first":  # as by a .pth file, which runs before sitecustomize
        script = f"import cupy.cuda.compiler, warmjit_imports; warmjit_imports.watch(); {script}"
        script = f"import sys; del sys.meta_path[0]; {script}"
    else:
        program = shutil.copytree(prefix, place / "a:b", symlinks=True) / "bin/warmjit"
    said = run(program, "run", sys.executable, "-c", script, env=warmjit.env, cwd=place)
    assert said == "True\n"


def test_nothing_is_imported_under_the_global_import_lock(warmjit):
    """Such an import could deadlock with another thread's."""
    write_frameworks(warmjit)
    script = """import _imp, sys
sys.addaudithook(lambda event, args: event == "import" and _imp.lock_held() and print(args[0]))
import cupy.cuda.compiler as cupy; print(cupy._compile_with_cache_cuda("nvrtc"))"""
    assert warmjit.run("run", sys.executable, "-c", script).stdout == "True\n"


def test_pytorch_is_reached_though_its_imports_are_read_only(warmjit):
    write_frameworks(warmjit, "-fno-plt", "-Wl,-z,relro,-z,now")
    assert warmjit.run("run", sys.executable, "-c", CACHES_OFF).stdout == f"{ALL}\n"


def test_no_variable_of_a_framework_is_exported(warmjit):
    assert set(warmjit.json("env")) == {"LD_PRELOAD", "PYTHONPATH", "_WARMJIT_PLUGINS"}


@pytest.mark.first_use
def test_a_python_without_frameworks_loads_next_to_nothing(warmjit):
    script = "import sys; print(*sys.modules); print(open('/proc/self/maps').read())"
    usual = plainly(warmjit, sys.executable, "-c", script).splitlines()[0].split()
    modules, maps = warmjit.run("run", sys.executable, "-c", script).stdout.split("\n", 1)
    assert set(modules.split()) - set(usual) <= {"sitecustomize", "warmjit_imports", "__future__"}
    assert "libwarmjit-shim" in maps and "libwarmjit-core" not in maps
    warmjit.run("status", status=3)


@pytest.mark.parametrize("core", ["missing", "damaged"])
def test_without_its_core_the_stub_passes_calls_on(warmjit, prefix, installed, tmp_path, core):
    place = shutil.copytree(prefix, tmp_path / "prefix", symlinks=True)
    warmjit.program = place / "bin/warmjit"
    (place / "lib/libwarmjit-core.so").unlink()
    if core == "damaged":
        write(place / "lib/libwarmjit-core.so", "no library")
    before = "assert not hasattr(ctypes.CDLL(None), 'hiprtcGetCode')\n"
    before += f"ctypes.CDLL('{installed.builtins}')"
    done, counts = shimmed(warmjit, *compile_one(installed.path, before=before))
    assert done.stdout == "0\n" and not +counts
    write_frameworks(warmjit)
    assert warmjit.run("run", sys.executable, "-c", CACHES_OFF).stdout == "\n"
    assert "libwarmjit-core.so" in warmjit.run("doctor", status=3).stdout


def test_a_stub_with_a_relative_path_finds_its_core(warmjit, build, installed):
    (warmjit.directory / "lib").symlink_to(build / "lib")
    preloads = f"{warmjit.env.get('LD_PRELOAD', '')} lib/libwarmjit-shim.so"
    before = f"import os; os.chdir('/'); ctypes.CDLL('{installed.builtins}')"
    plainly(warmjit, *compile_one(installed.path, before=before), env={"LD_PRELOAD": preloads})
    assert warmjit.stats()["compiles"] == 1


def test_the_stub_needs_nothing_newer_than_glibc_2_28(build):
    described = run("readelf", "--wide", "--dynamic", "-V", build / "lib/libwarmjit-shim.so")
    needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", described))
    assert {"libc.so.6"} <= needed <= {"libc.so.6", "libdl.so.2"} and "(RELR)" not in described
    for version in re.findall(r"Name: (\S+)", described.partition("Version needs")[2]):
        assert int(re.fullmatch(r"GLIBC_2\.(\d+)[.\d]*", version)[1]) <= 28


@pytest.mark.parametrize(("skip", "compiles"), [("nvrtc", 0), ("nvjitlink,host,hipcc", 1)])
def test_a_skipped_library_is_left_alone(warmjit, installed, skip, compiles):
    command = compile_one(installed.path, before=f"ctypes.CDLL('{installed.builtins}')")
    done, counts = shimmed(warmjit, *command, env={"WARMJIT_SKIP": skip})
    assert done.stdout == "0\n" and counts.total() == counts["compiles"] == compiles


def test_a_skipped_program_is_left_alone(warmjit, toolkit):
    write(warmjit.directory / "k.cu", kernel(1).source)
    command = (toolkit / "bin/nvcc", "-ptx", "k.cu")
    _, counts = shimmed(warmjit, *command, env={"WARMJIT_SKIP": "nvcc"})
    assert not +counts and (warmjit.directory / "k.ptx").exists()


def test_an_unknown_name_to_skip_is_an_error(warmjit):
    warmjit.set(SKIP="nvrtc,nvjitlink,hiprtc,nvcc,triton,ptxas,tileiras,hipcc,host")
    warmjit.run("run", "true")
    warmjit.set(SKIP="nvcc,cupy", BINDIR="/nowhere")
    said = 'WARMJIT_SKIP has the unknown name "cupy"; expected any of nvrtc,'
    assert said in warmjit.run("run", "true", status=2).stderr
    assert said in warmjit.run("env", status=2).stderr
    assert said in warmjit.run("doctor", status=3).stdout


@pytest.mark.parametrize(
    "own", ["", 'export LD_PRELOAD="$LD_PRELOAD libm.so.6" PYTHONPATH=":/it\'s mine:"']
)
def test_unset_undoes_env(warmjit, own):
    script = f"""unset PYTHONPATH; {own}
        env; echo; eval "$("$0" env)"; eval "$("$0" env --unset)"; env; echo
        eval "$("$0" env --unset)"; env"""
    listings = plainly(warmjit, "sh", "-ec", script, warmjit.program).split("\n\n")
    before, after, again = (sorted(listing.splitlines()) for listing in listings)
    assert before == after == again
    assert "no other option" in warmjit.run("env", "--unset", "--json", status=2).stderr
