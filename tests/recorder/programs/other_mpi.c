// An MPI that is not the recorder's. Its handles are numbers of its own.
int MPI_Init(int* argc, char*** argv) { return argc == 0 && argv == 0 ? 0 : 1; }
int MPI_Barrier(long comm) { return comm == 0x1234567890L ? 0 : 1; }
