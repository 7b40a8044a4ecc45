#!/usr/bin/env bash
# Installs what is missing for one purpose. `make` runs it, so there is rarely a need to by hand.
#
#   build   a C compiler, CMake and the libraries, from apt
#   run     and a CUDA toolkit: the installed one, or else NVIDIA's wheels
#   bench   and ccache, CuPy, and hiprtc if it can be had: an installed ROCm, or else conda-forge's
#   gpu     what `run` does, cmocka and CuPy
#   test    all of those, pytest, MPI, cuda.core, and other releases of each compiler
#   fuzz    what `build` does, cmocka, and Clang with libFuzzer
#   lint    the formatters and linters
#
# Whatever does not come from apt goes into .deps/, which git ignores. With BOOTSTRAP_INSTALL=0, or
# without root or sudo, it installs no system package and lists those that are needed.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deps=$(realpath -m "$root/.deps") # checkouts may share one through a link
missing=()

toolkit_wheels=(nvidia-cuda-nvrtc==13.0.88 nvidia-cuda-runtime==13.0.96 nvidia-cuda-crt==13.0.88
    nvidia-cuda-cccl==13.0.85 nvidia-nvjitlink==13.0.88 nvidia-cuda-nvcc==13.0.88
    nvidia-nvvm==13.0.88 nvidia-curand==10.4.0.35)

client_wheels=(cupy-cuda13x==14.0.1)

say() { echo "bootstrap: $*" >&2; }

# need PACKAGE COMMAND...: asks for the Debian package unless the command succeeds. Trying the thing
# itself means that a module or conda installation counts too.
need() { "${@:2}" >/dev/null 2>&1 || missing+=("$1"); }
has_header() { echo "#include <$1>" | "${CC:-cc}" -E -; }
has_library() { pkg-config --exists "$1"; }
has_msgpack() { has_library msgpack-c || has_library msgpack; }
has_fuzzer() { compgen -G "$(clang-14 -print-resource-dir)/lib/*/libclang_rt.fuzzer*.a"; }
has_venv() { python3 -c 'import ensurepip, venv'; }

install_missing() {
    ((${#missing[@]})) || return 0
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    [[ -t 0 || $EUID == 0 ]] || as_root+=(-n)
    if [[ ${BOOTSTRAP_INSTALL:-1} == 0 ]] || ! command -v apt-get >/dev/null ||
        ! "${as_root[@]}" true 2>/dev/null; then
        say "these Debian packages, or their equivalents, are missing, and may not be installed from here:"
        say "    sudo apt-get install ${missing[*]}"
        exit 1
    fi
    say "installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    # Debian 13 renamed this one.
    if apt-cache show libmsgpack-c-dev >/dev/null 2>&1; then
        missing=("${missing[@]/#libmsgpack-dev/libmsgpack-c-dev}")
    fi
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
    missing=()
}

need_build() {
    need build-essential has_header stdio.h
    need cmake cmake --version
    need pkg-config pkg-config --version
    need libuv1-dev has_library libuv
    need libsqlite3-dev has_library sqlite3
    need libssl-dev has_library libcrypto
    need libzstd-dev has_library libzstd
    need libjansson-dev has_library jansson
    need libhiredis-dev has_library hiredis
    need libmsgpack-dev has_msgpack
    need uthash-dev has_header uthash.h
}

# pip_once NAME ARGUMENT...: runs `pip install` unless it has been run with these arguments before.
pip_once() {
    local stamp=$deps/$1.installed
    shift
    [[ -f $stamp && $(<"$stamp") == "$*" ]] && return
    if [[ ! -x $deps/venv/bin/pip ]]; then
        need python3-venv has_venv
        install_missing
        python3 -m venv "$deps/venv"
    fi
    say "pip install $*"
    "$deps/venv/bin/pip" install --quiet --disable-pip-version-check --upgrade "$@"
    echo "$*" >"$stamp"
}

wheels() { pip_once "$1" --no-deps --target "$deps/$1" "${@:2}"; }

is_toolkit() {
    compgen -G "$1/lib*/libnvrtc.so*" >/dev/null && compgen -G "$1/lib*/libnvJitLink.so*" >/dev/null &&
        [[ -x $1/bin/nvcc ]] &&
        [[ -e $1/include/cub/cub.cuh || -e $1/include/cccl/cub/cub.cuh ]]
}

# Leaves .deps/toolkits/cuda pointing at a toolkit that has NVRTC, nvJitLink, nvcc and CUB.
find_toolkit() {
    local home nvcc
    nvcc=$(command -v nvcc || true)
    mkdir -p "$deps/toolkits"
    for home in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${nvcc%/bin/nvcc}" /usr/local/cuda /opt/cuda; do
        if [[ -n $home && ${BOOTSTRAP_WHEELS:-0} == 0 ]] && is_toolkit "$home"; then
            ln -sfn "$(realpath "$home")" "$deps/toolkits/cuda"
            return
        fi
    done
    wheels cuda-wheels "${toolkit_wheels[@]}"
    ln -sfn ../cuda-wheels/nvidia/cu13 "$deps/toolkits/cuda"
}

# Leaves .deps/toolkits/rocm pointing at one that has hiprtc, or says how to get one.
find_rocm() {
    local home
    for home in "${ROCM_PATH:-}" /opt/rocm "$deps/rocm"; do
        if [[ -n $home ]] && compgen -G "$home/lib/libhiprtc.so*" >/dev/null; then
            ln -sfn "$(realpath "$home")" "$deps/toolkits/rocm"
            return
        fi
    done
    if command -v micromamba >/dev/null; then
        say "installing hip-runtime-amd from conda-forge"
        micromamba create --quiet --yes --prefix "$deps/rocm" --channel conda-forge \
            hip-runtime-amd=6.3.3 >/dev/null && ln -sfn ../rocm "$deps/toolkits/rocm" && return
    fi
    say "there is no hiprtc, so HIP is skipped. To have it, install ROCm 6 or later and set ROCM_PATH;"
    say "or install micromamba, with which this script fetches conda-forge's hip-runtime-amd."
}

# tests/e2e/conftest.py lists these too. The files in tests/compat are tied to 12.9.86.
fetch_cuda_releases() {
    wheels cuda-11.8 nvidia-cuda-nvrtc-cu11==11.8.89
    wheels cuda-12.0 nvidia-nvjitlink-cu12==12.0.140
    local release
    for release in 12.1.105 12.4.127 12.8.93 12.9.86; do
        wheels "cuda-${release%.*}" {nvidia-cuda-nvrtc-cu12,nvidia-nvjitlink-cu12}=="$release"
    done
    wheels cuda-13.5 {nvidia-cuda-nvrtc,nvidia-nvjitlink}==13.5.79
}

# Unpacks a hiprtc with comgr 3 into .deps/comgr3. Only Debian 14 has one, so the newer libc that it
# needs comes along, and apt keeps its lists apart from the system's.
fetch_comgr3() {
    local state=$deps/comgr3.apt mirror package
    [[ -d $deps/comgr3 ]] && return
    # shellcheck disable=SC2016 # it is apt that expands this
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 2>/dev/null | sed -n 1p) || true
    if [[ -z $mirror ]]; then
        say "this is not Debian, or apt has no lists yet, so the tests of comgr 3 are skipped"
        return
    fi
    say "unpacking hiprtc and comgr 3 from Debian 14"
    rm -rf "$state"
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror forky main" \
        >"$state/sources.list"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
        -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1)
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends libhiprtc{,-builtins}6 libamd-comgr3
    for package in "$state"/archives/*.deb; do
        dpkg-deb --extract "$package" "$state/root"
    done
    mv "$state/root" "$deps/comgr3"
    rm -rf "$state"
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
    need ccache ccache --version
    install_missing
    find_toolkit
    find_rocm
    pip_once cupy "${client_wheels[@]}"
    ;;
gpu)
    need_build
    need libcmocka-dev has_library cmocka
    install_missing
    find_toolkit
    pip_once cupy "${client_wheels[@]}"
    ;;
test)
    need_build
    need libcmocka-dev has_library cmocka
    need python3-venv has_venv
    need g++ c++ --version
    need openmpi-bin mpirun --version
    need libopenmpi-dev mpicc --version
    need redis-server redis-server --version
    need systemd systemd-analyze --version
    need environment-modules modulecmd bash --version
    need clang-14 clang-14 --version
    need groff-base groff --version
    need squashfs-tools mksquashfs -version
    need zsh zsh --version
    need fish fish --version
    install_missing
    find_toolkit
    find_rocm
    pip_once pytest pytest==8.4.2 pytest-xdist==3.8.0 msgpack==1.1.1
    pip_once clients "${client_wheels[@]}" cuda-core==0.7.0 cuda-bindings==13.0.3
    fetch_cuda_releases
    fetch_comgr3
    ;;
fuzz)
    need_build
    need libcmocka-dev has_library cmocka
    need clang-14 clang-14 --version
    need libclang-rt-14-dev has_fuzzer
    install_missing
    ;;
lint)
    need clang-format-14 clang-format-14 --version
    need clang-tidy-14 clang-tidy-14 --version
    need shellcheck shellcheck --version
    install_missing
    pip_once linters ruff==0.13.3 mypy==1.18.2
    ;;
*)
    say "usage: deploy/bootstrap.sh build|run|bench|gpu|test|fuzz|lint"
    exit 2
    ;;
esac
