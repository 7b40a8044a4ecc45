#!/usr/bin/env bash
# Usage: tests/systems/cluster.sh BUILD [PYTEST FLAG]...
#
# Runs test_cluster.py, which starts a real one-node Slurm and needs root. The tests run in their
# own network namespace, with only loopback, and their own pid namespace, so that they reach nothing
# outside and leave no process behind.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

# Not in /tmp, because some of the jobs have a private /tmp.
TMPDIR=$(mktemp -d /var/tmp/warmjit-XXXXXX)
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT

# shellcheck disable=SC2016 # the inner shell expands these
unshare --net --uts --mount --pid --fork --mount-proc --kill-child bash -ec '
    ip link set lo up
    ip address add 127.0.0.2/8 dev lo # or glibc resolves no name, for want of a network
    hostname localhost
    mkdir -p -m 700 /tmp/warmjit-0
    mount -t tmpfs -o mode=700 none /tmp/warmjit-0
    BUILD=$1 .deps/venv/bin/pytest --basetemp="$TMPDIR/t" tests/systems/test_cluster.py "${@:2}"
    exit' - "$@"
