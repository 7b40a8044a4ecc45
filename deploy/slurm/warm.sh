#!/usr/bin/env bash
#SBATCH --job-name=warmjit-warm
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=32
#SBATCH --time=00:30:00
#
# warm.sh PLAN_OR_RECORDING BUNDLE. It needs the GPU job's toolkit and headers, and no GPU.
set -euo pipefail

# Status 1 means that some kernel does not compile. The bundle has the rest, and the program may
# well expect that failure, so the GPU job should still run.
status=0
warmjit export "$2" --for "$1" || status=$?
warmjit stop
((status <= 1))
