#!/bin/bash
# packages: hpcc libblas3
# fault: HPL's blocks are half as wide as the matrix, so the two ranks factorise their halves one after the other.
# fix: Deal the matrix out in blocks of 64 columns.
# kind: late_ranks|serial_chain|moving_load|uneven_decomposition
# cause: HPL_|dgemm|dtrsm
# rank:
# overhead: 5%
# result: grep -E '^(Success|HPL_(Rnorm|Xnorm)I|MPIRandomAccess_Errors|PTRANS_residual|MPIFFT_maxErr)=' hpccoutf.txt
set -euo pipefail
case ${1:-} in
  faulty) block=1200 ;;
  fixed) block=64 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

# Lines 6, 8, 11 and 12 hold the matrix order, the block size and the two sides of the process grid.
awk -v block="$block" 'NR == 6 { $1 = 2400 } NR == 8 { $1 = block } NR == 11 { $1 = 1 } NR == 12 { $1 = 2 } { print }' \
  /usr/share/doc/hpcc/examples/_hpccinf.txt > hpccinf.txt
# With a tuned BLAS, HPL would be too small a part of the run.
echo "env LD_LIBRARY_PATH=$(echo /usr/lib/*/blas) mpiexec -np 2 hpcc"
