#!/usr/bin/env bash
# Usage: deploy/bootstrap.sh PURPOSE
#
# Installs the missing dependencies for one of the purposes below. `make` runs this script, so you
# rarely need to run it by hand.
#
#   build       a C compiler, CMake and the libraries, from apt or dnf
#   run         as `build`, plus a CUDA toolkit; NVIDIA's wheels if no toolkit is installed
#   bench       as `run`, plus ccache, libcurl and CuPy; also hiprtc, sccache and MinIO (conda-forge)
#   gpu         as `run`, plus cmocka and CuPy
#   test        as `gpu`, plus ccache, hiprtc, libcurl, MinIO, pytest, MPI, cuda.core, Triton,
#               other releases of each compiler, and headers to test the source tools on
#   frameworks  as `test`, plus the large Python frameworks that compile kernels
#   fuzz        as `build`, plus cmocka and Clang with libFuzzer
#   lint        the formatters and linters
#   cluster     Slurm, munge, bubblewrap and bindfs
#   old-system  as `test`, plus a compiler, glibc and libraries as old as RHEL 8's
#   aarch64     a cross compiler, CMake, qemu, Debian's arm64 libraries and the aarch64 NVRTC
#   wheel       the compiler and glibc of `old-system`, current libraries, and auditwheel
#   conda       rattler-build
#
# Anything that does not come from apt or dnf goes into .deps/, which git ignores. With
# BOOTSTRAP_INSTALL=0, or without root or sudo, the script lists the missing system packages instead
# of installing them.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deps=$(realpath -m "$root/.deps") # several checkouts may share .deps through a symbolic link

say() { echo "bootstrap: $*" >&2; }

source "$root/deploy/bootstrap/packages.sh"
source "$root/deploy/bootstrap/fetch.sh"
source "$root/deploy/bootstrap/compilers.sh"
source "$root/deploy/bootstrap/systems.sh"

client_wheels=(cupy-cuda13x==14.0.1)

fetch_minio() {
    ! command -v micromamba >/dev/null || conda_once minio --no-deps minio-server=2025.01.20.14.49.07
}

set_up_tests() {
    need_build
    need_cmocka
    need_libcurl
    need openssl openssl openssl version
    need python3-venv python3.12 find_python
    need g++ gcc-c++ c++ --version
    need openmpi-bin openmpi mpirun --version
    need libopenmpi-dev openmpi-devel mpicc --version
    need redis-server redis redis-server --version
    need systemd systemd systemd-analyze --version
    need environment-modules environment-modules modulecmd bash --version
    need clang-14 - clang-14 --version
    need hipcc - command -v hipcc
    need groff-base groff-base groff --version
    need squashfs-tools squashfs-tools mksquashfs -version
    need e2fsprogs e2fsprogs /sbin/debugfs -V
    need go-md2man golang-github-cpuguy83-md2man go-md2man -in /dev/null
    need bindfs bindfs bindfs --version
    need ccache ccache ccache --version
    need ninja-build ninja-build ninja --version
    need zsh zsh zsh --version
    need fish fish fish --version
    install_missing
    find_toolkit
    find_rocm
    pip_once pytest pytest==8.4.2 pytest-xdist==3.8.0 msgpack==1.1.1
    pip_once clients "${client_wheels[@]}" cuda-core==0.7.0 cuda-bindings==13.0.3
    wheels cupy-14.3 cupy-cuda13x==14.3.0
    wheels triton triton==3.9.0
    wheels triton-3.1 triton==3.1.0
    wheels triton-3.4 triton==3.4.0
    fetch_cuda_releases
    wheels tileiras cuda-tile==1.9.0 typing_extensions==4.16.0 nvidia-cuda-nvcc==13.5.79.post1 \
        {nvidia-cuda-tileiras,nvidia-nvvm}==13.5.79
    fetch_comgr3
    fetch_headers
    fetch_minio
}

# PyTorch's dependencies include a second CUDA toolkit. So PyTorch and the packages built on it are
# installed with --no-deps, and only the packages that they import are listed here.
set_up_frameworks() {
    [[ -d $deps/frameworks ]] || "$(find_python)" -m venv "$deps/frameworks"
    local -x PIP_PYTHON=$deps/frameworks
    pip_once frameworks "${client_wheels[@]}" 'numba-cuda[cu13]==0.30.4' cuda-core==1.3.1 \
        cuda-cccl==1.2.1 triton==3.9.0 apache-tvm-ffi==0.1.12 click cloudpickle einops filelock fsspec \
        jinja2 ml-dtypes networkx ninja nvidia-ml-py portalocker psutil requests setuptools sympy \
        tabulate tqdm typing_extensions z3-solver==4.15.4.0
    pip_once frameworks-torch --no-deps torch==2.16.0 tilelang==0.1.16 flashinfer-python==0.7.8 \
        nvidia-cufile nvidia-cusparselt-cu13 nvidia-nccl-cu13 nvidia-nvshmem-cu13
}

# cuda-tile brings a second nvcc, which some of the frameworks above would prefer to the toolkit's.
# So these get an environment of their own. PyCUDA has no wheel, and builds fastest unoptimised.
set_up_more_frameworks() {
    [[ -d $deps/frameworks-more ]] || "$(find_python)" -m venv "$deps/frameworks-more"
    local -x PIP_PYTHON=$deps/frameworks-more CFLAGS=-O0 CXXFLAGS=-O0
    PATH=$(realpath "$deps/toolkits/cuda")/bin:$PATH pip_once frameworks-more cuda-bindings==13.5.1 \
        'cuda-tile[tileiras]==1.9.0' jax==0.10.2 jax-cuda13-plugin==0.10.2 kernel-tuner==1.5.0 \
        pycuda==2025.1.3
}

case ${1:-} in
build)
    need_build
    install_missing
    ;;
run)
    need_build
    install_missing
    find_toolkit
    ;;
bench)
    need_build
    need_libcurl
    need openssl openssl openssl version
    need ccache ccache ccache --version
    install_missing
    find_toolkit
    find_rocm
    pip_once cupy "${client_wheels[@]}"
    ! command -v micromamba >/dev/null || conda_once sccache sccache
    fetch_minio
    fetch_libraries
    ;;
gpu)
    need_build
    need_cmocka
    install_missing
    find_toolkit
    pip_once cupy "${client_wheels[@]}"
    ;;
test)
    set_up_tests
    ;;
frameworks)
    set_up_tests
    set_up_frameworks
    set_up_more_frameworks
    ;;
fuzz)
    need_build
    need_cmocka
    need clang-14 - clang-14 --version
    need libclang-rt-14-dev - has_fuzzer
    install_missing
    ;;
lint)
    need clang-format-14 - clang-format-14 --version
    need clang-tidy-14 - clang-tidy-14 --version
    need shellcheck ShellCheck shellcheck --version
    install_missing
    pip_once linters ruff==0.13.3 mypy==1.18.2
    ;;
cluster)
    need slurmctld slurm-slurmctld /usr/sbin/slurmctld -V
    need slurmd slurm-slurmd /usr/sbin/slurmd -V
    need slurm-client slurm command -v sbatch
    need munge munge munge --version
    need bubblewrap bubblewrap bwrap --version
    need bindfs bindfs bindfs --version
    need iproute2 iproute command -v ip
    need python3 python3 /usr/bin/python3 --version
    install_missing
    ;;
old-system)
    set_up_tests
    fetch_old_toolchain
    fetch_old_libraries
    ;;
aarch64)
    need gcc-aarch64-linux-gnu - aarch64-linux-gnu-gcc --version
    need qemu-user - qemu-aarch64 --version
    need cmake cmake cmake --version
    need pkg-config pkgconf-pkg-config pkg-config --version
    install_missing
    fetch_aarch64
    ;;
wheel)
    need pkg-config pkgconf-pkg-config pkg-config --version
    install_missing
    fetch_old_toolchain
    fetch_wheel_libraries
    pip_once auditwheel auditwheel==6.8.2 patchelf==0.19.3.0
    ;;
conda)
    conda_once rattler-build rattler-build=0.63
    ;;
*)
    say "usage: deploy/bootstrap.sh build|run|bench|gpu|test|frameworks|fuzz|lint|cluster|old-system|aarch64|wheel|conda"
    exit 2
    ;;
esac
