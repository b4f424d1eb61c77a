#!/bin/bash
# Records a program, and analyses its trace on the same nodes. The program may have Score-P in it, or not.
#
#   sbatch --nodes=4 --ntasks=512 slurm-one-job.sh ./app ARGUMENTS...
#
#SBATCH --job-name=scout
#SBATCH --time=00:30:00
set -euo pipefail

experiment=${EXPERIMENT:-scout_$SLURM_JOB_ID}

scout run --no-analysis --output "$experiment" -- srun "$@"

# One process on each node, with a thread for each core that the job has there. srun would ignore --whole if it
# inherited a number of cores for each task.
unset SLURM_CPUS_PER_TASK SLURM_TRES_PER_TASK SRUN_CPUS_PER_TASK
srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 --whole --cpu-bind=none scout "$experiment"
