// Fault:    The crumple zone lies on rank 1, which so searches nearly all nodes for contact.
// Fix:      Partition the contact surface separately, and evenly.
// Ranks:    2
// Kind:     late_ranks
// Path:     /contact_search(/|$)
// Culprits: 1
#include "planted.h"

enum { NODES = 20000, FACETS = 1500, SURFACE_NODES = 2000 };
static double position[NODES], velocity[NODES], force[NODES], facet[FACETS];

void read_model(void) {
  for (int node = 0; node < NODES; node++) position[node] = noise();
  for (int f = 0; f < FACETS; f++) facet[f] = noise();
}

void element_forces(void) { WORK(1.5); }

double nearest_facet(double point) {
  double nearest = 1e9;
  for (int f = 0; f < FACETS; f++) {
    const double distance = (point - facet[f]) * (point - facet[f]);
    nearest = distance < nearest ? distance : nearest;
  }
  return nearest;
}

void contact_search(void) {
  const int nodes = SURFACE_NODES * (fixed ? 50 : rank == 1 ? 95 : 5) / 100;
  for (int node = 0; node < nodes; node++) force[node] = nearest_facet(position[node]);
}

double stable_time_step(void) {
  double dt = 1e-6;
  MPI_Allreduce(MPI_IN_PLACE, &dt, 1, MPI_DOUBLE, MPI_MIN, WORLD);
  return dt;
}

void move_nodes(double dt) {
  for (int node = 0; node < NODES; node++) {
    velocity[node] += dt * force[node];
    position[node] += dt * velocity[node];
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  read_model();
  for (int cycle = 0; cycle < 140; cycle++) {
    element_forces();
    contact_search();
    move_nodes(stable_time_step());
  }
  finish();
}
