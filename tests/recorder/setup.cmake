# The programs that the tests record. They are built as a user's would be: optimised, and without sanitizers.
set(programs ${CMAKE_CURRENT_BINARY_DIR}/programs)

function(add_recorded_program name source)
  add_executable(${name} recorder/programs/${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${programs})
  # GCC takes MPICH's MPI_STATUSES_IGNORE for an array that is too small.
  target_compile_options(${name} PRIVATE -O2 -g -fno-sanitize=all $<$<C_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
  target_compile_definitions(${name} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(${target} ${name})
endfunction()

add_recorded_program(planted planted.c MPI::MPI_C)
add_recorded_program(calls calls.c MPI::MPI_C)
add_recorded_program(awkward awkward.cpp MPI::MPI_C Threads::Threads ${CMAKE_DL_LIBS})

add_library(other-mpi SHARED recorder/programs/other_mpi.c)
target_compile_options(other-mpi PRIVATE -fno-sanitize=all)
target_link_options(other-mpi PRIVATE -fno-sanitize=all)
add_recorded_program(with-other-mpi foreign.c other-mpi)
add_recorded_program(with-score-p foreign.c other-mpi)
target_compile_definitions(with-score-p PRIVATE WITH_SCORE_P)
add_recorded_program(with-static-mpi foreign.c -static)
target_sources(with-static-mpi PRIVATE recorder/programs/other_mpi.c)

# The wrapper beside the C compiler's belongs to the same MPI.
string(REGEX REPLACE "mpicc([^/]*)$" "mpif90\\1" fortran_compiler "${MPI_C_COMPILER}")
target_compile_definitions(${target} PRIVATE SCOUT_RECORDED_PROGRAMS="${programs}" SCOUT_MPIF90="${fortran_compiler}")
target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/recorder/convert/names.cpp)
target_link_libraries(${target} PRIVATE nlohmann_json::nlohmann_json)
