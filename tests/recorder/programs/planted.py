"""Rank 1 sends late, and rank 0 waits for it in `collect`. Rank 0 prints how long, by its own measurement."""

import time

from mpi4py import MPI


def collect():
    arrival = time.monotonic()
    return max(MPI.COMM_WORLD.recv(source=MPI.ANY_SOURCE) - arrival, 0)


def deliver():
    time.sleep(0.02)
    MPI.COMM_WORLD.send(time.monotonic(), dest=0)


if MPI.COMM_WORLD.rank == 0:
    waited = 0.0
    for _ in range(10):
        waited += collect()
    print("waited", waited)
else:
    for _ in range(10):
        deliver()
