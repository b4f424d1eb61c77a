#!/bin/bash
# packages: mpb-mpi
# fault: A grid of 16 by 16 points is shared by two ranks, so every FFT is mostly an exchange of tiny messages.
# fix: Run it on one rank.
# kind: small_messages
# cause: fft|transpose|maxwell
# rank:
# result: grep '^Gap from' output.txt | cut -c1-24
set -euo pipefail
case ${1:-} in
  faulty) ranks=2 ;;
  fixed) ranks=1 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

cat > rods.ctl << END
(set! num-bands 2)
(set! resolution 16)
(set! geometry-lattice (make lattice (size 1 1 no-size)))
(set! geometry (list (make cylinder (center 0 0 0) (radius 0.2) (height infinity)
                                    (material (make dielectric (epsilon 12))))))
(set! k-points (interpolate 550 (list (vector3 0 0 0) (vector3 0.5 0 0) (vector3 0.5 0.5 0) (vector3 0 0 0))))
(set! deterministic? true)
(run-te)
(run-tm)
END
echo "env OPENBLAS_NUM_THREADS=1 GC_MARKERS=1 GUILE_AUTO_COMPILE=0 mpiexec -np $ranks mpb-mpi rods.ctl"
