#!/bin/bash
# packages: libpetsc-real-dev libpetsc3.18-dev-examples pkg-config
# fault: A system of 64 unknowns is spread over two ranks, whose messages cost more than the arithmetic they share.
# fix: Solve it on one rank.
# kind: small_messages
# cause: VecScatter|PetscSF|MatMult|VecNorm|Vec[MT]?Dot
# rank:
# result: cat output.txt
set -euo pipefail
case ${1:-} in
  faulty) ranks=2 ;;
  fixed) ranks=1 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

sources=(/usr/share/petsc/*/share/petsc/examples/src/ksp/ksp/tutorials/ex2.c)
read -ra flags <<< "$(pkg-config --cflags --libs petsc)"
mpicc -O2 -g -o ex2 "${sources[0]}" "${flags[@]}" -lm > prepare.log 2>&1
# A fixed number of Jacobi sweeps is the same arithmetic on any number of ranks.
echo "mpiexec -np $ranks ./ex2 -m 8 -n 8 -ksp_type richardson -pc_type jacobi -ksp_richardson_scale 0.0005" \
  "-ksp_convergence_test skip -ksp_norm_type unpreconditioned -ksp_max_it 300000"
