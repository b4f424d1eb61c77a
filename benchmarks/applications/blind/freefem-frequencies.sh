#!/bin/bash
# packages: freefem++
# fault: A sweep over frequencies is cut into two blocks, and rank 1 gets the high ones, which need the fine meshes.
# fix: Deal the frequencies out in turn.
# kind: late_ranks|uneven_decomposition
# cause:
# rank: 1
# result: grep '^energy' output.txt
set -euo pipefail
case ${1:-} in
  faulty) owner="k * mpisize / count" ;;
  fixed) owner="k % mpisize" ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

cat > sweep.edp << END
int count = 32;
real[int] mine(count), all(count);
mine = 0;
for (int k = 0; k < count; k++) {
  if ($owner != mpirank) continue;
  real wave = 4.3 + k;
  mesh Th = square(6 + 3 * k, 6 + 3 * k);
  fespace Vh(Th, P2);
  Vh u, v;
  solve helmholtz(u, v, solver = sparsesolver)
    = int2d(Th)(dx(u) * dx(v) + dy(u) * dy(v) - wave^2 * u * v)
    - int2d(Th)(exp(-200 * ((x - 0.3)^2 + (y - 0.4)^2)) * v) + on(1, 2, 3, 4, u = 0);
  mine[k] = int2d(Th)(u^2);
}
mpiAllReduce(mine, all, mpiCommWorld, mpiSUM);
if (mpirank == 0) cout << "energy " << all.sum << endl;
END
echo "env OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 mpiexec -np 2 FreeFem++-mpi -nw -v 0 sweep.edp"
