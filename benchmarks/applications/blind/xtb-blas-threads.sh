#!/bin/bash
# packages: xtb libopenblas0-pthread
# fault: OpenBLAS starts threads of its own beside those of OpenMP, and the two pools fight for the cores.
# fix: Give OpenBLAS one thread.
# kind: slow_ranks
# cause:
# rank:
# result: awk '/TOTAL ENERGY/ { printf "%.3f\n", $4 }' output.txt
set -euo pipefail
case ${1:-} in
  faulty) blas=2 ;;
  fixed) blas=1 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

awk 'BEGIN {
  print 81; print "27 water molecules"
  for (i = 0; i < 27; i++) {
    x = 3.1 * (i % 3); y = 3.1 * (int(i / 3) % 3); z = 3.1 * int(i / 9)
    print "O", x, y, z; print "H", x + 0.96, y, z; print "H", x - 0.24, y + 0.93, z
  }
}' > water.xyz
echo "env OMP_NUM_THREADS=2 OPENBLAS_NUM_THREADS=$blas xtb water.xyz --opt --cycles 20"
