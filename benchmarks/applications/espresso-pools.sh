#!/bin/bash
# packages: quantum-espresso quantum-espresso-data
# fault: Two pools are asked for, but there is only one k-point to deal out, so rank 0 has all the bands.
# fix: Use one pool, in which both ranks share the plane waves of the k-point.
# kind: uneven_decomposition|late_ranks
# cause:
# rank: 0
# result: grep 'total energy *=' output.txt
set -euo pipefail
case ${1:-} in
  faulty) pools=2 ;;
  fixed) pools=1 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

cat > silicon.in << END
&control calculation = 'scf', pseudo_dir = '/usr/share/espresso/pseudo', outdir = '.', disk_io = 'none' /
&system ibrav = 1, celldm(1) = 10.2, nat = 8, ntyp = 1, ecutwfc = 54, nbnd = 32 /
&electrons conv_thr = 1e-8, startingwfc = 'atomic' /
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0.00 0.00 0.00
Si 0.00 0.50 0.50
Si 0.50 0.00 0.50
Si 0.50 0.50 0.00
Si 0.25 0.25 0.25
Si 0.25 0.75 0.75
Si 0.75 0.25 0.75
Si 0.75 0.75 0.25
K_POINTS tpiba
1
0.25 0.25 0.25 1
END
echo "mpiexec -np 2 pw.x -npool $pools -in silicon.in"
