#!/bin/bash
# Records a program, and analyses its trace on the same nodes. The program may have Score-P in it, or not.
# Edit the resources and the program, then: qsub pbs-one-job.sh
#
#PBS -N scout
#PBS -l select=4:ncpus=128:mpiprocs=128
#PBS -l walltime=00:30:00
#PBS -j oe
#PBS -V
set -euo pipefail

program=(./app)

cd "$PBS_O_WORKDIR"
experiment=${EXPERIMENT:-scout_${PBS_JOBID%%.*}}

scout run --no-analysis --output "$experiment" -- mpiexec "${program[@]}"
mpiexec scout "$experiment"
