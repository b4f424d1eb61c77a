cmake_minimum_required(VERSION 3.22)
project(scout VERSION 1.0.0 DESCRIPTION "Finds the wait states of MPI programs and their root causes" LANGUAGES C CXX)

include(CTest)
include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)

# The library. Each folder is a layer, and uses only include/ and itself.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS model/*.cpp patterns/*.cpp insight/*.cpp io/*.cpp analyzer/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/analyzer/cli/")
add_library(scout STATIC ${library_sources})
target_compile_features(scout PUBLIC cxx_std_20)
target_compile_definitions(scout PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_include_directories(scout PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE .)
target_link_libraries(scout PUBLIC Boost::headers fmt::fmt Threads::Threads PRIVATE MPI::MPI_C OTF2::OTF2)
target_link_libraries(scout PRIVATE HDF5::HDF5 LibArchive::LibArchive nlohmann_json::nlohmann_json pugixml::pugixml ZLIB::ZLIB)
target_link_libraries(scout PRIVATE tomlplusplus::tomlplusplus)
target_link_options(scout INTERFACE LINKER:--as-needed)
configure_file(cmake/version.cpp.in version.cpp)
target_sources(scout PRIVATE ${PROJECT_BINARY_DIR}/version.cpp)
compile_by_folder(scout)
# Rows are filled field by field. Gathering the fields in vector registers first only delays the next load.
target_compile_options(scout PRIVATE -fno-tree-slp-vectorize)

# The sources of scout.html are part of the library.
file(GLOB page_sources CONFIGURE_DEPENDS io/html/page/*)
add_custom_command(OUTPUT page_text.cpp DEPENDS cmake/embed_page.cmake ${page_sources}
  COMMAND ${CMAKE_COMMAND} -DSOURCES=${PROJECT_SOURCE_DIR}/io/html/page -DOUTPUT=page_text.cpp
    -P ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake)
target_sources(scout PRIVATE page_text.cpp)

# The program: a thin main, and one file per command.
file(GLOB command_sources CONFIGURE_DEPENDS analyzer/cli/*.cpp)
add_executable(scout-cli ${command_sources})
set_target_properties(scout-cli PROPERTIES OUTPUT_NAME scout)
target_include_directories(scout-cli PRIVATE .)
target_link_libraries(scout-cli PRIVATE scout CLI11::CLI11)

include(cmake/install.cmake)
add_subdirectory(benchmarks)
add_subdirectory(recorder)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
