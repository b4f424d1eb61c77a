#!/bin/bash
# packages: gmsh
# fault: Each thread meshes whole surfaces, and one of the plate's two surfaces is nine tenths of it.
# fix: Cut the plate in the middle.
# kind: late_threads
# cause: [Mm]esh|bowyerWatson
# rank:
# result: grep -o '[0-9]* nodes [0-9]* elements' output.txt
set -euo pipefail
case ${1:-} in
  faulty) cut=1.8 ;;
  fixed) cut=1 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

cat > plate.geo << END
size = 0.005;
Point(1) = {0, 0, 0, size}; Point(2) = {$cut, 0, 0, size}; Point(3) = {2, 0, 0, size};
Point(4) = {2, 1, 0, size}; Point(5) = {$cut, 1, 0, size}; Point(6) = {0, 1, 0, size};
Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {3, 4}; Line(4) = {4, 5};
Line(5) = {5, 6}; Line(6) = {6, 1}; Line(7) = {2, 5};
Curve Loop(1) = {1, 7, 5, 6}; Plane Surface(1) = {1};
Curve Loop(2) = {2, 3, 4, -7}; Plane Surface(2) = {2};
END
echo "gmsh plate.geo -2 -nt 2 -bin -o plate.msh"
