# shellcheck shell=bash
# Part of deploy/bootstrap.sh: installs system packages with apt or dnf. `need` collects the missing
# packages, and `install_missing` installs them together.

missing=()

if command -v dnf >/dev/null && ! command -v apt-get >/dev/null; then
    manager=dnf
else
    manager=apt-get
fi

# need APT-NAME DNF-NAME COMMAND...: adds the package to `missing` unless COMMAND succeeds. Running
# a command, instead of asking the package manager, means that a module or a conda installation
# counts too. A DNF-NAME of - means that RHEL has no such package.
need() {
    "${@:3}" >/dev/null 2>&1 && return
    if [[ $manager == apt-get ]]; then
        missing+=("$1")
    elif [[ $2 != - ]]; then
        missing+=("$2")
    else
        say "dnf has nothing like Debian's $1, so what uses it will not run"
    fi
}

has_header() { echo "#include <$1>" | "${CC:-cc}" -E -; }
has_library() { pkg-config --exists "$1"; }
has_msgpack() { has_library msgpack-c || has_library msgpack; }
has_fuzzer() { compgen -G "$(clang-14 -print-resource-dir)/lib/*/libclang_rt.fuzzer*.a"; }

need_build() {
    need build-essential gcc has_header stdio.h
    need cmake cmake cmake --version
    need pkg-config pkgconf-pkg-config pkg-config --version
    need libuv1-dev libuv-devel has_library libuv
    need libsqlite3-dev sqlite-devel has_library sqlite3
    need libssl-dev openssl-devel has_library libcrypto
    need libzstd-dev libzstd-devel has_library libzstd
    need libjansson-dev jansson-devel has_library jansson
    need libhiredis-dev hiredis-devel has_library hiredis
    need libmsgpack-dev msgpack-devel has_msgpack
}

# Optional in a build, so only what tests or measures s3:// needs libcurl.
need_libcurl() { need libcurl4-openssl-dev libcurl-devel has_library libcurl; }
need_cmocka() { need libcmocka-dev libcmocka-devel has_library cmocka; }

# Debian 13 renamed libmsgpack-dev to libmsgpack-c-dev.
rename_msgpack() {
    if [[ $manager == apt-get ]] && apt-cache show libmsgpack-c-dev >/dev/null 2>&1; then
        missing=("${missing[@]/#libmsgpack-dev/libmsgpack-c-dev}")
    fi
}

explain_repositories() {
    [[ $manager == dnf ]] || return 0
    say "on RHEL and its rebuilds, some are in EPEL and CRB (PowerTools), which Rocky and Alma enable with:"
    say "    sudo dnf install epel-release && sudo crb enable"
}

list_missing() {
    rename_msgpack
    say "these packages, or their equivalents, are missing. To install them:"
    say "    sudo $manager install ${missing[*]}"
    explain_repositories
}

install_missing() {
    ((${#missing[@]})) || return 0
    local as_root=(env)
    ((EUID == 0)) || as_root=(sudo)
    [[ -t 0 || $EUID == 0 ]] || as_root+=(-n)
    if [[ ${BOOTSTRAP_INSTALL:-1} == 0 ]] || ! command -v "$manager" >/dev/null ||
        ! "${as_root[@]}" true 2>/dev/null; then
        list_missing
        exit 1
    fi
    say "installing ${missing[*]}"
    if [[ $manager == apt-get ]]; then
        "${as_root[@]}" apt-get update -qq
        rename_msgpack
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
    elif ! "${as_root[@]}" dnf install --quiet --assumeyes "${missing[@]}" >/dev/null; then
        explain_repositories
        exit 1
    fi
    missing=()
}
