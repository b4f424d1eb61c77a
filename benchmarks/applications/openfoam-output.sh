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

# shellcheck source=benchmarks/applications/pitz-daily
source "$(dirname "$0")/pitz-daily"
copy_case 100 "$interval"
sed -i -e 's/^writeFormat .*/writeFormat ascii;/' -e 's/^writeCompression .*/writeCompression on;/' system/controlDict
decompose simple 'n (2 1 1); delta 0.001;'
