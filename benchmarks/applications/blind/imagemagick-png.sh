#!/bin/bash
# packages: imagemagick
# fault: A filtered picture is compressed as PNG at the highest level.
# fix: Compress at level 1. The pixels stay the same.
# kind: serial_code|file_io
# cause: WriteImage|PNG|png_|deflate
# rank:
# result: identify -format '%#\n' filtered.png
set -euo pipefail
case ${1:-} in
  faulty) level=9 ;;
  fixed) level=1 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

convert -seed 7 -size 300x240 plasma:fractal -resize 400% -depth 8 photo.ppm
echo "env OMP_NUM_THREADS=2 convert photo.ppm -gaussian-blur 0x1.5 -unsharp 0x2 -depth 8" \
  "-define png:compression-level=$level filtered.png"
