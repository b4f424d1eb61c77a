# The trace generator: a library that the tests share, and a program that makes the inputs of the benchmarks.
file(GLOB generator_sources CONFIGURE_DEPENDS generator/*.cpp)
add_library(scout-generator STATIC ${generator_sources})
target_include_directories(scout-generator PUBLIC .)
use_layers(scout-generator io)
target_link_libraries(scout-generator PUBLIC OTF2::OTF2)

add_executable(scout-generate generate.cpp)
set_target_properties(scout-generate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(scout-generate PRIVATE -O0)  # it only parses, and the parser is slow to optimise
target_link_libraries(scout-generate PRIVATE scout-generator CLI11::CLI11)

# A bare read of a trace, linked as any other user of the library would.
add_executable(scout-floor EXCLUDE_FROM_ALL floor.cpp)
set_target_properties(scout-floor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(scout-floor PRIVATE OTF2::Shared Threads::Threads)

# scripts/benchmark-diagnosis builds these itself. The target is for the warnings and for clang-tidy.
file(GLOB planted_programs CONFIGURE_DEPENDS planted/*/*.c)
add_library(planted-programs OBJECT EXCLUDE_FROM_ALL ${planted_programs})
target_include_directories(planted-programs PRIVATE planted)
target_compile_definitions(planted-programs PRIVATE _GNU_SOURCE)
target_compile_options(planted-programs PRIVATE -fopenmp)
target_link_libraries(planted-programs PRIVATE MPI::MPI_C ZLIB::ZLIB)
