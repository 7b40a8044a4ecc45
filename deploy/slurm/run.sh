#!/usr/bin/env bash
#SBATCH --job-name=warmjit-run
#SBATCH --nodes=16
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --time=02:00:00
#
# Usage: run.sh BUNDLE COMMAND...
# The GPU job that submit.sh submits. Runs COMMAND on every rank, with the kernels in BUNDLE.
set -euo pipefail

# Copy the bundle to each node, to spare the shared file system. If the copy fails, the nodes read
# the original.
bundle=/tmp/warmjit-$SLURM_JOB_ID.wjb
if sbcast --force "$1" "$bundle"; then
    trap 'srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 rm -f "$bundle" || true' EXIT
else
    bundle=$1
fi
shift

# Keep any bundles that the site's modulefile has already put in WARMJIT_BUNDLES.
export WARMJIT_BUNDLES=${bundle//:/\\:}${WARMJIT_BUNDLES:+:$WARMJIT_BUNDLES}
srun warmjit run -- "$@"
