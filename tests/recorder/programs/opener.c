// Opens the MPI library itself and looks up its functions, as Julia does.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <stddef.h>

int main(void) {
  // This holds only if dlsym still knows that the executable called it.
  if (dlsym(RTLD_NEXT, "dlsym") != dlsym(RTLD_DEFAULT, "dlsym")) return 1;
  void* mpi = dlopen(MPI_LIBRARY, RTLD_NOW | RTLD_GLOBAL);
  int (*init)(int*, char***) = (int (*)(int*, char***))dlsym(mpi, "MPI_Init");
  int (*finalize)(void) = (int (*)(void))dlsym(mpi, "MPI_Finalize");
  if (dlerror() != NULL || dlsym(mpi, "MPI_Absent") != NULL || dlerror() == NULL) return 1;
  return init(NULL, NULL) != 0 || finalize() != 0;
}
