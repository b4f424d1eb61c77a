#!/bin/bash
# packages: cp2k
# fault: One rank runs two threads, but the forces of the Tersoff potential are shared only among ranks.
# fix: Run two ranks with one thread each.
# kind: serial_code
# cause:
# rank:
# result: awk 'END { printf "%d %.6f\n", $1, $5 }' silicon-1.ener
set -euo pipefail
case ${1:-} in
  faulty) ranks=1 threads=2 ;;
  fixed) ranks=2 threads=1 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

cat > silicon.inp << END
&GLOBAL
  PROJECT silicon
  RUN_TYPE MD
  PRINT_LEVEL LOW
&END
&MOTION
  &MD
    ENSEMBLE NVE
    STEPS 170
    TIMESTEP 2
    TEMPERATURE 300
    &PRINT
      &PROGRAM_RUN_INFO OFF
      &END
    &END
  &END
  &PRINT
    &TRAJECTORY OFF
    &END
    &RESTART OFF
    &END
    &RESTART_HISTORY OFF
    &END
  &END
&END
&FORCE_EVAL
  METHOD FIST
  &MM
    &FORCEFIELD
      &CHARGE
        ATOM Si
        CHARGE 0
      &END
      &NONBONDED
        &TERSOFF
          ATOMS Si Si
        &END
      &END
    &END
    &NEIGHBOR_LISTS
      VERLET_SKIN 1
    &END
    &POISSON
      &EWALD
        EWALD_TYPE NONE
      &END
    &END
  &END
  &SUBSYS
    &CELL
      ABC 5.43 5.43 5.43
      MULTIPLE_UNIT_CELL 7 7 7
    &END
    &COORD
      SCALED
      Si 0 0 0
      Si 0.5 0.5 0
      Si 0.5 0 0.5
      Si 0 0.5 0.5
      Si 0.25 0.25 0.25
      Si 0.75 0.75 0.25
      Si 0.75 0.25 0.75
      Si 0.25 0.75 0.75
    &END
    &TOPOLOGY
      CONN_FILE_FORMAT OFF
      MULTIPLE_UNIT_CELL 7 7 7
    &END
  &END
&END
END
echo "env OMP_NUM_THREADS=$threads OPENBLAS_NUM_THREADS=1 mpiexec -np $ranks --bind-to none cp2k.psmp -i silicon.inp"
