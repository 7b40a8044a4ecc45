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
bundle=/tmp/warmjit-$SLURM_JOB_ID.wjb
if sbcast --force "$1" "$bundle"; then
    trap 'srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 rm -f "$bundle" || true' EXIT
else
    bundle=$1
fi
shift

# A site's module may have named bundles of its own.
export WARMJIT_BUNDLES=${bundle//:/\\:}${WARMJIT_BUNDLES:+:$WARMJIT_BUNDLES}
srun warmjit run -- "$@"
