#!/bin/bash
# packages: gromacs
# fault: One of two ranks is set aside for a small PME mesh, so rank 0 computes all short-range forces.
# fix: Use no separate PME rank.
# kind: late_ranks|uneven_decomposition
# cause:
# rank: 0
# result: awk '/ Energies \(kJ\/mol\)/ { getline; getline; printf "%.3e %.3e\n", $1, $2; exit }' md.log
set -euo pipefail
case ${1:-} in
  faulty) pme=1 ;;
  fixed) pme=0 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

{
  gmx solvate -cs spc216.gro -box 5 4 4 -o water.gro
  cat > topol.top << END
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
SOL $(grep -c OW water.gro)
END
  cat > md.mdp << END
integrator = md
dt = 0.002
nsteps = 200
coulombtype = PME
rcoulomb = 1.5
rvdw = 1.5
fourierspacing = 0.2
tcoupl = v-rescale
tc-grps = System
tau-t = 0.1
ref-t = 300
ld-seed = 1
gen-vel = yes
gen-temp = 300
gen-seed = 1
END
  gmx grompp -f md.mdp -c water.gro -p topol.top -o md.tpr
} > prepare.log 2>&1
echo "env OMP_NUM_THREADS=1 mpiexec -np 2 gmx_mpi mdrun -s md.tpr -npme $pme -ntomp 1 -pin off -noconfout -reprod"
