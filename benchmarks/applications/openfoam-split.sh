#!/bin/bash
# packages: openfoam openfoam-examples
# fault: The decomposition gives rank 0 9168 of the 12225 cells.
# fix: Give it 6112 of them, which is half.
# kind: uneven_decomposition
# cause:
# rank: 0
# result: cat processor*/150/{U,p}
set -euo pipefail
case ${1:-} in
  faulty) cells=9168 ;;
  fixed) cells=6112 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

export WM_PROJECT_DIR=/usr/share/openfoam
cp -r /usr/share/doc/openfoam-examples/examples/incompressible/simpleFoam/pitzDaily/. .
find 0 constant system -name '*.gz' -exec gunzip -f {} +
cat > system/decomposeParDict << END
FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
numberOfSubdomains 2;
method manual;
manualCoeffs { dataFile "cellRanks"; }
END
awk -v cells="$cells" 'BEGIN {
  print "FoamFile { version 2.0; format ascii; class labelList; object cellRanks; }\n("
  for (cell = 0; cell < 12225; cell++) print (cell < cells ? 0 : 1)
  print ")"
}' > constant/cellRanks
sed -i -e '/^functions/,$d' -e 's/^endTime .*/endTime 150;/' -e 's/^writeInterval .*/writeInterval 150;/' system/controlDict
{ blockMesh && decomposePar -force; } > prepare.log 2>&1
echo "env WM_PROJECT_DIR=$WM_PROJECT_DIR mpiexec -np 2 simpleFoam -parallel"
