// A program for other_mpi.c. With WITH_SCORE_P it also stands in for Score-P: if tracing is on, it copies the trace
// that it is given to the experiment directory, and first renames one that is there.
#include <stdio.h>
#include <stdlib.h>

int MPI_Init(int* argc, char*** argv);
int MPI_Barrier(long comm);

int main(void) {
  if (MPI_Init(NULL, NULL) != 0 || MPI_Barrier(0x1234567890L) != 0) return 1;
#ifdef WITH_SCORE_P
  puts("[Score-P] stand-in");
  return system(
             "to=$SCOREP_EXPERIMENT_DIRECTORY; test ! -e \"$to\" || mv \"$to\" \"$to-$$\"; "
             "$SCOREP_ENABLE_TRACING && cp -r \"$TRACE\" \"$to\"") != 0;
#else
  puts("finished");
  return 0;
#endif
}
