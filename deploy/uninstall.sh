#!/usr/bin/env bash
# usage: uninstall.sh BUILD
# Removes what `cmake --install BUILD` installs, below $DESTDIR if that is set. `make uninstall` runs
# this script. Users' caches stay.
#
# The list of files comes from an install into a temporary directory. CMake's own list would be that
# of the build's latest install, which may have gone to another prefix.
set -euo pipefail
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
DESTDIR=$stage cmake --install "$1" >/dev/null
prefix=$(sed -n 's/^CMAKE_INSTALL_PREFIX:[A-Z]*=//p' "$1/CMakeCache.txt")

removed=0
while IFS= read -r -d '' path; do
    installed=${DESTDIR:-}/$path
    [[ -e $installed || -L $installed ]] || continue
    rm -f -- "$installed"
    removed=$((removed + 1))
    # Python compiles the plug-ins in place, if the user who runs them may write there.
    if [[ $path == *.py ]]; then
        rm -f -- "${installed%/*}/__pycache__/$(basename "$path" .py)".*.pyc
    fi
done < <(find "$stage" ! -type d -printf '%P\0')

# Only warmjit's own directories go, and only if they are empty. Directories such as bin/ stay.
while IFS= read -r -d '' path; do
    [[ /${path#"${prefix#/}"}/ == */warmjit/* ]] || continue
    for directory in "${DESTDIR:-}/$path/__pycache__" "${DESTDIR:-}/$path"; do
        if [[ -d $directory && ! -L $directory ]]; then
            rmdir --ignore-fail-on-non-empty -- "$directory"
        fi
        if [[ -d $directory ]]; then
            find "$directory" -maxdepth 1 ! -type d -printf 'left %p, which this release does not install\n' >&2
        fi
    done
done < <(find "$stage" -depth -mindepth 1 -type d -printf '%P\0')

if ((removed == 0)); then
    echo "warmjit is not installed in ${DESTDIR:-}$prefix; give the PREFIX that 'make install' had" >&2
    exit 1
fi
echo "removed $removed files from ${DESTDIR:-}$prefix"
