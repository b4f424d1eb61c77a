#!/bin/bash
# packages: openfoam openfoam-examples
# fault: Multigrid stops at a large coarsest level and solves it directly, so rank 0 factorises a dense matrix alone.
# fix: Coarsen down to ten cells.
# kind: late_ranks|serial_chain
# cause: LUDecompose|LUscalarMatrix|GAMGSolver::GAMGSolver
# rank: 0
# result: awk '/^Courant Number/ { mean = $4 } END { printf "%.4f\n", mean }' output.txt
set -euo pipefail
case ${1:-} in
  faulty) cells=200 ;;
  fixed) cells=10 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

export WM_PROJECT_DIR=/usr/share/openfoam
cp -r /usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity/. .
sed -i 's/(20 20 1)/(100 100 1)/' system/blockMeshDict
sed -i -e 's/^deltaT .*/deltaT 0.0005;/' -e 's/^endTime .*/endTime 0.0125;/' \
  -e 's/^writeInterval .*/writeInterval 1000;/' system/controlDict
cat > system/fvSolution << END
FoamFile { version 2.0; format ascii; class dictionary; object fvSolution; }
solvers
{
    "p|pFinal"
    {
        solver GAMG; smoother GaussSeidel; tolerance 1e-6; relTol 0;
        nCellsInCoarsestLevel $cells; directSolveCoarsest yes;
    }
    U { solver smoothSolver; smoother symGaussSeidel; tolerance 1e-5; relTol 0; }
}
PISO { nCorrectors 2; nNonOrthogonalCorrectors 0; pRefCell 0; pRefValue 0; }
END
cat > system/decomposeParDict << END
FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
numberOfSubdomains 2;
method simple;
simpleCoeffs { n (2 1 1); delta 0.001; }
END
{
  blockMesh
  decomposePar
} > prepare.log 2>&1
echo "env WM_PROJECT_DIR=$WM_PROJECT_DIR mpiexec -np 2 icoFoam -parallel"
