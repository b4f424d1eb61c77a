#!/bin/bash
# packages: lammps
# fault: A slab drifts along the axis across which the periodic box is cut, so the ranks hold it in turn.
# fix: Cut the box along the drift, so that each rank always holds half of the slab.
# kind: moving_load
# cause: PairLJCut::compute|Verlet::run
# rank:
# result: awk '/^ *Step/ { getline; getline; printf "%d %.4f %.4f\n", $1, $2, $3 }' output.txt
set -euo pipefail
case ${1:-} in
  faulty) grid="2 1 1" ;;
  fixed) grid="1 2 1" ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

cat > in.drift << END
units lj
processors $grid
lattice fcc 1.0
region cell block 0 48 0 24 0 6
region slab block 9 14.9 0 24 0 6
create_box 1 cell
create_atoms 1 region slab
mass 1 1
velocity all create 0.3 4711 loop geom
velocity all set 25 0 0 sum yes units box
pair_style lj/cut 3.5
pair_coeff * * 1 1
neighbor 0.5 bin
neigh_modify every 10 delay 0 check no
fix move all nve
thermo 200
run 800
END
echo "mpiexec -np 2 lmp -in in.drift"
