#!/usr/bin/env bash
# Submits two Slurm jobs. A CPU job (warm.sh) compiles the kernels into BUNDLE. Once that job has
# succeeded, a GPU job (run.sh) runs COMMAND.
#
#     submit.sh PLAN_OR_RECORDING BUNDLE COMMAND...
#
# BUNDLE must be on a file system that both jobs see. Edit the #SBATCH lines of warm.sh and
# run.sh for your site.
set -euo pipefail

if (($# < 3)); then
    echo "usage: $0 PLAN_OR_RECORDING BUNDLE COMMAND..." >&2
    exit 2
fi
here=$(dirname "${BASH_SOURCE[0]}")
workload=$1
bundle=$2
shift 2

warming=$(sbatch --parsable "$here/warm.sh" "$workload" "$bundle")
sbatch --dependency="afterok:${warming%%;*}" --kill-on-invalid-dep=yes "$here/run.sh" "$bundle" "$@"
