# shellcheck shell=bash disable=SC2154 # deploy/bootstrap.sh sets $deps
# Part of deploy/bootstrap.sh: finds or downloads the GPU compilers, and headers for the tests.

toolkit_wheels=(nvidia-cuda-nvrtc==13.0.88 nvidia-cuda-runtime==13.0.96 nvidia-cuda-crt==13.0.88
    nvidia-cuda-cccl==13.0.85 nvidia-nvjitlink==13.0.88 nvidia-cuda-nvcc==13.0.88
    nvidia-nvvm==13.0.88 nvidia-curand==10.4.0.35)

is_toolkit() {
    compgen -G "$1/lib*/libnvrtc.so*" >/dev/null && compgen -G "$1/lib*/libnvJitLink.so*" >/dev/null &&
        [[ -x $1/bin/nvcc ]] &&
        [[ -e $1/include/cub/cub.cuh || -e $1/include/cccl/cub/cub.cuh ]]
}

# Links .deps/toolkits/cuda to a toolkit that has NVRTC, nvJitLink, nvcc and CUB. Downloads NVIDIA's
# wheels if no such toolkit is installed, or if BOOTSTRAP_WHEELS=1.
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

# Links .deps/toolkits/rocm to a ROCm installation that has hiprtc, from conda-forge if need be. If
# that fails, tells the user how to get hiprtc.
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

# Downloads the other CUDA releases that the tests use. tests/e2e/conftest.py lists the same
# releases. The stored files in tests/compat need exactly 12.9.86.
fetch_cuda_releases() {
    wheels cuda-11.8 nvidia-cuda-nvrtc-cu11==11.8.89
    local release
    for release in 12.0.140 12.1.105 12.4.127 12.8.93 12.9.86; do
        wheels "cuda-${release%.*}" {nvidia-cuda-nvrtc-cu12,nvidia-nvjitlink-cu12}=="$release"
    done
    wheels cuda-13.5 {nvidia-cuda-nvrtc,nvidia-nvjitlink}==13.5.79
    # PyPI's wheel of nvcc 12 holds only ptxas.
    ! command -v micromamba >/dev/null ||
        conda_once nvcc-12.4 --no-deps cuda-{nvcc,nvvm,crt}-tools=12.4.131 cuda-{nvcc,nvvm}-impl=12.4.131 \
            cuda-{nvcc,crt}-dev_linux-64=12.4.131 cuda-{cudart-dev,cudart-static,cccl}_linux-64=12.4.127
}

# Unpacks a hiprtc that uses comgr 3 into .deps/comgr3. Only Debian 14 has such a package, so the
# newer libc that the package needs is unpacked too.
fetch_comgr3() {
    [[ -d $deps/comgr3 ]] && return
    if [[ -z $(debian_mirror) ]]; then
        say "this is not Debian, or apt has no lists yet, so the tests of comgr 3 are skipped"
        return
    fi
    say "unpacking hiprtc and comgr 3 from Debian 14"
    unpack_debian comgr3 forky "$(dpkg --print-architecture)" libhiprtc{,-builtins}6 libamd-comgr3
}

# Downloads the headers that the source tools are tested on: those of other CUDA releases, of HIP
# and of real libraries. The headers are kept apart from the compilers, because other tests need an
# NVRTC that has no headers beside it.
fetch_headers() {
    wheels headers-11.8 nvidia-cuda-{cccl-cu11==11.8.89.post1,runtime-cu11==11.8.89}
    wheels headers-12.1 nvidia-cuda-{cccl-cu12==12.1.109,runtime-cu12==12.1.105}
    wheels headers-12.4 nvidia-cuda-{cccl-cu12==12.4.127.post1,runtime-cu12==12.4.127}
    wheels headers-12.8 nvidia-cuda-{cccl,runtime}-cu12==12.8.90
    wheels headers-12.9 nvidia-cuda-{cccl-cu12==12.9.27,runtime-cu12==12.9.79}
    wheels headers-13.5 nvidia-cuda-{cccl==13.3.5.0.6,runtime==13.5.76,crt==13.5.79}
    fetch_libraries
    if [[ ! -d $deps/hip-headers && -n $(debian_mirror) ]]; then
        say "unpacking HIP's headers from Debian 14"
        ALONE=1 unpack_debian hip-headers forky "$(dpkg --print-architecture)" libamdhip64-dev
    fi
}

fetch_libraries() {
    ! command -v micromamba >/dev/null ||
        conda_once libraries --no-deps amrex=26.10 eigen=5.0.1 glm=1.0.3
}
