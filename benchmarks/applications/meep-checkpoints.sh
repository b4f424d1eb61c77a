#!/bin/bash
# packages: python3-meep-openmpi python3-mpi4py python3-matplotlib python3-munkres
# fault: A Python script saves a checkpoint of all fields every few time steps.
# fix: Save one, at the end.
# kind: file_io
# cause: checkpoint|dump|H5|h5file
# rank:
# result: grep '^energy' output.txt
set -euo pipefail
case ${1:-} in
  faulty) interval=0.1 ;;
  fixed) interval=20 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

cat > waveguide.py << END
import meep as mp

simulation = mp.Simulation(
    cell_size=mp.Vector3(16, 8),
    resolution=40,
    boundary_layers=[mp.PML(1)],
    geometry=[mp.Block(mp.Vector3(mp.inf, 1, mp.inf), material=mp.Medium(epsilon=12))],
    sources=[mp.Source(mp.ContinuousSource(frequency=0.15), component=mp.Ez, center=mp.Vector3(-7, 0))],
    eps_averaging=False,
)


def checkpoint(simulation):
    simulation.dump("checkpoint", dump_structure=False)


simulation.run(mp.at_every($interval, checkpoint), until=20)
print("energy", simulation.field_energy_in_box(center=mp.Vector3(), size=simulation.cell_size))
END
echo "env OMP_NUM_THREADS=1 mpiexec -np 2 /usr/bin/python3 -m mpi4py waveguide.py"
