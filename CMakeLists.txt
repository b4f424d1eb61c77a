cmake_minimum_required(VERSION 3.22)
project(scout VERSION 1.0.0 DESCRIPTION "Finds the wait states of MPI programs and their root causes" LANGUAGES C CXX)

include(CTest)
include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

# The library. Its users see include/ only.
add_library(scout STATIC)
target_compile_features(scout PUBLIC cxx_std_20)
target_include_directories(scout PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(scout PUBLIC Boost::headers Threads::Threads PRIVATE fmt::fmt)
target_link_options(scout INTERFACE LINKER:--as-needed)
configure_file(cmake/version.cpp.in version.cpp)
target_sources(scout PRIVATE ${PROJECT_BINARY_DIR}/version.cpp)

add_layer(model PUBLIC_HEADERS call_tree column defects error fault focus ids metrics provenance region report
          summary system text version)
add_layer(patterns USES model LIBRARIES OTF2::OTF2)
add_layer(insight USES patterns)
add_layer(io USES insight PUBLIC_HEADERS cube_reader
          LIBRARIES OTF2::OTF2 HDF5::HDF5 LibArchive::LibArchive nlohmann_json::nlohmann_json pugixml::pugixml
                    tomlplusplus::tomlplusplus ZLIB::ZLIB)
add_layer(analyzer USES io PUBLIC_HEADERS analysis results LIBRARIES MPI::MPI_C OTF2::OTF2)
target_compile_definitions(scout-analyzer PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

# The sources of scout.html are part of the library.
file(GLOB page_sources CONFIGURE_DEPENDS io/html/page/*)
add_custom_command(OUTPUT page_text.cpp DEPENDS cmake/embed_page.cmake ${page_sources}
  COMMAND ${CMAKE_COMMAND} -DSOURCES=${PROJECT_SOURCE_DIR}/io/html/page -DOUTPUT=page_text.cpp
    -P ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake)
target_sources(scout-io PRIVATE page_text.cpp)

# The program: a thin main, and one file per command.
file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(scout-cli ${command_sources})
set_target_properties(scout-cli PROPERTIES OUTPUT_NAME scout)
compile_by_folder(scout-cli)
expose_folder(scout-cli PRIVATE cli)
expose_folder(scout-cli PRIVATE recorder)
use_layers(scout-cli analyzer)
target_link_libraries(scout-cli PRIVATE CLI11::CLI11)

include(cmake/install.cmake)
add_subdirectory(benchmarks)
add_subdirectory(recorder)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
