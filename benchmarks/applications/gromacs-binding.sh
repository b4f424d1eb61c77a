#!/bin/bash
# packages: gromacs
# fault: The launcher binds the only rank to one core, so its two OpenMP threads take turns on it.
# fix: Give the threads a core each, with --bind-to none.
# kind: slow_ranks
# cause:
# rank: 0
# result: grep -A6 ' Energies (kJ/mol)' md.log
set -euo pipefail
case ${1:-} in
  faulty) binding=core ;;
  fixed) binding=none ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

{
  gmx solvate -cs spc216.gro -box 3.5 3.5 3.5 -o water.gro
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
nsteps = 800
coulombtype = PME
rcoulomb = 1.2
rvdw = 1.2
fourierspacing = 0.16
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
# Without -reprod, it chooses its Fourier transforms by timing them, and so its last digits by chance.
echo "mpiexec -np 1 --bind-to $binding gmx_mpi mdrun -s md.tpr -ntomp 2 -pin off -noconfout -reprod"
