# The parts of `scout run`. They lie beside the executable in the build tree, and in lib/scout once installed.
find_package(PkgConfig REQUIRED)
pkg_check_modules(Unwind REQUIRED IMPORTED_TARGET libunwind)
find_path(DW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
find_library(DW_LIBRARY dw REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
include_directories(.)

# The recorder, which runs inside the program. With a C++ library of its own, it does not mind which one that has.
# Programs without MPI get one that brings no MPI with it.
file(GLOB library_sources CONFIGURE_DEPENDS library/*.cpp)
add_library(scout-recorder-core OBJECT ${library_sources})
set_target_properties(scout-recorder-core PROPERTIES POSITION_INDEPENDENT_CODE ON)
# libunwind also defines the functions that throw exceptions, so libgcc_s comes first.
target_link_libraries(scout-recorder-core PUBLIC Boost::headers gcc_s PkgConfig::Unwind Threads::Threads ${CMAKE_DL_LIBS} rt)
target_link_options(scout-recorder-core INTERFACE -static-libstdc++
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)

file(GLOB mpi_sources CONFIGURE_DEPENDS mpi/*.cpp)
add_library(scout-recorder MODULE ${mpi_sources})
add_library(scout-plain-recorder MODULE)
target_compile_definitions(scout-recorder PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(scout-recorder PRIVATE scout-recorder-core MPI::MPI_C)
target_link_libraries(scout-plain-recorder PRIVATE scout-recorder-core)
compile_by_folder(scout-recorder-core)
compile_by_folder(scout-recorder)
set_target_properties(scout-recorder scout-plain-recorder PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# The preloaded library knows the recorder's MPI by the name under which programs load it.
find_library(SCOUT_MPI_LIBRARY NAMES mpi mpich HINTS ENV LIBRARY_PATH)
set(mpi_libraries ${MPI_C_LIBRARIES})
list(FILTER mpi_libraries INCLUDE REGEX "/libmpi[^/]*$")
list(APPEND mpi_libraries ${SCOUT_MPI_LIBRARY})  # for a compiler that links MPI by itself
list(GET mpi_libraries 0 mpi_library)
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${mpi_library} OUTPUT_VARIABLE mpi_headers)
string(REGEX MATCH "SONAME +([^\n]+)" mpi_soname "${mpi_headers}")
set(mpi_soname "${CMAKE_MATCH_1}")

# Both wrap only the functions that it has. A program may test for the others by their symbols.
execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${mpi_library} OUTPUT_VARIABLE mpi_symbols
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " PMPIX?_[A-Za-z0-9_]+" mpi_functions "${mpi_symbols}")
list(TRANSFORM mpi_functions REPLACE " P(.*)" "#define SCOUT_HAS_\\1")
list(JOIN mpi_functions "\n" mpi_functions)
file(CONFIGURE OUTPUT mpi_functions.hpp CONTENT "${mpi_functions}\n")
include_directories(SYSTEM ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB preload_sources CONFIGURE_DEPENDS preload/*.cpp)
add_library(scout-preload MODULE ${preload_sources})
compile_by_folder(scout-preload)
target_compile_definitions(scout-preload PRIVATE SCOUT_MPI_SONAME="${mpi_soname}"
                                                 SCOUT_RECORDER="$<TARGET_FILE_NAME:scout-recorder>"
                                                 SCOUT_PLAIN_RECORDER="$<TARGET_FILE_NAME:scout-plain-recorder>")
# Its dlsym must end in a jump, in every type of build.
target_compile_options(scout-preload PRIVATE -fno-exceptions -O2 -foptimize-sibling-calls)
target_link_libraries(scout-preload PRIVATE Boost::headers Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(scout-preload PRIVATE LINKER:--as-needed)

add_executable(scout-agent agent.cpp)

# A sanitizer's runtime cannot be loaded into a program that was built without it.
foreach(target scout-recorder-core scout-recorder scout-plain-recorder scout-preload scout-agent)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()

file(GLOB converter_sources CONFIGURE_DEPENDS convert/*.cpp)
add_executable(scout-convert ${converter_sources})
compile_by_folder(scout-convert)
target_include_directories(scout-convert SYSTEM PRIVATE ${DW_INCLUDE_DIR})
use_layers(scout-convert io)
target_link_libraries(scout-convert PRIVATE OTF2::OTF2 ${DW_LIBRARY} ${ELF_LIBRARY})
set_target_properties(scout-convert PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

add_executable(call-cost EXCLUDE_FROM_ALL benchmark/call_cost.c)
target_link_libraries(call-cost PRIVATE MPI::MPI_C -fopenmp)
target_compile_options(call-cost PRIVATE -fopenmp)

set(parts scout-recorder scout-plain-recorder scout-preload scout-agent scout-convert)
add_dependencies(scout-cli ${parts})
install(TARGETS ${parts} RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/scout LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/scout)

file(RELATIVE_PATH parts_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/scout)
target_compile_definitions(scout-cli PRIVATE SCOUT_PARTS_FOLDER="${parts_folder}")
