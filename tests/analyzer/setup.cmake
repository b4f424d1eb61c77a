target_link_libraries(${target} PRIVATE MPI::MPI_C)
target_compile_definitions(${target} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
