#!/bin/bash
# Submits a job that records a program, and a small one that analyses the trace if the first succeeds. Run it on a
# login node, after editing the two lists of options:
#
#   ./slurm-two-jobs.sh ./app ARGUMENTS...
set -euo pipefail

measurement=(--nodes=4 --ntasks=512 --time=00:30:00)
analysis=(--nodes=1 --ntasks-per-node=1 --cpus-per-task=32 --time=00:10:00)

: "${1:?usage: $0 PROGRAM [ARGUMENTS...]}"
export EXPERIMENT=${EXPERIMENT:-scout_$(date +%Y%m%d_%H%M%S)}

first=$(sbatch --parsable --job-name=measure "${measurement[@]}" /dev/stdin "$@" << 'END'
#!/bin/bash
exec scout run --no-analysis --output "$EXPERIMENT" -- srun "$@"
END
)
first=${first%;*} # without the name of the cluster

second=$(sbatch --parsable --job-name=scout --dependency="afterok:$first" --kill-on-invalid-dep=yes "${analysis[@]}" << 'END'
#!/bin/bash
exec srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" scout "$EXPERIMENT"
END
)
echo "Job $first records $EXPERIMENT, and job ${second%;*} analyses it."
