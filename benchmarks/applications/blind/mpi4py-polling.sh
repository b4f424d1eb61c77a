#!/bin/bash
# packages: python3-mpi4py python3-numpy
# fault: To spare the processor, a rank that waits for its halo tests the request and sleeps for 2 ms if it is not done.
# fix: Wait for the request.
# kind: slow_polling
# cause: MPI_Testall
# rank:
# result: grep '^heat' output.txt
set -euo pipefail
case ${1:-} in
  faulty) wait="while not MPI.Request.Testall(requests): time.sleep(0.002)" ;;
  fixed) wait="MPI.Request.Waitall(requests)" ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

cat > heat.py << END
import time
import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
other = 1 - world.rank
u = np.zeros((402, 400))
u[1:-1, 1:-1] = np.random.default_rng(world.rank).random((400, 398))
edge, halo = (u[-2], u[-1]) if world.rank == 0 else (u[1], u[0])
for step in range(700):
    requests = [world.Irecv(halo, other), world.Isend(edge, other)]
    $wait
    u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
heat = world.reduce(u[1:-1].sum())
if world.rank == 0:
    print("heat", heat)
END
echo "env OPENBLAS_NUM_THREADS=1 mpiexec -np 2 /usr/bin/python3 heat.py"
