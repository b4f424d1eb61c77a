#!/bin/bash
# packages: liggghts
# fault: All grains are written as text every five time steps, in which they hardly move.
# fix: Write them every 500 steps.
# kind: file_io
# cause: Dump|Output::write
# rank:
# result: grep -A3 '^ *Step' output.txt
set -euo pipefail
case ${1:-} in
  faulty) every=5 ;;
  fixed) every=500 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

cat > in.grains << END
units si
atom_style granular
atom_modify map array
boundary p p f
newton off
communicate single vel yes
processors 2 1 1
region box block 0 0.08 0 0.04 0 0.028
region bed block 0 0.08 0 0.04 0 0.02
create_box 1 box
lattice sc 0.002 origin 0.5 0.5 0.5
create_atoms 1 region bed
set group all diameter 0.00199 density 2500
velocity all set 0.05 0 0
neighbor 0.0005 bin
neigh_modify delay 0
fix m1 all property/global youngsModulus peratomtype 5e6
fix m2 all property/global poissonsRatio peratomtype 0.45
fix m3 all property/global coefficientRestitution peratomtypepair 1 0.5
fix m4 all property/global coefficientFriction peratomtypepair 1 0.3
pair_style gran model hertz tangential history
pair_coeff * *
timestep 1e-5
fix pull all gravity 9.81 vector 0 0 -1
fix floor all wall/gran model hertz tangential history primitive type 1 zplane 0
fix move all nve/sphere
thermo_style custom step atoms ke
thermo 1000
dump grains all custom $every grains.dump id x y z vx vy vz radius
run 1500
END
echo "env OMP_NUM_THREADS=1 mpiexec -np 2 liggghts -in in.grains"
