#!/bin/bash
# Submits a job that records a program, and a small one that analyses the trace if the first succeeds. Run it on a
# login node, after editing the two lists of options:
#
#   ./pbs-two-jobs.sh ./app ARGUMENTS...
set -euo pipefail

measurement=(-l select=4:ncpus=128:mpiprocs=128 -l walltime=00:30:00)
analysis=(-l select=1:ncpus=32 -l walltime=00:10:00)

: "${1:?usage: $0 PROGRAM [ARGUMENTS...]}"
experiment=${EXPERIMENT:-scout_$(date +%Y%m%d_%H%M%S)}

# Submits the command after "--" as a job that starts in this directory, with the options before it.
submit() {
  local options=()
  while [[ $1 != -- ]]; do options+=("$1") && shift; done
  printf 'cd %q && exec %s\n' "$PWD" "$(printf '%q ' "${@:2}")" | qsub -S /bin/bash -V -j oe "${options[@]}"
}

first=$(submit -N measure "${measurement[@]}" -- scout run --no-analysis --output "$experiment" -- mpiexec "$@")
second=$(submit -N scout -W "depend=afterok:$first" "${analysis[@]}" -- scout "$experiment")
echo "Job $first records $experiment, and job $second analyses it."
