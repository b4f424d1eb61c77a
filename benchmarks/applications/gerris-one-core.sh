#!/bin/bash
# packages: gerris
# fault: The launcher is given a set of one core, so both ranks run on it while the other is idle.
# fix: Give it both cores.
# kind: slow_ranks
# cause:
# rank:
# result: cat speed.txt
set -euo pipefail
case ${1:-} in
  faulty) cores=0 ;;
  fixed) cores=0,1 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

cat > cavity.gfs << END
2 1 GfsSimulation GfsBox GfsGEdge {} {
  Time { iend = 2 dtmax = 0.002 }
  Refine 7
  SourceViscosity 1e-3
  OutputScalarNorm { start = end } speed.txt { v = Velocity }
}
GfsBox { pid = 0 top = Boundary { BcDirichlet U 1 } }
GfsBox { pid = 1 top = Boundary { BcDirichlet U 1 } }
1 2 right
END
echo "mpiexec -np 2 --cpu-set $cores --oversubscribe --bind-to core:overload-allowed gerris2D cavity.gfs"
