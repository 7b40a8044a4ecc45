#!/usr/bin/env bash
#SBATCH --job-name=warmjit-run
#SBATCH --nodes=16
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --time=02:00:00
#
# run.sh BUNDLE COMMAND...
set -euo pipefail

# Each node gets a copy, which spares the shared file system. If that fails, read it in place.
export WARMJIT_BUNDLES=/tmp/warmjit-$SLURM_JOB_ID.wjb
if sbcast --force "$1" "$WARMJIT_BUNDLES"; then
    trap 'srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 rm -f "$WARMJIT_BUNDLES"' EXIT
else
    WARMJIT_BUNDLES=$1
fi
shift

srun warmjit run -- "$@"
