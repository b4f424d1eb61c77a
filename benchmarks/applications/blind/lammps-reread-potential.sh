#!/bin/bash
# packages: lammps lammps-data
# fault: An annealing loop sets the potential anew for every temperature, so rank 0 parses the same file each time.
# fix: Set it once, before the loop.
# kind: late_ranks|file_io
# cause: read_file|PairEAM.*::coeff|Reader|pair_coeff
# rank: 0
# result: grep '^energy' output.txt
set -euo pipefail
potential="pair_coeff * * /usr/share/lammps/potentials/AlFe_mm.eam.fs Al"
case ${1:-} in
  faulty) again=$potential ;;
  fixed) again= ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

cat > in.anneal << END
units metal
lattice fcc 4.05
region cell block 0 8 0 5 0 5
create_box 1 cell
create_atoms 1 box
pair_style eam/fs
$potential
velocity all create 600 4711 loop geom
fix move all nve
variable stage loop 100
label next_stage
$again
velocity all scale \$(600 - 4 * v_stage)
run 10 post no
next stage
jump SELF next_stage
print "energy \$(pe:%.6f)"
END
echo "mpiexec -np 2 lmp -in in.anneal"
