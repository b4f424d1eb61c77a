#!/bin/bash
# packages: openfoam openfoam-examples
# fault: The solver writes all fields as compressed text after every iteration.
# fix: Write them once, after the last iteration.
# kind: file_io
# cause: [Ww]rite|deflate|gz
# rank:
# result: zcat processor*/100/{U,p}.gz
set -euo pipefail
case ${1:-} in
  faulty) interval=1 ;;
  fixed) interval=100 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

export WM_PROJECT_DIR=/usr/share/openfoam
cp -r /usr/share/doc/openfoam-examples/examples/incompressible/simpleFoam/pitzDaily/. .
find 0 constant system -name '*.gz' -exec gunzip -f {} +
cat > system/decomposeParDict << END
FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
numberOfSubdomains 2;
method simple;
simpleCoeffs { n (2 1 1); delta 0.001; }
END
sed -i -e '/^functions/,$d' -e 's/^endTime .*/endTime 100;/' -e "s/^writeInterval .*/writeInterval $interval;/" \
  -e 's/^writeFormat .*/writeFormat ascii;/' -e 's/^writeCompression .*/writeCompression on;/' system/controlDict
{ blockMesh && decomposePar -force; } > prepare.log 2>&1
echo "env WM_PROJECT_DIR=$WM_PROJECT_DIR mpiexec -np 2 simpleFoam -parallel"
