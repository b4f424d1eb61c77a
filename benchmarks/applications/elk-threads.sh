#!/bin/bash
# packages: elk-lapw
# fault: Each of the two ranks starts a thread for every core, so four threads share two cores.
# fix: Give each rank one thread.
# kind: slow_ranks
# cause:
# rank:
# result: cut -c1-12 TOTENERGY.OUT
set -euo pipefail
case ${1:-} in
  faulty) threads=2 ;;
  fixed) threads=1 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

cat > elk.in << END
tasks
  0

sppath
  '/usr/share/elk-lapw/species/'

avec
  5.13 5.13 0.00
  5.13 0.00 5.13
  0.00 5.13 5.13

atoms
  1
  'Si.in'
  2
  0.00 0.00 0.00
  0.25 0.25 0.25

ngridk
  6 6 6

maxscl
  10
END
echo "env OMP_NUM_THREADS=$threads taskset -c 0,1 mpiexec -np 2 --bind-to none elk-lapw"
