#!/bin/bash
# packages: tree-ppuzzle
# fault: One rank is started for each core, but rank 0 only hands out work, so a single worker does it all.
# fix: Start a third rank, and let waiting ranks yield their core.
# kind: late_ranks|serial_chain
# cause:
# rank: 1
# result: cksum < genes.phy.dist
set -euo pipefail
case ${1:-} in
  faulty) ranks=2 ;;
  fixed) ranks=3 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

awk 'BEGIN {
  srand(7); taxa = 25; sites = 1500; print taxa, sites
  for (t = 0; t < taxa; t++) {
    line = ""
    for (s = 0; s < sites; s++) {
      base[t, s] = t == 0 || rand() < 0.1 ? substr("ACGT", 1 + int(4 * rand()), 1) : base[int((t - 1) / 2), s]
      line = line base[t, s]
    }
    printf "taxon%-5d%s\n", t, line
  }
}' > genes.phy
# Each worker draws its own random numbers, so the tree depends on the ranks. The distances do not.
echo y > answers.txt
echo "mpiexec -np $ranks --oversubscribe --bind-to none --mca mpi_yield_when_idle 1" \
  "tree-ppuzzle -randseed=7 -param=answers.txt genes.phy"
