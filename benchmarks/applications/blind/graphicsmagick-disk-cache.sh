#!/bin/bash
# packages: graphicsmagick
# fault: The memory limit is below the picture's size, so the threads take turns to read its pixels from a file.
# fix: Raise the limit, so that the picture stays in memory.
# kind: waiting|file_io
# cause: Swirl|Interpolate|Cache|pread
# rank:
# result: cksum swirled.ppm
set -euo pipefail
case ${1:-} in
  faulty) limit=8MB ;;
  fixed) limit=256MB ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

gm convert -size 1400x1400 tile:rose: -depth 8 picture.ppm
echo "env OMP_NUM_THREADS=2 MAGICK_TMPDIR=. gm convert -limit memory $limit -limit map $limit" \
  "picture.ppm -swirl 90 swirled.ppm"
