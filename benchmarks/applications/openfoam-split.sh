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

# shellcheck source=benchmarks/applications/pitz-daily
source "$(dirname "$0")/pitz-daily"
copy_case 150 150
awk -v cells="$cells" 'BEGIN {
  print "FoamFile { version 2.0; format ascii; class labelList; object cellRanks; }\n("
  for (cell = 0; cell < 12225; cell++) print (cell < cells ? 0 : 1)
  print ")"
}' > constant/cellRanks
decompose manual 'dataFile "cellRanks";'
