# shellcheck shell=bash disable=SC2154 # deploy/bootstrap.sh sets $deps
# Part of deploy/bootstrap.sh: functions that put packages from PyPI, conda-forge and Debian into
# .deps/.

# The stamp file .deps/NAME.installed holds the arguments that NAME was installed with, so that an
# installation is repeated only when the arguments change.
is_installed() { [[ -f $deps/$1.installed && $(<"$deps/$1.installed") == "${*:2}" ]]; }
mark_installed() { echo "${*:2}" >"$deps/$1.installed"; }

# Prints the name of a Python 3.10 or later that can make virtual environments. RHEL's default
# python3 is too old for the tests, and its pip is too old for NVIDIA's wheels.
find_python() {
    local python
    for python in python3 python3.12 python3.11; do
        "$python" -c 'import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 10))' 2>/dev/null &&
            echo "$python" && return
    done
    return 1
}

# pip_once NAME ARGUMENT...: runs `pip install ARGUMENT...` in .deps/venv, unless NAME is already
# installed with the same arguments.
pip_once() {
    is_installed "$@" && return
    if [[ ! -x $deps/venv/bin/pip ]]; then
        need python3-venv python3.12 find_python
        install_missing
        "$(find_python)" -m venv "$deps/venv"
    fi
    say "pip install ${*:2}"
    "$deps/venv/bin/pip" install --quiet --disable-pip-version-check --upgrade "${@:2}"
    mark_installed "$@"
}

# wheels NAME PACKAGE...: installs the packages, without dependencies, into the folder .deps/NAME.
wheels() { pip_once "$1" --no-deps --target "$deps/$1" "${@:2}"; }

# conda_once NAME ARGUMENT...: makes the environment .deps/NAME from conda-forge's packages.
conda_once() {
    is_installed "$@" && return
    if ! command -v micromamba >/dev/null; then
        say "this takes conda-forge's packages, and there is no micromamba on PATH to fetch them"
        exit 1
    fi
    say "micromamba create ${*:2}"
    rm -rf "${deps:?}/$1"
    mkdir -p "$deps"
    micromamba create --log-level error --yes --prefix "$deps/$1" --override-channels \
        --channel conda-forge "${@:2}" >/dev/null
    mark_installed "$@"
}

# Prints the address of apt's Debian mirror. Prints nothing if this system is not Debian, or if apt
# has no package lists yet.
debian_mirror() {
    # shellcheck disable=SC2016 # apt expands $(REPO_URI), not the shell
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 2>/dev/null | sed -n 1p || true
}

# unpack_debian NAME SUITE ARCHITECTURE PACKAGE...: unpacks the Debian packages into .deps/NAME,
# with all dependencies unless ALONE=1. apt runs with private package lists, and installs nothing on
# the system.
unpack_debian() {
    local state=$deps/$1.apt package
    rm -rf "$state"
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(debian_mirror) $2 main" \
        >"$state/sources.list"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
        -o "APT::Architecture=$3" -o "APT::Architectures=$3"
        -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1)
    "${apt[@]}" update
    if [[ ${ALONE:-} ]]; then
        (cd "$state/archives" && "${apt[@]}" download "${@:4}")
    else
        "${apt[@]}" install --download-only --no-install-recommends "${@:4}"
    fi
    for package in "$state"/archives/*.deb; do
        dpkg-deb --extract "$package" "$state/root"
    done
    rm -rf "${deps:?}/$1"
    mv "$state/root" "$deps/$1"
    rm -rf "$state"
}
