#!/bin/bash
# packages: lammps
# fault: A slab fills 60% of a box that is cut in the middle, so rank 0 owns five atoms of every six.
# fix: Move the cut with the balance command, so that both ranks own as many atoms.
# kind: uneven_decomposition|late_ranks
# cause: PairLJCut::compute|Verlet::run
# rank: 0
# result: grep -A4 '^Step' output.txt
set -euo pipefail
case ${1:-} in
  faulty) balance= ;;
  fixed) balance="balance 1.0 shift x 20 1.0" ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

cat > in.slab << END
units lj
processors 2 1 1
boundary f p p
lattice fcc 1.0
region cell block -0.5 40 0 14 0 14
region slab block 0 23.9 0 14 0 14
create_box 1 cell
create_atoms 1 region slab
mass 1 1
velocity all create 0.6 4711 loop geom
pair_style lj/cut 2.5
pair_coeff * * 1 1
neigh_modify every 10 delay 0 check no
fix move all nve
fix walls all wall/reflect xlo EDGE xhi EDGE
$balance
thermo 200
run 600
END
echo "mpiexec -np 2 lmp -in in.slab"
