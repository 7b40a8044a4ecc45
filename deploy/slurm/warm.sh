#!/usr/bin/env bash
#SBATCH --job-name=warmjit-warm
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=32
#SBATCH --time=00:30:00
#
# Usage: warm.sh PLAN_OR_RECORDING BUNDLE
# The CPU job that submit.sh submits. Compiles the kernels of a plan or a recording into BUNDLE.
# This job needs the same toolkit and headers as the GPU job, but no GPU.
set -euo pipefail

# Exit status 1 means that some kernel does not compile. The bundle still holds the other kernels,
# and the program may well expect that failure, so the GPU job should still run.
status=0
warmjit export "$2" --for "$1" || status=$?
((status <= 1))
