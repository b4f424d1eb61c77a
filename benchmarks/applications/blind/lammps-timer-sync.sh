#!/bin/bash
# packages: lammps
# fault: A "timer sync" left from profiling puts a barrier between rank 0's pair forces and rank 1's bonded forces.
# fix: Remove it, so that the solvent's pairs and the chains' bonded terms are computed at the same time.
# kind: needless_sync
# cause: Timer::|Verlet::run
# rank:
# result: grep -A3 '^ *Step' output.txt
set -euo pipefail
case ${1:-} in
  faulty) timer="timer full sync" ;;
  fixed) timer="timer full nosync" ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

# Ideal chains, in the right half of the box.
awk 'BEGIN {
  chains = 256; beads = 24
  print "chains\n"
  print chains * beads, "atoms\n" chains * (beads - 1), "bonds"
  print chains * (beads - 2), "angles\n" chains * (beads - 3), "dihedrals"
  print "2 atom types\n1 bond types\n1 angle types\n1 dihedral types"
  print "0 64 xlo xhi\n0 19.05 ylo yhi\n0 19.05 zlo zhi\n\nAtoms\n"
  for (c = 0; c < chains; c++) for (b = 0; b < beads; b++)
    print c * beads + b + 1, c + 1, 2, 38 + 0.82 * b, 1.19 * (c % 16) + 0.57 * (b % 2), 1.19 * int(c / 16) + 0.1
  split("Bonds Angles Dihedrals", section)
  for (s = 1; s <= 3; s++) {
    print "\n" section[s] "\n"
    n = 0
    for (c = 0; c < chains; c++) for (b = 1; b <= beads - s; b++) {
      line = ++n " 1"
      for (k = 0; k <= s; k++) line = line " " (c * beads + b + k)
      print line
    }
  }
}' > chains.data
cat > in.layers << END
units lj
atom_style molecular
processors 2 1 1
boundary f p p
read_data chains.data
lattice fcc 1.0
region solvent block 8 16 0 19 0 19 units box
create_atoms 1 region solvent
mass * 1
velocity all create 0.3 4711 loop geom
pair_style lj/cut 3.0
pair_coeff * * 1 1
pair_coeff * 2 0 0.1 0.1
bond_style harmonic
bond_coeff 1 200 1
angle_style harmonic
angle_coeff 1 50 110
dihedral_style opls
dihedral_coeff 1 1.4 -0.3 3.1 0
neigh_modify every 40 delay 0 check no
timestep 0.002
fix move all nve
fix walls all wall/reflect xlo EDGE xhi EDGE
$timer
thermo 700
run 1400
END
echo "mpiexec -np 2 lmp -in in.layers"
