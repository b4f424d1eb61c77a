# The programs that the tests record. They are built as a user's would be: optimised, and without sanitizers.
set(programs ${CMAKE_CURRENT_BINARY_DIR}/programs)
add_custom_target(recorded-programs)
add_dependencies(${target} recorded-programs)

function(add_recorded_program name source)
  add_executable(${name} recorder/programs/${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${programs})
  # GCC takes MPICH's MPI_STATUSES_IGNORE for an array that is too small.
  target_compile_options(${name} PRIVATE -O2 -g -fno-sanitize=all $<$<C_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
  target_compile_definitions(${name} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(recorded-programs ${name})
endfunction()

add_recorded_program(planted planted.c MPI::MPI_C)
add_recorded_program(stages stages.c MPI::MPI_C)
add_recorded_program(calls calls.c MPI::MPI_C)
add_recorded_program(awkward awkward.cpp MPI::MPI_C Threads::Threads ${CMAKE_DL_LIBS})
add_recorded_program(unusual unusual.c MPI::MPI_C)
add_recorded_program(hidden hidden.c MPI::MPI_C)
add_recorded_program(phases phases.c MPI::MPI_C)
add_recorded_program(hangs hangs.c MPI::MPI_C)
add_recorded_program(opener opener.c ${CMAKE_DL_LIBS})
get_directory_property(mpi_library DIRECTORY ${PROJECT_SOURCE_DIR}/recorder DEFINITION mpi_library)
target_compile_definitions(opener PRIVATE MPI_LIBRARY="${mpi_library}")

add_library(file-system MODULE recorder/programs/file_system.c)
set_target_properties(file-system PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${programs})
target_compile_options(file-system PRIVATE -fno-sanitize=all)
target_link_options(file-system PRIVATE -fno-sanitize=all)
target_link_libraries(file-system PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(recorded-programs file-system)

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
target_compile_definitions(${target} PRIVATE SCOUT_MPIF90="${fortran_compiler}")
target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/recorder/convert/names.cpp)
target_link_libraries(${target} PRIVATE nlohmann_json::nlohmann_json)

# A rank that gets only a small part of a core is rightly said to be off the CPU, and no function is named. The ranks of
# other tests spin on the same cores, so these run alone. Their properties can be set only after they are discovered.
file(CONFIGURE OUTPUT run_alone.cmake CONTENT "set_tests_properties(Recording.NamesTheSlowFunctionOfACProgram
  Recording.NamesTheSlowFunctionOfAFortranProgram PhaseRecording.GivesTheExcessToTheFunctionThatVaries
  PROPERTIES RUN_SERIAL ON)\n")
cmake_language(DEFER CALL set_property DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES
               ${CMAKE_CURRENT_BINARY_DIR}/run_alone.cmake)
